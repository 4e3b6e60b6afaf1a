option(SHOAL_GLSL "Take GLSL kernels, through glslang" ON)
if(SHOAL_GLSL)
  # Debian's package for glslang names these two without finding them.
  find_package(SPIRV-Tools-opt CONFIG QUIET)
  find_package(SPIRV-Tools-link CONFIG QUIET)
  find_package(glslang CONFIG REQUIRED)
  shoal_add_folders(lang/glsl)
  target_link_libraries(shoal_needs INTERFACE glslang::SPIRV glslang::glslang
                                              glslang::glslang-default-resource-limits)
  target_compile_definitions(shoal_objects PUBLIC SHOAL_HAS_GLSL)
endif()
