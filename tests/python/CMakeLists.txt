if(NOT TARGET shoal_python)
  return()
endif()
set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
if(SHOAL_SANITIZE MATCHES address)
  # The interpreter is not built with the sanitizer, and keeps memory to the end.
  foreach(library libasan.so libstdc++.so)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE path
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
    string(APPEND preload "${path}:")
  endforeach()
  list(APPEND environment LD_PRELOAD=${preload} ASAN_OPTIONS=detect_leaks=0)
endif()
shoal_pytest(python . ${environment})
