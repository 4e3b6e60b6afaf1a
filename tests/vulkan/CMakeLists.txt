if(SHOAL_VULKAN AND SHOAL_GLSL AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  include(../shim/shim.cmake)
  shim_test(vulkan vulkan loader.c test_vulkan.c)
endif()
