// The names of the API's enumerations, and other calls that need no state.
#include "os/os.h"

const char *shoal_feature_name(uint64_t feature) {
    static const char *const names[] = {
        "compute",
        "f64",
        "i64",
        "f16",
        "i16",
        "i8",
        "16-bit storage",
        "8-bit storage",
        "i64 atomics",
        "f32 atomics",
        "f64 atomics",
        "float atomic min and max",
        "subgroups",
        "subgroup shuffles",
        "subgroup clusters",
        "subgroup quads",
        "timestamps",
        "OpenCL C",
        "CUDA C++",
        "printing",
    };
    for (size_t bit = 0; bit < COUNT_OF(names); bit++)
        if (feature == (uint64_t)1 << bit)
            return names[bit];
    return NULL;
}

const char *shoal_backend_name(shoal_backend backend) {
    static const char *const names[] = {"any",    "vulkan", "cuda",  "opencl",
                                        "opengl", "host",   "webgpu"};
    return (size_t)backend < COUNT_OF(names) ? names[backend] : "unknown";
}

const char *shoal_language_name(shoal_language language) {
    static const char *const names[] = {"auto",   "wgsl", "glsl", "vertex",
                                        "opencl", "cuda", "spirv"};
    return (size_t)language < COUNT_OF(names) ? names[language] : "unknown";
}

const char *shoal_version(void) {
    return SHOAL_VERSION;
}

double shoal_clock(void) {
    return (double)clock_nanoseconds() * 1e-9;
}
