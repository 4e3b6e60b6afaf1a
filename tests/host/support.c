#include "host/support.h"

#include <stdlib.h>

int run_on_host(const struct CMUnitTest *tests, size_t count, int argc, char **argv) {
    setenv("SHOAL_TEST_DEVICE", "host", true);
    return run_on_every_device(tests, count, argc, argv);
}
