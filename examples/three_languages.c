// One buffer goes through a WGSL, a GLSL and an OpenCL C kernel. No device is named: each kernel
// gets one that can run it, and the buffer follows.
#include "example.h"

enum { COUNT = 1000 };

static const char *const kernels[] = {
    "@group(0) @binding(0) var<storage, read_write> numbers: array<i32>;\n"
    "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
    "    numbers[id.x] = i32(id.x);\n"
    "}\n",

    "#version 450\n"
    "layout(binding = 0) buffer Numbers { int numbers[]; };\n"
    "void main() {\n"
    "    numbers[gl_GlobalInvocationID.x] *= numbers[gl_GlobalInvocationID.x];\n"
    "}\n",

    "kernel void decrement(global int *numbers) {\n"
    "    numbers[get_global_id(0)] -= 1;\n"
    "}\n",
};

int main(void) {
    int numbers[COUNT];
    shoal_buffer *buffer;
    check(shoal_buffer_create(NULL, sizeof numbers, NULL, &buffer));
    for (int k = 0; k < 3; k++) {
        check(shoal_run(kernels[k], COUNT, SHOAL_ARGS(SHOAL_BUFFER(buffer))));
        const shoal_device_info *info = shoal_device_get_info(shoal_buffer_device(buffer));
        printf("kernel %d: %s through %s\n", k + 1, info->name, shoal_backend_name(info->backend));
    }
    check(shoal_buffer_read(buffer, 0, numbers, sizeof numbers, NULL));
    shoal_buffer_destroy(buffer);

    bool right = true;
    for (int i = 0; i < COUNT; i++)
        right &= numbers[i] == i * i - 1;
    return verdict(right, "each number is one less than a square");
}
