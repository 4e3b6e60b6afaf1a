find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

if(WIN32)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/windows/posix.h>")
  # The compiler checks what cmocka prints against an old C runtime, which it does not use.
  add_compile_options(-Wno-format)
  # It would join these two in a call that windows/long_math.c does not replace.
  add_compile_options(-fno-builtin-sinl -fno-builtin-cosl)
endif()

# shoal_test(NAME LIBRARY SOURCES...) makes the program test_NAME, which ctest runs as NAME.
# LIBRARY is shoal for a test of the API, or shoal_internal.
function(shoal_test name library)
  add_executable(test_${name} ${ARGN})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE ${library} PkgConfig::cmocka Threads::Threads m)
  if(SHOAL_SANITIZE MATCHES address)
    target_sources(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/keep_loaded.c)
  endif()
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT SHOAL_CACHE=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

# shoal_device_test(NAME SOURCES...) is a test of the API with device/harness.h.
add_library(harness OBJECT device/harness.c)
target_include_directories(harness PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(harness PUBLIC PkgConfig::cmocka)
if(WIN32)
  # With the command's manifest, a test's own paths are UTF-8 too.
  target_sources(harness PRIVATE windows/long_math.c ${PROJECT_SOURCE_DIR}/cli/windows/shoal.rc)
  target_link_libraries(harness PUBLIC quadmath)
endif()
function(shoal_device_test name)
  shoal_test(${name} shoal ${ARGN})
  target_link_libraries(test_${name} PRIVATE harness)
  set_tests_properties(${name} PROPERTIES LABELS device)
endfunction()

# shoal_pytest(NAME PATH VARIABLE=VALUE...) runs tests that are written in Python.
find_package(Python REQUIRED COMPONENTS Interpreter)
function(shoal_pytest name path)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B -m pytest -q -p no:cacheprovider ${path}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment SHOAL_BUILD_FOLDER=${PROJECT_BINARY_DIR}
                  SHOAL_CACHE=${PROJECT_BINARY_DIR}/test-cache ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_SOURCE_DIR}/verify.cmake)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
