if(SHOAL_OPENGL AND SHOAL_GLSL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  include(../shim/shim.cmake)
  shim_test(opengl EGL egl.c test_opengl.c kernels.c)

  # The same tests on Mesa playing an older driver.
  function(older_opengl name version)
    add_test(NAME opengl_${name} COMMAND test_opengl)
    set_tests_properties(opengl_${name} PROPERTIES ENVIRONMENT "PLAYED_VERSION=${version};${ARGN}")
  endfunction()
  set(no_storage "MESA_EXTENSION_OVERRIDE=-GL_ARB_buffer_storage -GL_EXT_buffer_storage")
  older_opengl(es_3_1 "ES 3.1" MESA_GL_VERSION_OVERRIDE=3.0 MESA_GLES_VERSION_OVERRIDE=3.1 ${no_storage})
  older_opengl(3_3 "3.3 " MESA_GL_VERSION_OVERRIDE=3.3 MESA_GLSL_VERSION_OVERRIDE=330
               MESA_GLES_VERSION_OVERRIDE=3.0)
  older_opengl(es_3_0 "ES 3.0" MESA_GL_VERSION_OVERRIDE=3.0 MESA_GLES_VERSION_OVERRIDE=3.0 ${no_storage})
endif()
