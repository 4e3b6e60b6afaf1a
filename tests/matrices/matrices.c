// WGSL's subgroup matrices against plain loops, on the matrix units and emulated.
#include "operations/numbers.h"

#include <stdio.h>
#include <string.h>

#define ENABLE "enable chromium_experimental_subgroup_matrix;\n"
#define HALVES (SHOAL_FEATURE_F16 | SHOAL_FEATURE_STORAGE_16)

enum { A_BY_COLUMNS = 1, B_BY_COLUMNS = 2, C_BY_COLUMNS = 4, IN_WORKGROUP = 8, ODD = 16 };
enum { LENGTH = 2048, STRIDE = 48 };

// c += a * b, each at `place.x` with the stride `place.y`. Bytes lie in arrays of words.
static const char product_source[] =
    "%s" ENABLE "alias Stored = %s; alias Sum = %s;\n"
    "const M = %u; const N = %u; const K = %u; const FLAGS = %u; const LENGTH = %u;\n"
    "alias A = subgroup_matrix_left<%s, K, M>; alias B = subgroup_matrix_right<%s, N, K>;\n"
    "alias C = subgroup_matrix_result<Sum, N, M>;\n"
    "@group(0) @binding(0) var<storage> a: array<Stored>;\n"
    "@group(0) @binding(1) var<storage> b: array<Stored>;\n"
    "@group(0) @binding(2) var<storage, read_write> c: array<Sum>;\n"
    "@group(0) @binding(3) var<uniform> place: vec2u;\n"
    "var<workgroup> near_a: array<Stored, LENGTH>;\n"
    "var<workgroup> near_b: array<Stored, LENGTH>;\n"
    "const THREADS = %u;\n"
    "@compute @workgroup_size(THREADS) fn main(@builtin(local_invocation_index) thread: u32) {\n"
    "    for (var i = thread; i < LENGTH; i += THREADS) { near_a[i] = a[i]; near_b[i] = b[i]; }\n"
    "    workgroupBarrier();\n"
    "    let left = subgroupMatrixLoad<A>(&%sa, place.x, (FLAGS & 1) != 0, place.y);\n"
    "    let right = subgroupMatrixLoad<B>(&%sb, place.x, (FLAGS & 2) != 0, place.y);\n"
    "    let sums = subgroupMatrixLoad<C>(&c, place.x, (FLAGS & 4) != 0, place.y);\n"
    "    subgroupMatrixStore(&c, place.x, subgroupMatrixMultiplyAccumulate(left, right, sums),\n"
    "                        (FLAGS & 4) != 0, place.y);\n"
    "}\n";

static uint64_t features_for(shoal_type type) {
    return SHOAL_FEATURE_SUBGROUP_SHUFFLE | (type == SHOAL_TYPE_F16       ? HALVES
                                             : shoal_type_size(type) == 1 ? SHOAL_FEATURE_I8
                                                                          : 0);
}

static shoal_kernel *product_kernel(shoal_matrix_shape shape, uint32_t flags) {
    bool of_bytes = shoal_type_size(shape.operand_type) == 1;
    const char *operand = shoal_type_name(shape.operand_type);
    const char *sum = shoal_type_name(shape.result_type),
               *near = flags & IN_WORKGROUP ? "near_" : "";
    char source[sizeof product_source + 100];
    snprintf(source, sizeof source, product_source,
             shape.operand_type == SHOAL_TYPE_F16 ? "enable f16;" : "", of_bytes ? sum : operand,
             sum, shape.m, shape.n, shape.k, flags, of_bytes ? LENGTH / 4 : LENGTH, operand,
             operand, test_info()->subgroup_size, near, near);
    return test_kernel(source, NULL);
}

static size_t position(const uint32_t place[2], bool by_columns, size_t row, size_t column) {
    return place[0] + (by_columns ? column * place[1] + row : row * place[1] + column);
}

static shoal_arg as_bytes(Numbers numbers) {
    return SHOAL_IN_BYTES(numbers.data, numbers.count * shoal_type_size(numbers.type));
}

static void check_product(shoal_matrix_shape shape, uint32_t flags) {
    bool of_bytes = shoal_type_size(shape.operand_type) == 1;
    int reach = of_bytes ? 127 : 4;
    Numbers a = random_numbers(shape.operand_type, LENGTH, -reach, reach);
    Numbers b = random_numbers(shape.operand_type, LENGTH, -reach, reach);
    Numbers c = random_numbers(shape.result_type, LENGTH, 0, 99);
    Numbers wanted = new_numbers(c.type, c.count);
    memcpy(wanted.data, c.data, c.count * shoal_type_size(c.type));
    uint32_t odd = !(flags & ODD) ? 0 : of_bytes ? 4 : 1, place[2] = {32 + odd, STRIDE + odd};
    for (size_t row = 0; row < shape.m; row++) {
        for (size_t column = 0; column < shape.n; column++) {
            size_t at = position(place, flags & C_BY_COLUMNS, row, column);
            Number sum = get(c, at);
            for (size_t k = 0; k < shape.k; k++)
                sum += get(a, position(place, flags & A_BY_COLUMNS, row, k)) *
                       get(b, position(place, flags & B_BY_COLUMNS, k, column));
            set(wanted, at, sum);
        }
    }
    shoal_arg result = as_buffer(c);
    assert_ok(shoal_launch(product_kernel(shape, flags), test_info()->subgroup_size,
                           SHOAL_ARGS(as_bytes(a), as_bytes(b), result, SHOAL_VALUES(place, 2))));
    if (odd && test_info()->backend == SHOAL_BACKEND_VULKAN && test_info()->matrix_shape_count) {
        assert_fails(shoal_finish(test_device, -1), SHOAL_ERROR_FAULT, "multiples of 16 bytes");
        return;
    }
    assert_same(read_numbers(result), wanted);
}

