// matmul against a plain loop. The numbers are small and whole, so that every sum is exact.
#include "numbers.h"

#include <math.h>
#include <stdlib.h>

typedef struct Sizes {
    uint64_t m, n, k, batches;
} Sizes;

enum { LEFT_TURNED = 1, RIGHT_TURNED = 2, GAPS = 4, ONE_RIGHT = 8, IN_BUFFERS = 16, WIDE = 32 };

static shoal_strides lay_out(uint64_t rows, uint64_t columns, bool turned, bool gaps) {
    uint64_t line = (turned ? rows : columns) + (gaps ? 3 : 0);
    return (shoal_strides){line * (turned ? columns : rows) + gaps, turned ? 1 : line,
                           turned ? line : 1};
}

static Numbers plain_product(const shoal_product *p, Numbers a, Numbers b, shoal_type type) {
    Numbers product = new_numbers(type, p->batches * p->m * p->n);
    int *left = TEST_ARRAY(int, a.count), *right = TEST_ARRAY(int, b.count);
    for (size_t i = 0; i < a.count; i++)
        left[i] = (int)get(a, i);
    for (size_t i = 0; i < b.count; i++)
        right[i] = (int)get(b, i);
    for (size_t i = 0; i < product.count; i++) {
        uint64_t batch = i / (p->m * p->n), row = i / p->n % p->m, column = i % p->n;
        int sum = 0;
        for (uint64_t k = 0; k < p->k; k++)
            sum += left[batch * p->a.batch + row * p->a.row + k * p->a.column] *
                   right[batch * p->b.batch + k * p->b.row + column * p->b.column];
        set(product, i, type == SHOAL_TYPE_BOOL ? sum != 0 : sum);
    }
    return product;
}

static void check_product(shoal_type type, Sizes sizes, uint32_t flags) {
    shoal_product p = {sizes.m,
                       sizes.n,
                       sizes.k,
                       sizes.batches,
                       lay_out(sizes.m, sizes.k, flags & LEFT_TURNED, flags & GAPS),
                       lay_out(sizes.k, sizes.n, flags & RIGHT_TURNED, flags & GAPS)};
    int low = is_real(type) ? -2 : 0, high = type == SHOAL_TYPE_BOOL ? 1 : 2;
    Numbers a = random_numbers(type, p.batches * p.a.batch, low, high);
    Numbers b = random_numbers(type, p.batches * p.b.batch, low, high);
    if (flags & ONE_RIGHT)
        p.b.batch = 0;
    Numbers wanted = plain_product(&p, a, b, flags & WIDE ? SHOAL_TYPE_F32 : type);
    Numbers got = random_bits(wanted.type, wanted.count);
    if (flags & IN_BUFFERS) {
        shoal_arg result = as_buffer(got);
        assert_ok(shoal_matmul(&p, NULL, SHOAL_ARGS(as_buffer(a), as_buffer(b), result)));
        got = read_numbers(result);
    } else {
        assert_ok(shoal_matmul(&p, NULL, SHOAL_ARGS(as_input(a), as_input(b), as_output(got))));
    }
    assert_same(got, wanted);
}

// The drivers for CPUs take up to a second for each kernel, so a quick run gives them fewer cases.
static bool takes_few_cases(void) {
    return test_info()->type == SHOAL_DEVICE_CPU && test_info()->backend != SHOAL_BACKEND_HOST &&
           !getenv("SHOAL_TEST_SEEDS");
}

TEST(every_type_is_multiplied) {
    EACH_TYPE(type) {
        check_product(type, (Sizes){19, 21, 23, 2}, 0);
        if (!takes_few_cases())
            check_product(type, (Sizes){37, 1, 45, 1}, IN_BUFFERS);
    }
}

// Each kernel, with whole tiles and with ragged ones, and with k in one slice and in several.
static const Sizes awkward[] = {
    {0, 5, 3, 1},      {5, 0, 3, 2},       {5, 3, 0, 2},     {1, 1, 1, 1},      {1, 1, 9001, 1},
    {300, 1, 257, 1},  {1, 300, 257, 2},   {3, 70, 1100, 1}, {70, 90, 2, 1},    {3, 3, 3, 500},
    {16, 16, 16, 9},   {17, 17, 5, 1},     {64, 64, 64, 3},  {33, 65, 1031, 1}, {128, 128, 32, 2},
    {129, 127, 33, 1}, {256, 128, 512, 1}, {8, 520, 264, 1}, {200, 136, 72, 3}};

static void check_sizes(shoal_type type, uint32_t flags) {
    for (uint32_t i = 0; i < COUNT_OF(awkward); i += takes_few_cases() ? 5 : 1)
        check_product(type, awkward[i], flags | (i % 2 ? IN_BUFFERS : 0));
}

