// Kernels with 64-bit numbers that some driver gets wrong unless Shoal works round it.
#include "miscompiles/expect.h"
#include "spirv/programs.h"

#include <inttypes.h>
#include <stdio.h>

TEST(wide_integers_are_clamped) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(
        kernel_of(DATA("array<i32>") MAIN("3") "{ data[i] = i32(clamp(i64(data[i]), -5, 11)); }"),
        3, WORDS(-9U, 4, 12), WORDS(-5U, 4, 11));
}

TEST(halves_convert_to_and_from_64_bits) {
    if (!test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64 | SHOAL_FEATURE_F16))
        skip();
    static const char *const ways[] = {"f64(f16(x))",
                                       "i64(f16(x))",
                                       "u64(f16(x))",
                                       "f16(f64(x))",
                                       "f16(i64(x))",
                                       "f16(u64(x))",
                                       "vec2<f64>(vec2h(f16(i), f16(x))).y",
                                       "vec2h(vec2<f64>(f64(i), f64(x))).y"};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        char source[512];
        snprintf(source, sizeof source,
                 "enable f16;" DATA("array<u32>")
                     MAIN("3") "{ let x = data[i]; data[i] = u32(%s); }",
                 ways[way]);
        expect(kernel_of(source), 3, WORDS(3, 2049, 60001), WORDS(3, 2048, 60000));
    }
}

TEST(unpacked_halves_convert_to_64_bits) {
    if (!test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64))
        skip();
    expect(kernel_of(DATA("array<u32>")
                         MAIN("2") "{ let v = unpack2x16float(data[i]);\n"
                                   "  data[i] = u32(100 * f64(v.x)) + u32(i64(v.y)); }"),
           2, WORDS(0x42003c00, 0x7bff3800), WORDS(103, 65554));
}

// Each bit of a result is one comparison of a widened word with `bound`, which equals `value`.
static void expect_comparisons(const char *bound, int64_t value) {
    static const int32_t given[] = {INT32_MIN, -6, -5, -1, 0, 1, 5, INT32_MAX};
    uint32_t wanted[COUNT_OF(given)];
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        bool less = given[i]<value, more = given[i]> value;
        wanted[i] = less * 1U + !more * 2U + more * 4U + !less * 8U + more * 16U + less * 32U +
                    more * 64U + less * 128U;
    }
    char source[1024];
    snprintf(source, sizeof source,
             DATA("array<i32>") MAIN("8") "{ let x = i64(data[i]); let b: i64 = %s;\n"
                                          "  let pair = vec2(b, x) < vec2(x, b);\n"
                                          "  data[i] = i32(x < b) + 2 * i32(x <= b) +\n"
                                          "    4 * i32(x > b) + 8 * i32(x >= b) +\n"
                                          "    16 * i32(pair.x) + 32 * i32(pair.y) +\n"
                                          "    64 * i32(min(x, b) != x) +\n"
                                          "    128 * i32(max(x, b) != x); }",
             bound);
    expect(kernel_of(source), COUNT_OF(given), (const uint32_t *)given, COUNT_OF(given), wanted,
           COUNT_OF(wanted));
}

TEST(a_widened_integer_is_compared_with_a_constant) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect_comparisons("-5", -5);
    expect_comparisons("2147483648", INT64_C(1) << 31);
    expect_comparisons("x * x - x * x", 0); // a constant that only the driver finds
    expect(kernel_of(DATA("array<i32>") MAIN(
               "3") "{ let x = i64(data[i]); data[i] = i32(10 * abs(x) + sign(x)); }"),
           3, WORDS(-7U, 0, 7), WORDS(69, 0, 71));
    expect(kernel_of(DATA("array<i32>") MAIN(
               "3") "{ let x = i64(data[i]);\n"
                    "  data[i] = i32((x >> 63) != 0) + 2 * i32(f32(x) < 0) + 4 * i32(x / 4); }"),
           3, WORDS(-7U, 0, 7), WORDS(-1U, 0, 4));
}

TEST(wide_vectors_are_shifted) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of(DATA("array<vec2u, 2>") MAIN(
               "1") "{ data[0] = vec2u((vec2<u64>(data[0]) << vec2u(20)) >> data[1]); }"),
           1, WORDS(1 << 20, 3 << 20, 38, 36), WORDS(4, 48, 38, 36));
}

TEST(wide_integers_keep_their_high_halves_in_local_arrays) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of(
               "struct Data { wide: array<u64, 2>, pair: vec2<u64>, at: vec4u }\n" DATA("Data")
                   MAIN("1") "{ var own = data.wide; own[data.at.x] += 1; var pair = data.pair;\n"
                             "  pair[data.at.y] = own[data.at.x]; data.pair = pair;\n"
                             "  data.pair[data.at.x] = own[data.at.y]; }"),
           1, WORDS(1, 2, 3, 4, 0, 0, 0, 0, 1, 0, 0, 0), WORDS(1, 2, 3, 4, 4, 4, 1, 2, 1, 0, 0, 0));
}

