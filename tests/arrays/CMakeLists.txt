shoal_device_test(described_arrays described.c)
