if(NOT SHOAL_CUDA OR NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  return()
endif()
shoal_test(ptx_edits shoal_internal ptx_edits.c)
target_link_libraries(test_ptx_edits PRIVATE harness)

find_path(CUDA_HEADERS nvrtc.h HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include)
if(NOT CUDA_HEADERS)
  message(STATUS "No CUDA toolkit: the CUDA back end goes untested")
  return()
endif()

find_package(Threads REQUIRED)

shoal_test(cuda_declarations shoal declarations.c)
target_include_directories(test_cuda_declarations SYSTEM PRIVATE ${CUDA_HEADERS})
target_include_directories(test_cuda_declarations PRIVATE ${PROJECT_SOURCE_DIR}/src)

shoal_device_test(cuda_gpu gpu.c source.c)
target_include_directories(test_cuda_gpu PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_cuda_gpu PRIVATE ${CMAKE_DL_LIBS})
set_tests_properties(cuda_gpu PROPERTIES SKIP_RETURN_CODE 77)

# The test links to the mock, so Shoal finds that already loaded as libcuda.so.1.
add_library(cuda_mock SHARED mock.c ../shim/shim.c)
target_include_directories(cuda_mock SYSTEM PRIVATE ${CUDA_HEADERS})
target_include_directories(cuda_mock PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(cuda_mock PRIVATE Threads::Threads m)
set_target_properties(cuda_mock PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
shoal_test(cuda shoal test_cuda.c source.c ../shim/workload.c)
target_link_libraries(test_cuda PRIVATE cuda_mock harness ${CMAKE_DL_LIBS})