TEST(awkward_sizes_and_views_of_f32) {
    for (uint32_t turns = 0; turns < 4; turns++)
        if (is_this_devices_turn(turns))
            check_sizes(SHOAL_TYPE_F32, turns | (turns == 1 ? GAPS : turns == 2 ? ONE_RIGHT : 0));
}

TEST(awkward_sizes_and_views_of_f16) {
    for (uint32_t turns = 0; turns < 4; turns++)
        if (is_this_devices_turn(turns))
            check_sizes(SHOAL_TYPE_F16, turns | (turns == 1 ? WIDE : turns == 3 ? GAPS : 0));
}

// It runs a test while the device says other things of itself, so that matmul takes other paths.
static void play(shoal_device_info played, void test(void)) {
    shoal_device_info *info = (shoal_device_info *)test_info(), own = *info;
    *info = played;
    test();
    *info = own;
}

static void check_kernels_for_gpus(void) {
    if (takes_few_cases()) {
        check_product(SHOAL_TYPE_F32, (Sizes){33, 21, 531, 2}, RIGHT_TURNED);
        return;
    }
    for (uint32_t turns = 0; turns < 4; turns++) {
        check_sizes(SHOAL_TYPE_F32, turns);
        check_product(SHOAL_TYPE_F16, (Sizes){33, 21, 531, 2}, turns | GAPS);
    }
    check_product(SHOAL_TYPE_F16, (Sizes){64, 64, 64, 2}, IN_BUFFERS);
    check_product(SHOAL_TYPE_F16, (Sizes){40, 72, 264, 96}, IN_BUFFERS); // in wide tiles
}

// Where it has no matrix units, the matrices are emulated.
TEST(a_cpu_can_run_the_kernels_for_gpus) {
    shoal_device_info gpu = *test_info();
    if (gpu.type != SHOAL_DEVICE_CPU || gpu.backend == SHOAL_BACKEND_OPENCL) // PoCL takes a minute
        skip();
    gpu.type = SHOAL_DEVICE_DISCRETE_GPU;
    if (!gpu.matrix_shape_count) {
        gpu.matrix_shapes[0] = (shoal_matrix_shape){8, 8, 16, SHOAL_TYPE_F16, SHOAL_TYPE_F32};
        gpu.matrix_shapes[1] = (shoal_matrix_shape){8, 8, 16, SHOAL_TYPE_F16, SHOAL_TYPE_F16};
        gpu.matrix_shape_count = 2;
    }
    play(gpu, check_kernels_for_gpus);
}

static void check_large_products(void) {
    static const Sizes large[] = {{9, 20, 30, 41}, {201, 33, 35, 1}, {3, 1701, 9, 1},
                                  {1, 5003, 3, 1}, {5, 12, 3001, 1}, {90, 91, 93, 2}};
    for (uint32_t i = 0; i < 4 * COUNT_OF(large); i += takes_few_cases() ? 23 : 1)
        check_product(i % 3 ? SHOAL_TYPE_F32 : SHOAL_TYPE_F16, large[i / 4],
                      i % 4 | (i % 5 < 2 ? IN_BUFFERS : 0));
}

TEST(a_product_is_cut_to_fit_the_device) {
    shoal_device_info small = *test_info();
    small.max_binding = 32768;
    play(small, check_large_products);
}

// A GPU takes its largest tiles only where there are enough of them to fill it.
TEST(many_large_tiles) {
    bool is_gpu = test_info()->type != SHOAL_DEVICE_CPU;
    uint64_t side = is_gpu ? 2048 : 256;
    for (uint32_t turns = 0; turns < (is_gpu ? 4 : 1); turns++) {
        Sizes sizes = turns % 3 ? (Sizes){side - 8, side + 24, 40, 1} : (Sizes){side, side, 64, 1};
        check_product(SHOAL_TYPE_F32, sizes, turns | IN_BUFFERS);
        check_product(SHOAL_TYPE_F16, sizes, turns | IN_BUFFERS);
    }
}

// Matrix units take tiles of twice the width for a deep product, at either height.
TEST(many_wide_tiles) {
    if (!test_info()->matrix_shape_count || test_info()->type == SHOAL_DEVICE_CPU)
        skip();
    for (uint32_t turns = 0; turns < 4; turns++) {
        Sizes tall = turns % 3 ? (Sizes){136, 264, 264, 32} : (Sizes){128, 256, 256, 96};
        check_product(SHOAL_TYPE_F16, tall, turns | IN_BUFFERS | (turns % 2 ? WIDE : 0));
        check_product(SHOAL_TYPE_F16, (Sizes){48, 208, 296, 48}, turns | IN_BUFFERS);
    }
}

