// Draws the Mandelbrot set, and measures its area from the picture.
#include "picture.h"

enum { WIDTH = 960, HEIGHT = 720 };

int main(void) {
    static uint8_t pixels[WIDTH * HEIGHT][4];
    float centre[] = {-0.7f, 0}, width = 3.4f;

    shoal_kernel *kernel;
    check(shoal_kernel_from_file(KERNELS "mandelbrot.wgsl", NULL, &kernel));
    shoal_texture *picture;
    shoal_texture_options format = {sizeof format, .width = WIDTH, .height = HEIGHT,
                                    .type = SHOAL_TYPE_U8};
    check(shoal_texture_create(NULL, &format, &picture));
    check(shoal_launch_with(
        kernel, SHOAL_THREADS(WIDTH, HEIGHT),
        SHOAL_ARGS(SHOAL_TEXTURE(picture), SHOAL_VALUES(centre, 2), SHOAL_VALUE(width))));
    check(shoal_texture_read(picture, NULL, pixels, NULL));
    shoal_texture_destroy(picture);
    shoal_kernel_destroy(kernel);
    save_picture("mandelbrot.png", pixels, WIDTH, HEIGHT);

    double area = 0;
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        area += pixels[i][0] ? 0 : (width / WIDTH) * (width / WIDTH);
    return verdict(area > 1.50 && area < 1.52, "the area of the set is about 1.51");
}
