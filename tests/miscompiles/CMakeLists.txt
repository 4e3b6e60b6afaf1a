# Kernels that some compiler or driver is known to get wrong, with their right results.
if(NOT SHOAL_GLSL OR NOT SHOAL_SPIRV)
  return()
endif()

shoal_test(miscompiles spirv_support drivers.c)
shoal_test(glslang_faults spirv_support glslang.c)
set_tests_properties(miscompiles PROPERTIES LABELS device)

if(SHOAL_OPENGL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_test(NAME miscompiles_on_es_3_1 COMMAND test_miscompiles)
  set_tests_properties(
    miscompiles_on_es_3_1
    PROPERTIES ENVIRONMENT
               "SHOAL_TEST_DEVICE=opengl;SHOAL_CACHE=;MESA_GL_VERSION_OVERRIDE=3.0;MESA_GLES_VERSION_OVERRIDE=3.1")
endif()