// The matrix units' own format for f32 has only 11 of its 24 bits.
TEST(f32_keeps_every_bit) {
    enum { SIDE = 64 };
    Numbers a = new_numbers(SHOAL_TYPE_F32, (size_t)SIDE * SIDE);
    Numbers identity = new_numbers(a.type, a.count), got = new_numbers(a.type, a.count);
    for (size_t i = 0; i < a.count; i++) {
        set(a, i, 1 + ldexpl(2 * i + 1, -23));
        set(identity, i, i / SIDE == i % SIDE);
    }
    assert_ok(shoal_matmul(&(shoal_product){SIDE, SIDE, SIDE}, NULL,
                           SHOAL_ARGS(as_input(a), as_input(identity), as_output(got))));
    assert_same(got, a);
}

// Padding must be zeros on both sides, since an infinity times a zero is NaN.
TEST(an_infinity_stays_in_its_row) {
    for (shoal_type type = SHOAL_TYPE_F16; type <= SHOAL_TYPE_F32; type++) {
        shoal_product p = {19, 21, 23};
        Numbers a = random_numbers(type, p.m * p.k, 1, 1),
                b = random_numbers(type, p.k * p.n, 1, 1);
        Numbers got = new_numbers(type, p.m * p.n);
        set(a, 4 * p.k - 1, INFINITY);
        assert_ok(shoal_matmul(&p, NULL, SHOAL_ARGS(as_input(a), as_input(b), as_output(got))));
        for (size_t i = 0; i < got.count; i++)
            assert_true(get(got, i) == (i / p.n == 3 ? INFINITY : p.k));
    }
}

TEST(sums_are_rounded_alike_in_every_run) {
    shoal_product p = {33, 65, 4099};
    Numbers a = new_numbers(SHOAL_TYPE_F32, p.m * p.k), b = new_numbers(a.type, p.k * p.n);
    assert_ok(shoal_random(1, NULL, SHOAL_ARGS(as_output(a))));
    assert_ok(shoal_random(2, NULL, SHOAL_ARGS(as_output(b))));
    Numbers first = new_numbers(a.type, p.m * p.n), again = new_numbers(a.type, first.count);
    for (int run = 0; run < 4; run++)
        assert_ok(shoal_matmul(
            &p, NULL, SHOAL_ARGS(as_input(a), as_input(b), as_output(run ? again : first))));
    assert_same(again, first);
}

TEST(mistakes_are_refused) {
    float a[6] = {0}, b[12] = {0}, c[8];
    double wide[12] = {0};
#define MULTIPLY(right, results, ...) \
    shoal_matmul(&(shoal_product){__VA_ARGS__}, NULL, \
                 SHOAL_ARGS(SHOAL_IN(a, 6), SHOAL_IN(right, 12), SHOAL_OUT(c, results)))
    assert_ok(MULTIPLY(b, 8, 2, 4, 3));
    assert_fails(MULTIPLY(b, 8, 2, 4, 2), SHOAL_ERROR_ARGUMENT, "`a` has 6 elements");
    assert_fails(MULTIPLY(b, 7, 2, 4, 3), SHOAL_ERROR_ARGUMENT, "matmul gives 8");
    assert_fails(MULTIPLY(wide, 8, 2, 4, 3), SHOAL_ERROR_ARGUMENT, "convert one");
    assert_fails(MULTIPLY(b, 8, 2, 4, 3, .b = {0, 16, 4}), SHOAL_ERROR_ARGUMENT, "not bytes");
    assert_fails(MULTIPLY(b, 8, 2, 4, 3, .a = {0, UINT64_MAX, 1}), SHOAL_ERROR_ARGUMENT, "past");
    assert_fails(MULTIPLY(b, 8, 2, 4, 3, UINT64_MAX), SHOAL_ERROR_ARGUMENT, "`result` has 8");
    assert_fails(shoal_matmul(NULL, NULL, SHOAL_ARGS(SHOAL_IN(a, 6))), SHOAL_ERROR_USAGE, "NULL");
}

DEVICE_SUITE(CASE(every_type_is_multiplied), CASE(awkward_sizes_and_views_of_f32),
             CASE(awkward_sizes_and_views_of_f16), CASE(a_cpu_can_run_the_kernels_for_gpus),
             CASE(a_product_is_cut_to_fit_the_device), CASE(many_large_tiles),
             CASE(many_wide_tiles), CASE(f32_keeps_every_bit), CASE(an_infinity_stays_in_its_row),
             CASE(sums_are_rounded_alike_in_every_run), CASE(mistakes_are_refused))
