add_library(operations_support OBJECT numbers.c)
target_link_libraries(operations_support PUBLIC harness)
foreach(suite reduce scan sort histogram random large in_kernels matmul)
  shoal_device_test(op_${suite} ${suite}.c)
  target_link_libraries(test_op_${suite} PRIVATE operations_support)
endforeach()

# Workgroups take the tiles last first, so that each look-back has to work out what it lacks.
add_test(NAME op_scan_backwards COMMAND test_op_scan sums_at_every_size)
set_tests_properties(op_scan_backwards PROPERTIES LABELS device ENVIRONMENT
                     "SHOAL_DEBUG=scan_backwards;SHOAL_CACHE=${PROJECT_BINARY_DIR}/test-cache")
