# The device suites that need no threads, as one program, since each takes long to link.
# scripts/check-browser.sh builds it, and runs it by way of test_browser.py.
if(NOT EMSCRIPTEN)
  return()
endif()
set(CMOCKA_SOURCE "" CACHE PATH "cmocka's source tree")
set(tests ${PROJECT_SOURCE_DIR}/tests)

add_library(cmocka OBJECT ${CMOCKA_SOURCE}/src/cmocka.c)
target_include_directories(cmocka SYSTEM PUBLIC ${CMOCKA_SOURCE}/include)
target_compile_definitions(cmocka PRIVATE HAVE_SIGNAL_H HAVE_INTTYPES_H HAVE_STRINGS_H
                           PUBLIC _UINTPTR_T)
target_compile_options(cmocka PRIVATE -w)

set(suites
    arithmetic/functions arithmetic/rules arrays/described debugging/asserts debugging/printing
    device/arguments device/faults device/indices device/order device/pipes repeats/repeats
    device/rounding device/sequences device/shapes device/streams operations/histogram
    operations/matmul operations/random operations/reduce operations/scan operations/sort
    webgpu/test_webgpu wgsl/test_language wgsl/test_numeric)
set(support arithmetic/floats debugging/lines device/harness operations/numbers wgsl/program
            wgsl/references)

add_executable(suites suites.c)
set(table "")
foreach(file ${suites} ${support})
  target_sources(suites PRIVATE ${tests}/${file}.c)
  if(file IN_LIST suites)
    string(MAKE_C_IDENTIFIER ${file} name)
    set_source_files_properties(${tests}/${file}.c PROPERTIES COMPILE_DEFINITIONS main=${name})
    string(APPEND table "SUITE(${name})\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/suites.h CONTENT "${table}")

set_target_properties(suites PROPERTIES SUFFIX .mjs)
target_include_directories(suites PRIVATE ${tests} ${PROJECT_BINARY_DIR})
target_compile_definitions(suites PRIVATE PROGRAMS="programs")
# Some suites use the library's insides.
target_link_libraries(suites PRIVATE shoal_objects cmocka)
target_link_options(suites PRIVATE $<TARGET_PROPERTY:shoal,INTERFACE_LINK_OPTIONS> -sEXIT_RUNTIME
                    -sEXPORTED_RUNTIME_METHODS=ENV --embed-file=${tests}/wgsl/programs@programs)
set_property(TARGET suites PROPERTY LINK_DEPENDS $<TARGET_PROPERTY:shoal,INTERFACE_LINK_DEPENDS>)
