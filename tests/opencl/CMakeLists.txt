if(SHOAL_OPENCL)
  shoal_device_test(opencl_c opencl_c.c)
endif()
