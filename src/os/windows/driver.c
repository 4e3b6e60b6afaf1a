#include "os/driver.h"

#include "os/windows/system.h"

void *pages_allocate(size_t size, bool to_pin) {
    (void)to_pin;
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void pages_free(void *pages, size_t size) {
    (void)size;
    if (pages)
        VirtualFree(pages, 0, MEM_RELEASE);
}

bool address_space_has(uint64_t size) {
    MEMORYSTATUSEX memory = {sizeof memory};
    return !GlobalMemoryStatusEx(&memory) || memory.ullAvailVirtual >= size;
}
