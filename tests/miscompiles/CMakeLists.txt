# Kernels that some compiler or driver is known to get wrong, with their right results.
if(NOT SHOAL_GLSL OR NOT SHOAL_SPIRV)
  return()
endif()

shoal_test(miscompiles spirv_support drivers.c)
shoal_test(miscompiled_loops spirv_support loops.c)
shoal_test(miscompiled_wide_numbers spirv_support wide_numbers.c)
shoal_test(miscompiled_subgroups spirv_support subgroups.c)
shoal_test(glslang_faults spirv_support glslang.c)
set_tests_properties(miscompiles miscompiled_loops miscompiled_wide_numbers miscompiled_subgroups
                     PROPERTIES LABELS device)

if(SHOAL_OPENGL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  foreach(suite miscompiles miscompiled_loops)
    add_test(NAME ${suite}_on_es_3_1 COMMAND test_${suite})
    set_tests_properties(
      ${suite}_on_es_3_1
      PROPERTIES ENVIRONMENT
                 "SHOAL_TEST_DEVICE=opengl;SHOAL_CACHE=;MESA_GL_VERSION_OVERRIDE=3.0;MESA_GLES_VERSION_OVERRIDE=3.1")
  endforeach()
endif()
