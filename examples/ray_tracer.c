// Traces a scene with a GLSL kernel, and times it on the device.
#include "picture.h"

enum { WIDTH = 800, HEIGHT = 450, RED = 0, BLUE = 2 };

int main(void) {
    static uint8_t pixels[HEIGHT][WIDTH][4];
    shoal_kernel *tracer;
    shoal_texture *frame;
    shoal_texture_options format = {sizeof format, .width = WIDTH, .height = HEIGHT,
                                    .type = SHOAL_TYPE_U8};
    check(shoal_kernel_from_file(KERNELS "ray_tracer.comp", NULL, &tracer));
    check(shoal_texture_create(NULL, &format, &frame));

    double seconds = 0;
    shoal_launch_options launch = {sizeof launch, .threads = {WIDTH, HEIGHT},
                                   .device_seconds = &seconds};
    check(shoal_launch_with(tracer, &launch, SHOAL_ARGS(SHOAL_TEXTURE(frame))));
    check(shoal_finish(NULL, SHOAL_FOREVER));
    printf("traced in %.2f ms\n", seconds * 1e3);
    check(shoal_texture_read(frame, NULL, pixels, NULL));
    shoal_texture_destroy(frame);
    shoal_kernel_destroy(tracer);
    save_picture("ray_tracer.png", pixels, WIDTH, HEIGHT);

    const uint8_t *sky = pixels[0][0], *middle = pixels[225][400], *right = pixels[287][620];
    return verdict(sky[BLUE] > sky[RED] + 20 && middle[RED] > middle[BLUE] + 50 &&
                       right[BLUE] > right[RED] + 50,
                   "the sky is blue, with a red ball in the middle and a blue one to its right");
}
