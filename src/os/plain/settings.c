// Drivers on Windows use no signals and run no linker, and the C runtime's settings are each
// library's own. A browser's driver is in another process. So there is nothing to keep from them.
#include "os/driver.h"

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
