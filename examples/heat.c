// Heat spreads from a spiral of hot spots. The step is recorded once and repeated on the device,
// with its two buffers trading places.
#include "picture.h"

#include <math.h>

enum { SIDE = 384, CELLS = SIDE * SIDE, STEPS = 200 };

static float before[CELLS], after[CELLS];

static void light_spots(void) {
    for (int spot = 0; spot < 40; spot++) {
        int radius = 14 - spot / 5;
        int x = (int)(SIDE / 2.0 + 26 * sqrt(spot) * cos(2.4 * spot));
        int y = (int)(SIDE / 2.0 + 26 * sqrt(spot) * sin(2.4 * spot));
        for (int dy = -radius; dy <= radius; dy++)
            for (int dx = -radius; dx <= radius; dx++)
                before[(y + dy) * SIDE + x + dx] = dx * dx + dy * dy <= radius * radius ? 1.5f : 0;
    }
}

// How much the plate holds of one wave along x.
static double amount_of_wave(const float *plate, double frequency) {
    double sum = 0;
    for (int i = 0; i < CELLS; i++)
        sum += plate[i] * cos(frequency * (i % SIDE));
    return sum;
}

// From black through red and yellow to white.
static void save_glow(void) {
    static uint8_t pixels[CELLS][4];
    for (int i = 0; i < CELLS; i++) {
        for (int channel = 0; channel < 3; channel++)
            pixels[i][channel] = 255 * fmin(fmax(3.0 * after[i] - channel, 0), 1);
        pixels[i][3] = 255;
    }
    save_picture("heat.png", pixels, SIDE, SIDE);
}

int main(void) {
    light_spots();
    shoal_kernel *step;
    check(shoal_kernel_from_file(KERNELS "heat.wgsl", NULL, &step));

    shoal_sequence *flow;
    unsigned size[] = {SIDE, SIDE};
    shoal_repeat_options repeat = {sizeof repeat, .times = STEPS,
                                   .swaps = (const char *[]){"now", "next"}, .swap_count = 2};
    check(shoal_sequence_create(NULL, &flow));
    check(shoal_sequence_add(
        flow, "step", step, SHOAL_THREADS(SIDE, SIDE),
        SHOAL_ARGS(SHOAL_PIPE("now"), SHOAL_PIPE("next"), SHOAL_VALUES(size, 2))));
    check(shoal_sequence_repeat(flow, &repeat));
    check(shoal_sequence_run(flow, NULL,
                             SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_IN(before, CELLS)),
                                        SHOAL_NAMED("next", SHOAL_OUT(after, CELLS)))));
    shoal_sequence_destroy(flow);
    shoal_kernel_destroy(step);
    save_glow();

    // Each step shrinks a wave by a known factor.
    double frequency = 4 * 2 * acos(-1) / SIDE;
    double expected = amount_of_wave(before, frequency) * pow(0.6 + 0.4 * cos(frequency), STEPS);
    return verdict(fabs(amount_of_wave(after, frequency) / expected - 1) < 1e-4,
                   "waves fade as the heat equation says");
}