TEST(long_vectors_do_not_overlap_in_workgroup_memory) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of("var<workgroup> tile: array<vec3<u64>, 4>;\n" DATA("array<u32>") MAIN(
               "4") "{ tile[i] = vec3<u64>(vec3(1, 10, 100) * data[i]); workgroupBarrier();\n"
                    "  let other = vec3u(tile[3 - i]); data[i] = other.x + other.y + other.z; }"),
           4, WORDS(1, 2, 3, 4), WORDS(444, 333, 222, 111));
}

// Each vector holds quotients, which NVIDIA works out one at a time, and goes somewhere else.
static void check_wide_quotients(const char *type, uint64_t feature) {
    enum { THREADS = 4, KINDS = 5 };
    if (!test_device_has(feature))
        skip();
    char source[1024];
    snprintf(source, sizeof source,
             "alias V = vec3<%s>; struct Cell { v: V, n: u32 }\n"
             "var<workgroup> near: array<V, 4>;\n"
             "fn f(v: V) -> V { return v / V(7) * V(3) + V(1); }\n"
             "%s {\n"
             "  let v = data[i]; var own: array<Cell, 9>; var carried = v[1];\n"
             "  for (var k = 0u; k < u32(v[0].x %% 2) + 1; k++) { carried = f(carried); }\n"
             "  own[u32(v[0].y) %% 9] = Cell(f(v[2]), i); near[i] = f(v[3]);\n"
             "  workgroupBarrier();\n"
             "  data[i][0] = f(v[0]); data[i][1] = carried;\n"
             "  data[i][2] = own[u32(data[i][4].y) %% 9].v; data[i][3] = near[i];\n"
             "  data[i][4] = select(f(v[4]), v[0], i > 9); }",
             type, DATA("array<array<V, 5>>") MAIN("4"));
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        union {
            int64_t whole;
            double real;
        } cells[THREADS * KINDS * 4];
        bool is_real = feature == SHOAL_FEATURE_F64;
        // These are even, divide exactly, and are alike modulo 9.
        for (int64_t i = 0; i < (int64_t)COUNT_OF(cells); i++)
            if (is_real)
                cells[i].real = (double)(126 * i);
            else
                cells[i].whole = 126 * i;
        shoal_launch_options options = {.threads = {THREADS}, .unoptimized = unoptimized};
        assert_ok(shoal_launch_with(kernel_of(source), &options,
                                    SHOAL_ARGS(SHOAL_INOUT_BYTES(cells, sizeof cells))));
        for (int64_t i = 0; i < (int64_t)COUNT_OF(cells); i++)
            if (i % 4 < 3)
                assert_int_equal(is_real ? (int64_t)cells[i].real : cells[i].whole, 54 * i + 1);
    }
}

TEST(wide_integer_quotients_keep_their_places) {
    check_wide_quotients("i64", SHOAL_FEATURE_I64);
}

TEST(wide_real_quotients_keep_their_places) {
    check_wide_quotients("f64", SHOAL_FEATURE_F64);
}

TEST(a_sign_goes_with_a_wide_quotient) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(
        kernel_of(DATA("array<i32, 4>") "var<workgroup> best: atomic<i32>;\n" MAIN(
            "4") "{ let x = data[i]; atomicMax(&best, (x & 15) * sign(~x)); workgroupBarrier();\n"
                 "  data[i] = atomicLoad(&best) * 100 + i32(i64(x & 15) / -11) + sign(x) * 10; }"),
        4, WORDS(-4U, -1U, 0, 13), WORDS(1189, 1189, 1200, 1209));
}

TEST(the_lowest_bit_of_a_wide_integer_is_tested) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    static const char *const tests[] = {"(x & 1) != 1",
                                        "x % 2 == 0",
                                        "(i32(x) & 1) == 0",
                                        "(x << 63) == 0",
                                        "u32(x) % 2 != 1",
                                        "i32(x) % 2 == 0",
                                        "(u32(x) | 0xfffffffe) != ~0u",
                                        "u32(u64(s + 1) * (x & 0x8000000000000001lu)) == 0"};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        char source[512];
        snprintf(source, sizeof source,
                 "%s { let s = data[i]; let x = u64(s & 15) / (u64(s & 15) | 1);\n"
                 "  if %s { data[i] = s + 100; } }",
                 DATA("array<u32>") MAIN("4"), tests[i]);
        expect(kernel_of(source), 4, WORDS(0, 3, 6, 25), WORDS(100, 3, 106, 25));
    }
}

typedef struct Division {
    uint64_t a, b, quotient, rest;
    int64_t signed_quotient, signed_rest;
} Division;

// A number of 1 to 64 bits, which is often next to a power of two.
static uint64_t random_number(uint64_t *state) {
    uint64_t bits = (uint64_t)random_below(state, UINT32_MAX) << 32 | 1;
    bits = random_below(state, 4) ? bits + random_below(state, UINT32_MAX) : UINT64_MAX;
    return (bits >> random_below(state, 64)) + random_below(state, 3);
}

