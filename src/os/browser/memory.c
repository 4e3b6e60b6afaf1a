// WebAssembly has one heap, and no pages to map.
#include "os/driver.h"

#include <stdlib.h>
#include <string.h>

void *pages_allocate(size_t size, bool to_pin) {
    enum { PAGE = 4096 };
    (void)to_pin;
    void *pages = size <= SIZE_MAX / 2 ? aligned_alloc(PAGE, round_up(size, PAGE)) : NULL;
    return pages ? memset(pages, 0, size) : NULL;
}

void pages_free(void *pages, size_t size) {
    (void)size;
    free(pages);
}

// The browser's driver is in another process.
bool address_space_has(uint64_t size) {
    (void)size;
    return true;
}
