shoal_device_test(waiting waiting.c)

# The rest are about signals, fork, limits and permissions.
if(NOT UNIX)
  return()
endif()
shoal_device_test(saving saving.c)
target_include_directories(test_saving PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_sources(test_saving PRIVATE ${PROJECT_SOURCE_DIR}/src/base/hash.c)

# Its program uses calls that only Linux has.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()
shoal_device_test(processes processes.c)
add_executable(test_guest guest.c guest_exit.c guest_settings.c)
target_include_directories(test_guest PRIVATE ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_guest PRIVATE ${CMAKE_DL_LIBS} Threads::Threads m)
if(SHOAL_SANITIZE MATCHES address)
  target_sources(test_guest PRIVATE ../keep_loaded.c)
endif()
target_compile_definitions(test_processes PRIVATE SHOAL_LIBRARY="$<TARGET_SONAME_FILE_NAME:shoal>")
add_dependencies(test_processes test_guest)
