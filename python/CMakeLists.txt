find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB sources CONFIGURE_DEPENDS native/*.c)
Python_add_library(shoal_python MODULE ${sources})
target_link_libraries(shoal_python PRIVATE shoal_for_programs)
set(package ${CMAKE_CURRENT_BINARY_DIR}/shoal)
set_target_properties(shoal_python PROPERTIES OUTPUT_NAME _native C_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${package})
if(Python_VERSION VERSION_GREATER_EQUAL 3.11)
  # One wheel then serves every later Python.
  target_compile_definitions(shoal_python PRIVATE Py_LIMITED_API=0x030B0000)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  target_link_options(shoal_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS shoal_python DESTINATION shoal)
  if(TARGET shoal_command)
    install(TARGETS shoal_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
  endif()
else()
  # With this folder on PYTHONPATH, the package works from the build tree.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/shoal shoal/*.py)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/shoal/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
