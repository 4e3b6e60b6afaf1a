if(SHOAL_VULKAN AND SHOAL_GLSL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  include(../shim/shim.cmake)
  shim_test(vulkan vulkan loader.c test_vulkan.c)

  # Some device suites again, on plain Vulkan 1.1 with memory that the host does not share.
  foreach(suite shapes streams order faults sequences)
    add_test(NAME vulkan_bare_${suite} COMMAND test_${suite})
    set_tests_properties(vulkan_bare_${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "Validation " ENVIRONMENT
      "SHIM_HIDDEN=extensions cached ;SHOAL_TEST_DEVICE=vulkan;SHOAL_CACHE="
      ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR})
  endforeach()
endif()