TEST(products_of_the_devices_own_shapes) {
    for (uint32_t i = 0; i < test_info()->matrix_shape_count; i++) {
        check_product(test_info()->matrix_shapes[i], i % 8);
        check_product(test_info()->matrix_shapes[i], IN_WORKGROUP | (i * 3 + 2) % 8);
    }
}

TEST(products_of_common_and_uncommon_shapes) {
    static const shoal_matrix_shape shapes[] = {
        {16, 16, 16, SHOAL_TYPE_F16, SHOAL_TYPE_F32}, {8, 8, 8, SHOAL_TYPE_F32, SHOAL_TYPE_F32},
        {5, 3, 7, SHOAL_TYPE_F32, SHOAL_TYPE_F32},    {8, 8, 16, SHOAL_TYPE_I8, SHOAL_TYPE_I32},
        {8, 8, 8, SHOAL_TYPE_F16, SHOAL_TYPE_F16},    {4, 8, 8, SHOAL_TYPE_U8, SHOAL_TYPE_U32}};
    for (uint32_t i = 0; i < COUNT_OF(shapes); i++)
        if (is_this_devices_turn(i) && test_device_has(features_for(shapes[i].operand_type)))
            check_product(shapes[i], test_random() % 16);
}

TEST(only_vulkans_matrix_units_need_aligned_lines) {
    shoal_matrix_shape shape = {8, 8, 8, SHOAL_TYPE_F32, SHOAL_TYPE_F32};
    if (test_info()->matrix_shape_count)
        shape = test_info()->matrix_shapes[0];
    if (!test_device_has(features_for(shape.operand_type)))
        skip();
    check_product(shape, ODD | B_BY_COLUMNS);
    check_product(shape, ODD | IN_WORKGROUP | C_BY_COLUMNS);
}

static const char copy_source[] = ENABLE
    "@group(0) @binding(0) var<storage> source: array<f32>;\n"
    "@group(0) @binding(1) var<storage, read_write> copy: array<f32>;\n"
    "@group(0) @binding(2) var<uniform> place: vec4u;\n"
    "@compute @workgroup_size(64) fn main() {\n"
    "    let m = subgroupMatrixLoad<subgroup_matrix_result<f32, 16, 16>>(&source, place.x, false, "
    "place.y);\n"
    "    subgroupMatrixStore(&copy, place.z, subgroupMatrixScalarAdd(m, 1), false, place.w);\n"
    "}\n";

static shoal_status copy(const shoal_kernel_options *options, const uint32_t place[4], float *to) {
    return shoal_launch(test_kernel(copy_source, options), 64,
                        SHOAL_ARGS(SHOAL_IN(test_random_floats(256), 256), SHOAL_INOUT(to, 256),
                                   SHOAL_VALUES(place, 4)));
}

TEST(a_matrix_cannot_leave_its_array) {
    if (!test_device_has(SHOAL_FEATURE_SUBGROUP_SHUFFLE))
        skip();
    float *to = TEST_ARRAY(float, 256);
    assert_ok(copy(NULL, (uint32_t[]){0, 16, 0, 16}, to));
    assert_fails(copy(NULL, (uint32_t[]){4, 16, 0, 16}, to), SHOAL_ERROR_FAULT, "source");
    assert_fails(copy(NULL, (uint32_t[]){0, 16, 0, 20}, to), SHOAL_ERROR_FAULT, "copy");
    // In 32 bits these two would wrap round to the inside.
    assert_fails(copy(NULL, (uint32_t[]){0, 16, -16U, 16}, to), SHOAL_ERROR_FAULT, "copy");
    assert_fails(copy(NULL, (uint32_t[]){0, 16, 240, -16U}, to), SHOAL_ERROR_FAULT, "copy");

    const shoal_kernel_options lenient = {.lenient = true};
    assert_ok(copy(&lenient, (uint32_t[]){4, 16, 0, 16}, to));
    assert_ok(copy(&lenient, (uint32_t[]){0, 16, 4, 16}, to));
    for (int i = 0; i < 256; i++)
        assert_true(to[i] == 1);
}

DEVICE_SUITE(CASE(products_of_the_devices_own_shapes), CASE(products_of_common_and_uncommon_shapes),
             CASE(only_vulkans_matrix_units_need_aligned_lines),
             CASE(a_matrix_cannot_leave_its_array))
