# An option that is not declared yet is on.
if(NOT DEFINED SHOAL_CUDA OR SHOAL_CUDA OR NOT DEFINED SHOAL_OPENCL OR SHOAL_OPENCL)
  shoal_add_folders(lang/native)
endif()
