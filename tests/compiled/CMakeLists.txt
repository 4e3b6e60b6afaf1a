# The CPU device's compiled tier, which needs a POSIX system and a C compiler for this processor.
if(WIN32 OR CMAKE_CROSSCOMPILING)
  return()
endif()

shoal_test(compiled_code shoal_internal code.c tier.c ../spirv/expectations.c)
target_compile_definitions(test_compiled_code PRIVATE CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
shoal_test(compiled_compilers shoal compilers.c tier.c)
set(suites code compilers)
if(SHOAL_GLSL AND SHOAL_SPIRV)
  shoal_test(compiled_random program_generator random.c tier.c ../random/trial.c ../random/rewritten.c)
  list(APPEND suites random)
endif()
foreach(suite ${suites})
  target_link_libraries(test_compiled_${suite} PRIVATE harness)
endforeach()

# Locks, endless kernels and large arrays, again.
foreach(suite progress values)
  add_test(NAME compiled_${suite} COMMAND test_host_${suite})
  set_tests_properties(compiled_${suite} PROPERTIES ENVIRONMENT
    "SHOAL_HOST_TIER=compiled;SHOAL_TEST_DEVICE=host;SHOAL_CACHE=${PROJECT_BINARY_DIR}/test-cache")
endforeach()
