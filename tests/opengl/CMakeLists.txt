if(SHOAL_OPENGL AND SHOAL_GLSL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  include(../shim/shim.cmake)
  shim_test(opengl EGL egl.c test_opengl.c kernels.c)

  # Those tests and one device suite, on Mesa playing an older driver whose version string has `version`.
  function(older_opengl name version suite)
    foreach(program opengl ${suite})
      add_test(NAME ${program}_on_${name} COMMAND test_${program})
      set_tests_properties(${program}_on_${name} PROPERTIES ENVIRONMENT
                           "PLAYED_VERSION=${version};SHOAL_TEST_DEVICE=opengl;SHOAL_CACHE=;${ARGN}")
    endforeach()
  endfunction()
  set(es_only MESA_GL_VERSION_OVERRIDE=3.0 "MESA_EXTENSION_OVERRIDE=-GL_EXT_buffer_storage")
  older_opengl(es_3_1 "ES 3.1" order MESA_GLES_VERSION_OVERRIDE=3.1 ${es_only})
  add_test(NAME functions_on_es_3_1 COMMAND test_functions functions_of_f32)
  set_tests_properties(functions_on_es_3_1 PROPERTIES ENVIRONMENT
                       "SHOAL_TEST_DEVICE=opengl;SHOAL_CACHE=;MESA_GLES_VERSION_OVERRIDE=3.1;${es_only}")
  older_opengl(es_3_0 "ES 3.0" glsl_vertex MESA_GLES_VERSION_OVERRIDE=3.0 ${es_only})
  older_opengl(gl_3_3 "3.3 (" glsl_vertex MESA_GLES_VERSION_OVERRIDE=3.0 MESA_GL_VERSION_OVERRIDE=3.3
               MESA_GLSL_VERSION_OVERRIDE=330)
  if(SHOAL_SPIRV)
    foreach(version 3.0 3.1)
      add_test(NAME print_formats_on_es_${version} COMMAND test_print_formats a_vertex_kernel_prints)
      set_tests_properties(print_formats_on_es_${version} PROPERTIES ENVIRONMENT
                           "SHOAL_TEST_DEVICE=opengl;SHOAL_CACHE=;MESA_GLES_VERSION_OVERRIDE=${version};${es_only}")
    endforeach()
  endif()
endif()
