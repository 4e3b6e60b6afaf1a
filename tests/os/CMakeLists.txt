shoal_test(os shoal_internal os.c)

if(UNIX AND NOT EMSCRIPTEN)
  shoal_test(exit_order shoal_internal exit_order.c)
endif()
