// Bounds checks that the host makes once for a launch. No launch may get past them that the
// kernel's own checks would have stopped.
#include "device/harness.h"
#include "device/kernels.h"

#include <string.h>

enum { ROOM = 400, TRIALS = 40 };

#define SIZED(size, body) \
    READ(0, a, "array<u32>") WRITE(1, c, "array<u32>") UNIFORM(2, n, "vec2u") MAIN(size, body)

// In the last three, the first and last threads stay inside where others do not.
static const char *const sources[] = {
    SIZED("4, 2", "if i >= n.x || id.y >= n.y { return; } let at = id.y * n.x + i; var v = a[at];"
                  "if i > 0 && id.y > 0 && id.y + 1 < n.y { v += a[at - 1] + a[at + n.x]; }"
                  "c[at] = v;"),
    SIZED("8", "if id.y > 0 { return; } var v = 0u;"
               "for (var k = 0u; k < n.y; k++) { v += a[i / n.x * n.y + k]; } c[i] = v;"),
    SIZED("8", "if id.y == 0 { c[i] = a[i % n.x * n.y]; }"),
    SIZED("8", "if id.y == 0 && i % 3 == 1 { c[i] = a[i + n.x - n.y]; }"),
    SIZED("8", "if id.y == 0 && i % 4 == 2 { c[i] = a[i * n.x * 0x20000000]; }"),
};

typedef struct Sizes {
    uint32_t threads[2], n[2], a, c;
} Sizes;

static shoal_status launch_sized(shoal_kernel *kernel, Sizes sizes, bool unoptimized, uint32_t *a,
                                 uint32_t *c) {
    shoal_launch_options options = {.threads = {sizes.threads[0], sizes.threads[1]},
                                    .unoptimized = unoptimized};
    return shoal_launch_with(
        kernel, &options,
        SHOAL_ARGS(SHOAL_IN(a, sizes.a), SHOAL_OUT(c, sizes.c), SHOAL_IN(sizes.n, 2)));
}

// Lengths are within two of what the stencil and the rows need, or ample.
static Sizes random_sizes(void) {
    Sizes sizes = {{2 + test_random() % 12, 2 + test_random() % 6},
                   {1 + test_random() % 12, 1 + test_random() % 6}};
    uint32_t area = sizes.n[0] * sizes.n[1];
    sizes.a = test_random() % 3 ? area + 1 - test_random() % (area > 1 ? 3 : 2) : ROOM;
    sizes.c = test_random() % 4 ? ROOM : sizes.threads[0] - test_random() % 2;
    return sizes;
}

TEST(a_launch_faults_exactly_when_its_unoptimised_form_does) {
    uint32_t *a = test_random_words(ROOM), *c = TEST_ARRAY(uint32_t, ROOM);
    uint32_t *expected = TEST_ARRAY(uint32_t, ROOM);
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        shoal_kernel *kernel = test_kernel(sources[i], NULL);
        int faults = 0;
        for (int trial = 0; trial < TRIALS; trial++) {
            Sizes sizes = random_sizes();
            shoal_status status = launch_sized(kernel, sizes, true, a, expected);
            assert_true(status == SHOAL_OK || status == SHOAL_ERROR_FAULT);
            assert_int_equal(launch_sized(kernel, sizes, false, a, c), status);
            if (status)
                faults++;
            else
                assert_memory_equal(c, expected, sizes.c * sizeof *c);
        }
        assert_in_range(faults, 1, TRIALS - 1);
    }
}

TEST(a_new_value_brings_a_sequence_its_checks_back) {
    static const char source[] = READ(0, a, "array<u32>") WRITE(1, c, "array<u32>")
        UNIFORM(2, shift, "u32") MAIN("8", "if i % 3 == 1 { c[i] = a[i + shift]; }");
    uint32_t *a = test_random_words(12), c[9], shift = 0;
    shoal_sequence *sequence = test_sequence();
    assert_ok(shoal_sequence_add(sequence, "pick", test_kernel(source, NULL), SHOAL_THREADS(9),
                                 SHOAL_ARGS(SHOAL_BUFFER(test_buffer(a, 12 * sizeof *a)),
                                            SHOAL_PIPE("c"), SHOAL_VALUE(shift))));
    static const uint32_t shifts[] = {0, 3, 5, 4, 1 << 28, 0};
    for (size_t run = 0; run < sizeof shifts / sizeof *shifts; run++) {
        shift = shifts[run];
        memset(c, 0, sizeof c);
        shoal_status status =
            shoal_sequence_run(sequence, NULL,
                               SHOAL_ARGS(SHOAL_NAMED("shift", SHOAL_VALUE(shift)),
                                          SHOAL_NAMED("c", SHOAL_INOUT(c, 9))));
        if (shift > 4) {
            assert_fails(status, SHOAL_ERROR_FAULT, "outside its 12 elements");
        } else {
            assert_ok(status);
            assert_int_equal(c[7], a[7 + shift]);
        }
    }
}

DEVICE_SUITE(CASE(a_launch_faults_exactly_when_its_unoptimised_form_does),
             CASE(a_new_value_brings_a_sequence_its_checks_back))
