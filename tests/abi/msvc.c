// A program as MSVC would compile it, with none of GCC's extensions, beside Windows' own macros. It
// includes nothing of a C library, so that clang can compile it for that ABI without Microsoft's
// headers. Its status is 0 if the kernel gave the right answer.
#define IN
#define OUT
#define OPTIONAL
#define ERROR 0
#define near
#define far
#define small char
#define interface struct
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))

#include <shoal.h>

#ifdef __GNUC__
#error "this is to be compiled as MSVC would"
#endif

int _fltused; // which that compiler's code names when it uses floats

int main(void) {
    const char *source = "@group(0) @binding(0) var<storage, read_write> y: array<f32>;"
                         "@group(0) @binding(1) var<uniform> scale: f32;"
                         "@group(0) @binding(2) var<uniform> offset: i32;"
                         "@compute @workgroup_size(64)"
                         "fn main(@builtin(global_invocation_id) id: vec3u) {"
                         "    y[id.x] = scale * f32(id.x * id.x) + f32(offset);"
                         "}";
    float y[2][2];
    short offset = -1;
    shoal_kernel *kernel;
    if (shoal_kernel_create(source, &(shoal_kernel_options){.strict = true}, &kernel) ||
        shoal_launch_with(kernel, SHOAL_THREADS(4),
                          SHOAL_ARGS(SHOAL_OUT(y, 2), SHOAL_VALUE(2.5L), SHOAL_VALUE(offset))))
        return 2;
    shoal_kernel_destroy(kernel);
    return !(y[0][0] == -1 && y[0][1] == 1.5F && y[1][0] == 9 && y[1][1] == 21.5F);
}
