if(NOT SHOAL_WEBGPU OR NOT SHOAL_GLSL OR NOT SHOAL_SPIRV)
  return()
endif()

shoal_test(webgpu_rewriting program_generator rewriting.c ../random/trial.c ../random/rewritten.c)
target_link_libraries(test_webgpu_rewriting PRIVATE harness)

shoal_device_test(webgpu test_webgpu.c)
set_tests_properties(webgpu PROPERTIES SKIP_RETURN_CODE 77)

# It calls the compiler with no flags for another system's headers.
if(NOT CMAKE_CROSSCOMPILING)
  shoal_pytest(webgpu_header test_header.py CC=${CMAKE_C_COMPILER})
endif()
