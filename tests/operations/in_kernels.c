// The functions that a kernel can call itself: random numbers, and a workgroup's sum and scan.
#include "operations/numbers.h"

TEST(a_kernels_random_numbers_are_the_operations) {
    enum { N = 1001 };
    float *uniform = TEST_ARRAY(float, N), *normal = TEST_ARRAY(float, N),
          *wanted = TEST_ARRAY(float, N);
    uint32_t *bits = TEST_ARRAY(uint32_t, N), *wide = TEST_ARRAY(uint32_t, N);
    // The library's own use of `log` must not mean the user's.
    assert_ok(shoal_map("u[i] = random(7, i); log[i] = randomNormal(7, i32(i));"
                        "b[i] = randomBits(7, i); w[i] = randomBits(vec2(7, 1), vec2(i, 2)).y;",
                        N,
                        SHOAL_ARGS(SHOAL_NAMED("u", SHOAL_OUT(uniform, N)),
                                   SHOAL_NAMED("log", SHOAL_OUT(normal, N)),
                                   SHOAL_NAMED("b", SHOAL_OUT(bits, N)),
                                   SHOAL_NAMED("w", SHOAL_OUT(wide, N)))));
    assert_ok(shoal_random(7, NULL, SHOAL_ARGS(SHOAL_OUT(wanted, N))));
    assert_memory_equal(uniform, wanted, N * sizeof *wanted);
    assert_ok(shoal_random(7, OPTIONS(.normal = true), SHOAL_ARGS(SHOAL_OUT(wanted, N))));
    assert_memory_equal(normal, wanted, N * sizeof *wanted);
    for (uint64_t i = 0; i < N; i++) {
        assert_int_equal(bits[i], threefry(7, i) >> 32);
        assert_int_equal(wide[i], (uint32_t)threefry(7 + (1ULL << 32), i + (2ULL << 32)));
    }
}

static const char combining[] =
    "override width = 5u;\n"
    "@group(0) @binding(0) var<storage> x: array<i32>;\n"
    "@group(0) @binding(1) var<storage, read_write> out: array<array<i32, 6>>;\n"
    "fn combine(i: u32) {\n"
    "    let sum = workgroupAdd(x[i]);\n"
    "    var rounds = 0;\n" // a sum is the same in every thread, so a loop of barriers may test it
    "    while workgroupAdd(rounds) < 1 { rounds++; }\n"
    "    out[i] = array(sum, workgroupMin(x[i]), i32(workgroupMax(vec2(1, f32(x[i]))).y),\n"
    "        workgroupInclusiveAdd(x[i]), i32(workgroupExclusiveAdd(f32(x[i]))), rounds);\n"
    "}\n"
    "@compute @workgroup_size(width, 3)\n"
    "fn open(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {\n"
    "    combine(group.x * width * 3 + thread);\n"
    "}\n"
    "@compute @workgroup_size(256)\n"
    "fn fixed(@builtin(global_invocation_id) id: vec3u) { combine(id.x); }\n";

static void check_combining(const char *entry, shoal_arg width, size_t threads) {
    enum { GROUPS = 3 };
    size_t count = GROUPS * threads;
    int32_t *x = random_numbers(SHOAL_TYPE_I32, count, -999, 999).data;
    int32_t *out = TEST_ARRAY(int32_t, 6 * count);
    shoal_arg args[] = {SHOAL_IN(x, count), SHOAL_OUT(out, 6 * count), width};
    assert_ok(shoal_launch_with(test_kernel(combining, &(shoal_kernel_options){.entry = entry}),
                                &(shoal_launch_options){.groups = {GROUPS}}, args,
                                width.kind ? 3 : 2, sizeof *args));
    for (size_t i = 0; i < count; i++) {
        int32_t wanted[6] = {0, x[i], x[i], 0, 0, 1};
        for (size_t j = i - i % threads; j < i - i % threads + threads; j++) {
            wanted[0] += x[j];
            wanted[1] = x[j] < wanted[1] ? x[j] : wanted[1];
            wanted[2] = x[j] > wanted[2] ? x[j] : wanted[2];
            wanted[3] += j <= i ? x[j] : 0;
            wanted[4] += j < i ? x[j] : 0;
        }
        assert_memory_equal(&out[6 * i], wanted, sizeof wanted);
    }
}

TEST(a_workgroup_of_any_size_combines_its_threads) {
    check_combining("fixed", SHOAL_SKIP, 256);
    check_combining("open", SHOAL_SKIP, 15);
    check_combining("open", SHOAL_NAMED("width", SHOAL_VALUE(23)), 69);
}

TEST(every_thread_must_reach_the_call) {
    uint32_t sum;
    assert_fails(shoal_map("if i < 3 { sum[0] = workgroupAdd(i); }", 64,
                           SHOAL_ARGS(SHOAL_NAMED("sum", SHOAL_OUT(&sum, 1)))),
                 SHOAL_ERROR_COMPILE, "must reach 'workgroupAdd' together");
}

DEVICE_SUITE(CASE(a_kernels_random_numbers_are_the_operations),
             CASE(a_workgroup_of_any_size_combines_its_threads),
             CASE(every_thread_must_reach_the_call))
