shoal_test(abi_cxx shoal cxx.cpp)
target_compile_options(test_abi_cxx PRIVATE -pedantic)
shoal_test(abi_growth shoal_for_programs growth.c)
