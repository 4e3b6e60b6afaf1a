# The folder of this name in the build is then a whole site.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_executable(playground playground.c)
set_target_properties(playground PROPERTIES SUFFIX .mjs)
target_link_libraries(playground PRIVATE shoal)
target_link_options(playground PRIVATE --no-entry -sENVIRONMENT=worker
                    -sEXPORTED_RUNTIME_METHODS=ccall,HEAPU8)
foreach(file index.html page.js worker.js kernel.wgsl)
  configure_file(${file} ${file} COPYONLY)
endforeach()
