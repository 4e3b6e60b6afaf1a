if(EMSCRIPTEN)
  add_subdirectory(browser)
  return()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(test_cache SHOAL_CACHE=${PROJECT_BINARY_DIR}/test-cache)

function(example_program name)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(example_${name} PRIVATE KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/")
  target_link_libraries(example_${name} PRIVATE shoal m ${ARGN})
endfunction()

# example(NAME LIBRARIES...) makes examples/NAME, which ctest runs.
function(example name)
  example_program(${name} ${ARGN})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES ENVIRONMENT ${test_cache})
endfunction()

example(add)
example(from_emcompute)
example(several_devices)
if(SHOAL_GLSL)
  example(from_c4gpu)
  example(from_cocaine)
  example(from_emu)
endif()
if(SHOAL_OPENCL)
  example(from_obrah)
endif()
if(SHOAL_GLSL AND SHOAL_OPENCL)
  example(three_languages)
endif()

find_package(PNG QUIET)
if(PNG_FOUND)
  example(blur PNG::PNG)
  example(heat PNG::PNG)
  example(mandelbrot PNG::PNG)
  if(SHOAL_GLSL)
    example(ray_tracer PNG::PNG)
  endif()
endif()

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  example_program(heat_mpi MPI::MPI_C)
  # Open MPI's settings for a test on one machine, perhaps as root and with few cores. It never
  # frees what it allocates at the start, which is no leak of ours.
  set(one_machine
      OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo
      OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated OMPI_MCA_mpi_yield_when_idle=1
      LSAN_OPTIONS=detect_leaks=0 ${test_cache})
  foreach(ranks 1 2 4)
    add_test(NAME example_heat_mpi_${ranks} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}
                                                    ${ranks} $<TARGET_FILE:example_heat_mpi>)
    set_tests_properties(example_heat_mpi_${ranks} PROPERTIES ENVIRONMENT "${one_machine}")
  endforeach()
endif()