// Estimates go wrong beside a multiple of the divisor, so most dividends lie there.
static Division random_division(uint64_t *state, uint64_t divisor) {
    Division division = {random_number(state), divisor};
    while (!division.b || division.b == UINT64_MAX)
        division.b = random_below(state, 4) ? random_number(state) : -random_number(state);
    if (random_below(state, 4))
        division.a = division.a / division.b * division.b - random_below(state, 2);
    division.a = random_below(state, 4) ? division.a : -division.a;
    return division;
}

// `divisor` is a constant of the kernel, or 0 for one that differs from thread to thread.
static void check_divisions(uint64_t divisor, uint32_t count) {
    char constant[32], source[1024];
    snprintf(constant, sizeof constant, "%" PRIu64 "lu", divisor);
    snprintf(source, sizeof source,
             "struct Division { a: u64, b: u64, plain: vec2<u64>, with_sign: vec2<i64> }\n"
             "%s @compute @workgroup_size(64)\n"
             "fn main(@builtin(global_invocation_id) id: vec3u) {\n"
             "  let a = data[id.x].a; let b = %s;\n"
             "  data[id.x].plain = vec2(a / b, a %% b);\n"
             "  data[id.x].with_sign = vec2(i64(a) / i64(b), i64(a) %% i64(b)); }",
             DATA("array<Division>"), divisor ? constant : "data[id.x].b");
    Division *divisions = TEST_ARRAY(Division, count);
    uint64_t state = divisor + 1;
    for (uint32_t i = 0; i < count; i++)
        divisions[i] = random_division(&state, divisor);
    assert_ok(shoal_launch(kernel_of(source), count,
                           SHOAL_ARGS(SHOAL_INOUT_BYTES(divisions, count * sizeof *divisions))));
    for (const Division *each = divisions; each < divisions + count; each++) {
        assert_int_equal(each->quotient, each->a / each->b);
        assert_int_equal(each->rest, each->a % each->b);
        assert_int_equal(each->signed_quotient, (int64_t)each->a / (int64_t)each->b);
        assert_int_equal(each->signed_rest, (int64_t)each->a % (int64_t)each->b);
    }
}

TEST(wide_integers_are_divided_exactly) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    check_divisions(0, 200000);
    static const uint64_t divisors[] = {1, 7, 4096, 0x100000001, 1ULL << 63, -11ULL};
    for (size_t i = 0; i < COUNT_OF(divisors); i++)
        check_divisions(divisors[i], 10000);
}

// GLSL's % is SPIR-V's modulus.
TEST(a_wide_modulus_has_the_sign_of_its_divisor) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of("#version 450\n#extension GL_ARB_gpu_shader_int64 : require\n" GLSL_DATA
                     "void main() { uint i = gl_LocalInvocationIndex;\n"
                     "  int64_t a = int(data[i]), b = int(data[i + 4]);\n"
                     "  data[i] = uint(a % b); data[i + 4] = uint(a * b % b); }"),
           4, WORDS(17, -17U, 17, -17U, 5, 5, -5U, -5U), WORDS(2, 3, -3U, -2U, 0, 0, 0, 0));
}

TEST(a_wide_mask_may_be_known_from_a_branch) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of(DATA("array<u32, 8>") MAIN(
               "8") "{\n"
                    "  let x = u64(data[i] & 15); let odd = x & 1; var count = 0u;\n"
                    "  for (var k = 0u; k < min(data[i], 3); k++) {\n"
                    "    if odd == 1 && ((odd & (x / (x | 1))) & 1) != 1 { count++; } }\n"
                    "  data[i] = count; }"),
           8, WORDS(0, 1, 2, 3, 5, 7, 9, 15), WORDS(0, 0, 0, 0, 0, 0, 0, 0));
}

TEST(one_word_of_a_long_vector_is_loaded) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of(DATA("array<vec4<u64>>") MAIN(
               "1") "{\n"
                    "  let which = u32(data[1].x);\n"
                    "  if which == 1 { data[1].y = u64(u32(data[i][which % 4])); } }"),
           1, WORDS(1, 2, 3, 4, 5, 6, 7, 8, 1, 0, 9, 9, 9, 9, 9, 9),
           WORDS(1, 2, 3, 4, 5, 6, 7, 8, 1, 0, 3, 0, 9, 9, 9, 9));
}

DEVICE_SUITE(CASE(a_wide_mask_may_be_known_from_a_branch),
             CASE(one_word_of_a_long_vector_is_loaded),
             CASE(the_lowest_bit_of_a_wide_integer_is_tested), CASE(wide_integers_are_clamped),
             CASE(halves_convert_to_and_from_64_bits), CASE(unpacked_halves_convert_to_64_bits),
             CASE(a_widened_integer_is_compared_with_a_constant), CASE(wide_vectors_are_shifted),
             CASE(wide_integers_keep_their_high_halves_in_local_arrays),
             CASE(long_vectors_do_not_overlap_in_workgroup_memory),
             CASE(wide_integer_quotients_keep_their_places),
             CASE(wide_real_quotients_keep_their_places), CASE(a_sign_goes_with_a_wide_quotient),
             CASE(wide_integers_are_divided_exactly),
             CASE(a_wide_modulus_has_the_sign_of_its_divisor))
