foreach(suite progress values races)
  shoal_device_test(host_${suite} ${suite}.c support.c)
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  shoal_test(host_limits shoal_internal limits.c)
  target_link_libraries(test_host_limits PRIVATE harness)
endif()
