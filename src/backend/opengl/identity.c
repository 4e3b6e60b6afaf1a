// OpenGL tells a device's vendor and kind only through its names.
#include "backend/opengl/internal.h"

#include "backend/vendors.h"

#include <string.h>

static bool has_any(const char *name, const char *const *parts) {
    while (*parts && !strstr(name, *parts))
        parts++;
    return *parts;
}

// An APU is "Radeon Graphics", "Radeon 780M" or the like, so only a card's brand counts. The
// exception is "Radeon RX Vega 11 Graphics".
static bool is_amd_card(const char *renderer) {
    static const char *const brands[] = {" RX ",     " Pro ", " PRO ", "FirePro", "Instinct",
                                         " VII",     " R9 ",  " R7 2", " R7 3",   " HD 7",
                                         "Frontier", "navi",  "NAVI",  "polaris", NULL};
    return has_any(renderer, brands) && !(strstr(renderer, "Vega") && strstr(renderer, "Graphics"));
}

// Mesa gives the chip's code name. "Arc Graphics" alone is part of a processor.
static bool is_intel_card(const char *renderer) {
    return has_any(renderer, (const char *const[]){"DG1", "DG2", "BMG", NULL});
}

void opengl_identify(const char *vendor, const char *renderer, uint64_t own_memory,
                     shoal_device_info *info) {
    static const struct {
        const char *name;
        uint32_t id;
    } vendors[] = {{"llvmpipe", VENDOR_MESA},
                   {"softpipe", VENDOR_MESA},
                   {"SwiftShader", VENDOR_SWIFTSHADER},
                   {"NVIDIA", VENDOR_NVIDIA},
                   {"AMD", VENDOR_AMD},
                   {"ATI Tech", VENDOR_AMD},
                   {"Intel", VENDOR_INTEL},
                   {"", 0}};
    size_t i = 0;
    while (!strstr(renderer, vendors[i].name) && !strstr(vendor, vendors[i].name))
        i++;
    uint32_t id = info->vendor_id = vendors[i].id;
    bool card = (id == VENDOR_NVIDIA && !strstr(renderer, "Tegra")) ||
                (id == VENDOR_AMD && is_amd_card(renderer)) ||
                (id == VENDOR_INTEL && is_intel_card(renderer));
    // Firmware sets this little aside for a GPU that lives on the system's memory.
    if (own_memory && own_memory <= MIB(512))
        card = false;
    info->type = id == VENDOR_MESA || id == VENDOR_SWIFTSHADER ? SHOAL_DEVICE_CPU
                 : card                                        ? SHOAL_DEVICE_DISCRETE_GPU
                                                               : SHOAL_DEVICE_INTEGRATED_GPU;
}
