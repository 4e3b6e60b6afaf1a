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

// Drivers on Windows use no signals and run no linker, and the C runtime's settings are each
// library's own. So there is nothing to keep from them.
struct Settings {
    char unused;
};

Settings *settings_save(bool starting) {
    static Settings none;
    (void)starting;
    return &none;
}

void settings_watch_signals(Settings *settings) {
    (void)settings;
}

void settings_restore(Settings *settings) {
    (void)settings;
}

void driver_allow_division_by_zero(void) {
}

bool linker_begin(void) {
    return false;
}

void linker_end(void) {
}

bool address_space_has(uint64_t size) {
    MEMORYSTATUSEX memory = {sizeof memory};
    return !GlobalMemoryStatusEx(&memory) || memory.ullAvailVirtual >= size;
}
