# These validate what the compiler writes, with SPIRV-Tools.
if(SHOAL_SPIRV)
  add_library(wgsl_support OBJECT support.c)
  target_include_directories(wgsl_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(wgsl_support PUBLIC shoal_internal)

  add_executable(wgsl_corpus corpus.c)
  target_link_libraries(wgsl_corpus PRIVATE wgsl_support)
endif()
