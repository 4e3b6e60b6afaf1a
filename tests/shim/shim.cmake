# shim_test(NAME LIBRARY SHIM_SOURCE SOURCES...) makes a test whose libLIBRARY.so.1 is a shim round
# the real one. The test links to the shim, so Shoal finds that already loaded.
function(shim_test name library shim_source)
  find_file(REAL_${library} lib${library}.so.1 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} /usr/lib64
            /usr/lib REQUIRED)
  set(folder ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  add_library(${name}_shim SHARED ${shim_source} ${folder}/shim.c)
  target_include_directories(${name}_shim PRIVATE ${folder}/..)
  target_compile_definitions(${name}_shim PRIVATE REAL_LIBRARY="${REAL_${library}}")
  target_link_libraries(${name}_shim PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${name}_shim PROPERTIES OUTPUT_NAME ${library} SOVERSION 1
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  shoal_test(${name} shoal ${ARGN} ${folder}/workload.c)
  target_link_libraries(test_${name} PRIVATE ${name}_shim harness)
endfunction()
