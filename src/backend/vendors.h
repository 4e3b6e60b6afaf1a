// The values of shoal_device_info.vendor_id that Shoal treats specially.
#pragma once

enum { VENDOR_NVIDIA = 0x10de, VENDOR_SWIFTSHADER = 0x1ae0 };
