// Blurs a picture in two passes of one kernel, across and then down.
#include "picture.h"

#include <math.h>

enum { WIDTH = 640, HEIGHT = 480, SIGMA = 4, RADIUS = 12 };

static uint8_t sharp[HEIGHT][WIDTH][4], blurred[HEIGHT][WIDTH][4];

// Rings that come ever closer, in colours that turn about the centre.
static void paint(void) {
    for (int y = 0; y < HEIGHT; y++) {
        for (int x = 0; x < WIDTH; x++) {
            double dx = x - WIDTH / 2.0, dy = y - HEIGHT / 2.0;
            bool lit = (int)((dx * dx + dy * dy) / 4000) % 2 == 0;
            for (int channel = 0; channel < 3; channel++)
                sharp[y][x][channel] = lit ? 160 + 95 * cos(atan2(dy, dx) + 2.1 * channel) : 20;
            sharp[y][x][3] = 255;
        }
    }
}

// The same blur in one step, for the red of one pixel away from the edge.
static double blur_on_host(int x, int y) {
    double sum = 0, weights = 0;
    for (int dy = -RADIUS; dy <= RADIUS; dy++) {
        for (int dx = -RADIUS; dx <= RADIUS; dx++) {
            double weight = exp(-(dx * dx + dy * dy) / (2.0 * SIGMA * SIGMA));
            sum += weight * sharp[y + dy][x + dx][0];
            weights += weight;
        }
    }
    return sum / weights;
}

int main(void) {
    paint();
    shoal_kernel *blur;
    check(shoal_kernel_from_file(KERNELS "blur.wgsl", NULL, &blur));
    shoal_texture *picture, *between;
    shoal_texture_options format = {sizeof format, .width = WIDTH, .height = HEIGHT,
                                    .type = SHOAL_TYPE_U8};
    check(shoal_texture_create(sharp, &format, &picture));
    check(shoal_texture_create(NULL, &format, &between));

    int across[] = {1, 0}, down[] = {0, 1};
    check(shoal_launch_with(
        blur, SHOAL_THREADS(WIDTH, HEIGHT),
        SHOAL_ARGS(SHOAL_TEXTURE(picture), SHOAL_TEXTURE(between), SHOAL_VALUES(across, 2))));
    check(shoal_launch_with(
        blur, SHOAL_THREADS(WIDTH, HEIGHT),
        SHOAL_ARGS(SHOAL_TEXTURE(between), SHOAL_TEXTURE(picture), SHOAL_VALUES(down, 2))));
    check(shoal_texture_read(picture, NULL, blurred, NULL));
    shoal_texture_destroy(picture);
    shoal_texture_destroy(between);
    shoal_kernel_destroy(blur);
    save_picture("sharp.png", sharp, WIDTH, HEIGHT);
    save_picture("blurred.png", blurred, WIDTH, HEIGHT);

    bool right = true;
    for (int i = RADIUS; i < HEIGHT - RADIUS; i++)
        right &= fabs(blurred[i][i][0] - blur_on_host(i, i)) < 1.1;
    return verdict(right, "two passes equal one Gaussian blur");
}
