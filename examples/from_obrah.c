// obrah's way: OpenCL C from a file, arrays, a scalar by value, and an exact number of work-items.
#include "example.h"

int main(void) {
    float x[] = {1, 2, 3}, y[] = {10, 20, 30};
    shoal_kernel *saxpy;
    check(shoal_kernel_from_file(KERNELS "saxpy.cl", NULL, &saxpy));
    check(shoal_launch(saxpy, 3, SHOAL_ARGS(SHOAL_VALUE(2), SHOAL_IN(x, 3), SHOAL_INOUT(y, 3))));
    shoal_kernel_destroy(saxpy);
    return verdict(y[0] == 12 && y[1] == 24 && y[2] == 36, "y is 2 x + y");
}
