shoal_device_test(arithmetic rules.c floats.c)
shoal_device_test(functions functions.c floats.c)
shoal_device_test(identities identities.c floats.c)
