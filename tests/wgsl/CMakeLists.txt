add_compile_definitions(PROGRAMS="${CMAKE_CURRENT_SOURCE_DIR}/programs")

shoal_test(wgsl_language shoal_internal test_language.c program.c)
shoal_test(wgsl_numeric shoal_internal test_numeric.c references.c)
target_link_libraries(test_wgsl_language PRIVATE harness)
target_link_libraries(test_wgsl_numeric PRIVATE harness)
set_tests_properties(wgsl_language wgsl_numeric PROPERTIES LABELS device)

# These validate what the compiler writes, with SPIRV-Tools.
if(SHOAL_SPIRV)
  add_library(wgsl_support OBJECT support.c)
  target_include_directories(wgsl_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(wgsl_support PUBLIC shoal_internal)

  shoal_test(wgsl_compile wgsl_support test_compile.c program.c)
  target_link_libraries(test_wgsl_compile PRIVATE harness program_generator)

  add_executable(wgsl_corpus corpus.c)
  target_link_libraries(wgsl_corpus PRIVATE wgsl_support)

  if(TARGET wgpu_native)
    add_executable(wgsl_speed EXCLUDE_FROM_ALL speed.c)
    target_link_libraries(wgsl_speed PRIVATE wgsl_support program_generator wgpu_native)
  endif()

  if(SHOAL_SANITIZE MATCHES fuzzer)
    add_executable(wgsl_fuzz fuzz.c program.c)
    target_link_libraries(wgsl_fuzz PRIVATE wgsl_support)
    target_link_options(wgsl_fuzz PRIVATE -fsanitize=fuzzer)
  endif()
endif()
