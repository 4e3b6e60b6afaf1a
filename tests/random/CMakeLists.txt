add_library(program_generator STATIC expand.c generator.c grammar.c sharing.c types.c)
target_include_directories(program_generator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(program_generator PUBLIC shoal_internal)

# It outlives a driver's crash by forking.
if(SHOAL_GLSL AND SHOAL_SPIRV AND UNIX)
  shoal_test(random program_generator test_random.c rewritten.c trial.c)
  set_tests_properties(random PROPERTIES LABELS device)
endif()
