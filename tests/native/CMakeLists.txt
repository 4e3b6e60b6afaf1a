shoal_test(scan shoal_internal test_scan.c)
target_link_libraries(test_scan PRIVATE harness)

if(SHOAL_CUDA OR SHOAL_OPENCL)
  shoal_test(native shoal_internal test_native.c)
  target_link_libraries(test_native PRIVATE harness)
endif()
