shoal_device_test(repeats repeats.c)
