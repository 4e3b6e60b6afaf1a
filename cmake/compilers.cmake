# A system's glslang and SPIRV-Tools may be too old for matrix units or integer dot products.
# SHOAL_COMPILERS names an installation of newer ones, where whatever is installed from this build
# will look for their libraries too.
set(SHOAL_COMPILERS "" CACHE PATH "An installation of glslang and SPIRV-Tools to use")
if(SHOAL_COMPILERS)
  foreach(package glslang SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link)
    set(${package}_DIR ${SHOAL_COMPILERS}/lib/cmake/${package})
    if(NOT IS_DIRECTORY ${${package}_DIR})
      message(FATAL_ERROR "SHOAL_COMPILERS holds no ${package}: there is no ${${package}_DIR}")
    endif()
  endforeach()
  list(APPEND CMAKE_INSTALL_RPATH ${SHOAL_COMPILERS}/lib)
endif()
