// What the system's graphics scheduler does to a GPU's work, for drivers that do not say.
#pragma once

#include "backend/vendors.h"
#include "os/os.h"

#include <string.h>

// Whether GPUs are run by Windows' display driver model, as they are under WSL too. It holds
// commands until it is told to start them, and resets a GPU after 2 s.
static inline bool system_uses_wddm(void) {
#ifdef _WIN32
    return true;
#else
    return file_exists("/dev/dxg");
#endif
}

// Every GPU is taken to have a watchdog, but for NVIDIA's cards for servers: on Linux its driver
// has one only where a display may be attached, and their names have none of these brands.
static inline bool assume_watchdog(const shoal_device_info *info) {
    static const char *const brands[] = {"GeForce", "RTX", "GTX", "Quadro", "TITAN", "NVS"};
    if (info->type == SHOAL_DEVICE_CPU)
        return false;
    if (info->vendor_id != VENDOR_NVIDIA || info->type != SHOAL_DEVICE_DISCRETE_GPU ||
        strstr(info->driver, "Mesa") || system_uses_wddm())
        return true;
    for (size_t i = 0; i < COUNT_OF(brands); i++)
        if (strstr(info->name, brands[i]))
            return true;
    return false;
}
