# These tests write their kernels in GLSL, and validate what the passes make of them.
if(SHOAL_GLSL AND SHOAL_SPIRV)
  shoal_test(spirv_passes shoal_internal test_passes.c interpreter.c programs.c support.c)
  target_link_libraries(test_spirv_passes PRIVATE harness)
endif()
