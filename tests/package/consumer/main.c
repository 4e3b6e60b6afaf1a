// Prints the squares of 0 to 3, from the kernel given as an argument or from one in WGSL.
#include <shoal.h>

#include <stdio.h>

// Shoal has functions of its own with these names.
int arena_alloc = 1, mutex_lock = 2, reflect = 3;

int main(int count, char **words) {
    const char *wgsl = "@group(0) @binding(0) var<storage, read_write> x: array<u32>;"
                       "@compute @workgroup_size(4)"
                       "fn main(@builtin(global_invocation_id) i: vec3u) { x[i.x] *= x[i.x]; }";
    unsigned x[] = {0, arena_alloc, mutex_lock, reflect};
    if (shoal_run(count > 1 ? words[1] : wgsl, 4, SHOAL_ARGS(SHOAL_INOUT(x, 4)))) {
        fprintf(stderr, "%s\n", shoal_error());
        return 1;
    }
    printf("%u %u %u %u\n", x[0], x[1], x[2], x[3]);
    return 0;
}
