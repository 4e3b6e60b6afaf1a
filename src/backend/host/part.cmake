# The CPU device is always built.
shoal_add_folders(backend/host backend/host/compiled backend/host/interpreter
                  backend/host/interpreter/translate)

# The interpreter's loops must be vectorised in every kind of build, and must neither fuse nor set
# errno. A sanitizer would stop that, so it checks only the portable form of them.
set(folder ${CMAKE_CURRENT_LIST_DIR}/interpreter)
set(options -O3 -fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=off -fno-strict-aliasing)
if(CMAKE_C_COMPILER_ID MATCHES Clang)
  # It warns of each loop that it leaves scalar.
  list(APPEND options -Wno-pass-failed)
endif()
if(EMSCRIPTEN)
  list(APPEND options -msimd128)
endif()
set_source_files_properties(${folder}/vector_portable.c ${folder}/run.c
                            PROPERTIES COMPILE_OPTIONS "${options}")
list(APPEND options -fno-sanitize=all)
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU) # which does not align the stack for AVX
  list(APPEND options -Wa,-muse-unaligned-vector-move)
endif()
set_source_files_properties(${folder}/vector_avx2.c ${folder}/vector_avx512.c
                            PROPERTIES COMPILE_OPTIONS "${options}")
