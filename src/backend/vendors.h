// The values of shoal_device_info.vendor_id that Shoal treats specially.
#pragma once

enum {
    VENDOR_AMD = 0x1002,
    VENDOR_INTEL = 0x8086,
    VENDOR_MESA = 0x10005,
    VENDOR_NVIDIA = 0x10de,
    VENDOR_SWIFTSHADER = 0x1ae0
};
