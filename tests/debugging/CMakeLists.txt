set(suites printing printed_launches asserts)
if(SHOAL_GLSL AND SHOAL_SPIRV)
  list(APPEND suites print_formats)
endif()
foreach(suite ${suites})
  shoal_device_test(${suite} ${suite}.c lines.c)
  # Left to itself, the built-in device would interpret such short launches.
  add_test(NAME ${suite}_compiled COMMAND test_${suite})
  set_tests_properties(${suite}_compiled PROPERTIES
                       ENVIRONMENT "SHOAL_TEST_DEVICE=host;SHOAL_HOST_TIER=compiled")
endforeach()
