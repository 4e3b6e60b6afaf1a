if(SHOAL_VULKAN AND SHOAL_GLSL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  include(../shim/shim.cmake)
  shim_test(vulkan vulkan "loader.c;hardware.c" test_vulkan.c)
  shoal_test(vulkan_hardware shoal test_hardware.c ../shim/workload.c)
  target_link_libraries(test_vulkan_hardware PRIVATE vulkan_shim harness)

  # Some device suites again, on the poorest GPU that Vulkan 1.1 allows: it has no extension or optional feature, the
  # least limits, a watchdog, no timestamps, and no memory that is both cached and coherent.
  foreach(suite shapes streams order faults sequences)
    add_test(NAME vulkan_least_${suite} COMMAND test_${suite})
    set_tests_properties(vulkan_least_${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "Validation " ENVIRONMENT
      "SHIM_HIDDEN=extensions limits cpu timestamps coherent ;SHOAL_TEST_DEVICE=vulkan;SHOAL_CACHE="
      ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR})
  endforeach()
endif()
