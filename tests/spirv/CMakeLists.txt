# These tests write their kernels in GLSL, and validate what the passes make of them.
if(NOT SHOAL_GLSL OR NOT SHOAL_SPIRV)
  return()
endif()

add_library(spirv_support STATIC fuzz.c interpreter.c products.c programs.c samples.c streams.c support.c)
target_link_libraries(spirv_support PUBLIC shoal_internal harness)
foreach(name intervals module verify lower passes devices imports streams)
  shoal_test(spirv_${name} spirv_support test_${name}.c)
endforeach()
shoal_test(pass_cases spirv_support pass_cases.c expectations.c)
target_compile_definitions(test_pass_cases PRIVATE CASES="${CMAKE_CURRENT_SOURCE_DIR}/cases")
set_tests_properties(spirv_devices spirv_imports spirv_streams PROPERTIES LABELS device)
# A CPU would otherwise run no product in tiles.
set_property(TEST spirv_devices APPEND PROPERTY ENVIRONMENT SHOAL_DEBUG=verify,tiles=2)

if(SHOAL_SANITIZE MATCHES fuzzer)
  add_executable(fuzz_spirv fuzz.c)
  target_include_directories(fuzz_spirv PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(fuzz_spirv PRIVATE shoal_internal -fsanitize=fuzzer)
endif()
