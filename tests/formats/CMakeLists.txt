shoal_test(formats shoal_internal formats.c)
target_link_libraries(test_formats PRIVATE harness)
target_compile_definitions(test_formats PRIVATE FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
