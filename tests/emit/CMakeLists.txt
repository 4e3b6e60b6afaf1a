foreach(topic flow memory numbers)
  shoal_device_test(emit_${topic} ${topic}.c run.c ${PROJECT_SOURCE_DIR}/src/base/half.c)
  target_include_directories(test_emit_${topic} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(test_emit_${topic} PRIVATE NO_DEVICE_STATUS=77)
  set_tests_properties(emit_${topic} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                       SKIP_RETURN_CODE 77)
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(harness PRIVATE nvrtc_check.c)
  target_link_libraries(harness PUBLIC ${CMAKE_DL_LIBS})
  target_link_options(harness INTERFACE LINKER:--wrap=shoal_kernel_destroy,--wrap=shoal_run)
endif()
