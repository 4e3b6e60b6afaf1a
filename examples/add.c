// The whole of a GPU program: one kernel and one call.
#include <shoal.h>
#include <stdio.h>

static const char add[] = "@group(0) @binding(0) var<storage> a: array<f32>;\n"
                          "@group(0) @binding(1) var<storage> b: array<f32>;\n"
                          "@group(0) @binding(2) var<storage, read_write> c: array<f32>;\n"
                          "@compute @workgroup_size(64)\n"
                          "fn main(@builtin(global_invocation_id) id: vec3u) {\n"
                          "    c[id.x] = a[id.x] + b[id.x];\n"
                          "}\n";

int main(void) {
    float a[] = {1, 2, 3, 4}, b[] = {10, 20, 30, 40}, c[4];
    if (shoal_run(add, 4, SHOAL_ARGS(SHOAL_IN(a, 4), SHOAL_IN(b, 4), SHOAL_OUT(c, 4)))) {
        fprintf(stderr, "%s\n", shoal_error());
        return 1;
    }
    printf("%g %g %g %g\n", c[0], c[1], c[2], c[3]);
    return c[0] != 11 || c[1] != 22 || c[2] != 33 || c[3] != 44;
}
