shoal_device_test(arithmetic rules.c floats.c)
