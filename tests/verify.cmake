# ctest reads this before it runs any test, so every kernel of every suite is verified after each
# pass, in whatever process it is compiled.
if(NOT DEFINED ENV{SHOAL_DEBUG})
  set(ENV{SHOAL_DEBUG} verify)
endif()
