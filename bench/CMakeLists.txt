set(CMAKE_CUDA_ARCHITECTURES all-major CACHE STRING "The GPUs that the CUDA twins are built for")

# Tasks and their checks, and with them wgpu-native's runner, which tests use as a second opinion.
add_library(bench_task STATIC task.c)
target_include_directories(bench_task PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(bench_task PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_link_libraries(bench_task PUBLIC m)
find_package(OpenMP COMPONENTS C)
if(OpenMP_C_FOUND)
  target_link_libraries(bench_task PUBLIC OpenMP::OpenMP_C)
else()
  target_compile_options(bench_task PUBLIC $<$<COMPILE_LANGUAGE:C>:-Wno-unknown-pragmas>)
endif()

add_executable(shoal-bench main.c cases.c measure.c table.c workloads.c untuned.c suite.c
                           peers/command.c peers/serial.c peers/shoal.c)
target_link_libraries(shoal-bench PRIVATE shoal bench_task)
if(SHOAL_COMMAND)
  add_dependencies(shoal-bench shoal_command)
endif()

# Only the results count here, not the times.
add_test(NAME bench COMMAND shoal-bench --seconds 0 --peers shoal,command end-to-end-small
                            command-small/scan launch/1000-stencils first)
add_test(NAME bench_kernels COMMAND shoal-bench --check 1 --peers shoal plain suite held-out)
set_tests_properties(bench bench_kernels
                     PROPERTIES ENVIRONMENT SHOAL_CACHE=${PROJECT_BINARY_DIR}/test-cache)

# bench_peer(NAME SOURCE LIBRARIES...) makes the library bench_NAME and adds it to the program.
function(bench_peer name source)
  add_library(bench_${name} STATIC ${source})
  target_link_libraries(bench_${name} PUBLIC bench_task ${ARGN})
  target_link_libraries(shoal-bench PRIVATE bench_${name})
  string(TOUPPER ${name} upper)
  target_compile_definitions(shoal-bench PRIVATE HAS_${upper})
  message(STATUS "Benchmark peer: ${name}")
endfunction()

# It is a shared library so that it alone need be built again for another processor.
if(OpenMP_C_FOUND AND NOT CMAKE_CROSSCOMPILING)
  add_library(plain_kernels SHARED plain/plain.c)
  target_include_directories(plain_kernels PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(plain_kernels PRIVATE -O3 -march=native -ffp-contract=fast)
  target_link_libraries(plain_kernels PRIVATE OpenMP::OpenMP_C m)
  bench_peer(plain peers/plain.c plain_kernels)
endif()

find_path(WGPU_INCLUDE_DIR wgpu.h PATH_SUFFIXES webgpu)
find_library(WGPU_LIBRARY wgpu_native)
if(WGPU_INCLUDE_DIR AND WGPU_LIBRARY)
  add_library(wgpu_native SHARED IMPORTED GLOBAL)
  set_target_properties(wgpu_native PROPERTIES IMPORTED_LOCATION ${WGPU_LIBRARY} IMPORTED_NO_SONAME ON
                        INTERFACE_INCLUDE_DIRECTORIES ${WGPU_INCLUDE_DIR})
  bench_peer(wgpu peers/wgpu.c wgpu_native)
endif()

find_package(OpenCL)
if(OpenCL_FOUND)
  bench_peer(opencl peers/opencl.c OpenCL::OpenCL)
endif()

find_package(OpenGL COMPONENTS OpenGL EGL)
if(TARGET OpenGL::EGL)
  bench_peer(opengl peers/opengl.c OpenGL::OpenGL OpenGL::EGL)
endif()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  bench_peer(cuda peers/cuda.cu)
  foreach(twins twin fast_twin)
    add_library(bench_${twins} STATIC peers/twins.cu)
    target_include_directories(bench_${twins} PRIVATE .)
    target_compile_definitions(bench_${twins} PRIVATE FIND_TWIN=find_${twins})
    target_link_libraries(bench_cuda PRIVATE bench_${twins})
  endforeach()
  # The project's warning options are not nvcc's.
  set_target_properties(bench_fast_twin PROPERTIES COMPILE_OPTIONS --use_fast_math)
  set_target_properties(bench_cuda bench_twin PROPERTIES COMPILE_OPTIONS "")
endif()

add_subdirectory(operations)
add_subdirectory(matrices)
