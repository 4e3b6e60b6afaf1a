shoal_test(os shoal_internal os.c)
