// The checks of `shoal devices --test`. Each compares what the device gives with plain C.
#include "self_test.h"

#include <math.h>

// Enough for arrays to move in several chunks, and for the optimiser's form for large launches.
enum { LARGE = (1 << 20) + 77, SMALL = 4096 };

#define TRY(call) \
    do { \
        if (call) \
            return shoal_error(); \
    } while (0)

#define KERNEL(input, output, declarations, body) \
    "@group(0) @binding(0) var<storage> x: array<" input ">;\n" \
    "@group(0) @binding(1) var<storage, read_write> y: array<" output ">;\n" declarations "\n" \
    "@compute @workgroup_size(64)\n" \
    "fn main(@builtin(global_invocation_id) id: vec3u) {\nlet i = id.x;\n" body "\n}\n"

static uint32_t *scattered(size_t count) {
    uint32_t *words = allocate(count, sizeof *words);
    for (uint32_t i = 0; i < count; i++)
        words[i] = i * 2654435761U;
    return words;
}

static const char *compare(const uint32_t *got, const uint32_t *expected, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (got[i] != expected[i])
            return format("element %zu is %u, not %u", i, got[i], expected[i]);
    return NULL;
}

// Runs a thread for each of the scattered words.
static const char *check_kernel(const char *source, size_t threads, const uint32_t *expected,
                                size_t count) {
    uint32_t *x = scattered(threads), *y = allocate(count, sizeof *y);
    TRY(shoal_run(source, threads, SHOAL_ARGS(SHOAL_IN(x, threads), SHOAL_OUT(y, count))));
    return compare(y, expected, count);
}

static const char *try_opening(shoal_device *device) {
    TRY(shoal_finish(device, SHOAL_FOREVER));
    return NULL;
}

static const char *try_copies(shoal_device *device) {
    (void)device;
    uint32_t *expected = scattered(LARGE), *got = allocate(LARGE, sizeof *got);
    shoal_buffer *from, *to;
    uint64_t size = LARGE * sizeof *got;
    TRY(shoal_buffer_create(expected, size, NULL, &from));
    shoal_status status = shoal_buffer_create(NULL, size, NULL, &to);
    if (!status) {
        if (!(status = shoal_buffer_copy(to, 0, from, 0, size, NULL)) &&
            !(status = shoal_buffer_fill(to, sizeof *got, 7, sizeof *got, NULL)))
            status = shoal_buffer_read(to, 0, got, size, NULL);
        shoal_buffer_destroy(to);
    }
    shoal_buffer_destroy(from);
    expected[1] = 7;
    return status ? shoal_error() : compare(got, expected, LARGE);
}

static const char *try_map(shoal_device *device) {
    (void)device;
    uint32_t *expected = scattered(LARGE);
    for (uint32_t i = 0; i < LARGE; i++)
        expected[i] = expected[i] / 7 + i;
    return check_kernel(KERNEL("u32", "u32", "", "y[i] = x[i] / 7 + i;"), LARGE, expected, LARGE);
}

static const char *try_workgroups(shoal_device *device) {
    (void)device;
    uint32_t *x = scattered(SMALL), *expected = allocate(SMALL, sizeof *x);
    for (uint32_t i = 0; i < SMALL; i++)
        for (uint32_t j = i / 64 * 64; j <= i; j++)
            expected[i] += x[j];
    return check_kernel(KERNEL("u32", "u32", "var<workgroup> tile: array<u32, 64>;",
                               "tile[i % 64] = x[i];\n"
                               "workgroupBarrier();\n"
                               "for (var j = 0u; j <= i % 64; j++) { y[i] += tile[j]; }"),
                        SMALL, expected, SMALL);
}

static const char *try_atomics(shoal_device *device) {
    (void)device;
    uint32_t *x = scattered(SMALL), bins[16] = {0};
    for (uint32_t i = 0; i < SMALL; i++)
        bins[x[i] >> 28] += i;
    return check_kernel(KERNEL("u32", "atomic<u32>", "", "atomicAdd(&y[x[i] >> 28], i);"), SMALL,
                        bins, COUNT_OF(bins));
}

// The total is the same however the threads are divided.
static const char *try_subgroups(shoal_device *device) {
    (void)device;
    uint32_t *x = scattered(SMALL), total = 0;
    for (uint32_t i = 0; i < SMALL; i++)
        total += x[i];
    return check_kernel(
        "enable subgroups;\n" KERNEL("u32", "atomic<u32>", "",
                                     "let sum = subgroupAdd(x[i]);\n"
                                     "if subgroupElect() { atomicAdd(&y[0], sum); }"),
        SMALL, &total, 1);
}

static const char *try_arithmetic(shoal_device *device) {
    (void)device;
    static const char *const names[] = {"3 / x", "sqrt(x)", "sin(x)", "log(x)"};
    float *x = allocate(SMALL, sizeof *x), *y = allocate(4 * SMALL, sizeof *y);
    for (int i = 0; i < SMALL; i++)
        x[i] = 0.37F * (float)(i + 1);
    TRY(shoal_run(
        KERNEL("f32", "vec4f", "", "y[i] = vec4(3 / x[i], sqrt(x[i]), sin(x[i]), log(x[i]));"),
        SMALL, SHOAL_ARGS(SHOAL_IN(x, SMALL), SHOAL_OUT(y, 4 * SMALL))));
    for (int i = 0; i < 4 * SMALL; i++) {
        double given = x[i / 4], exact[] = {3 / given, sqrt(given), sin(given), log(given)};
        double ulp = ldexp(1, ilogb(exact[i % 4]) - 23);
        if (!(fabs(y[i] - exact[i % 4]) <= 4 * ulp))
            return format("%s of %.9g is %.9g, not %.9g", names[i % 4], given, y[i], exact[i % 4]);
    }
    return NULL;
}

static const char *try_faults(shoal_device *device) {
    (void)device;
    uint32_t x[] = {0, 9}, y[2];
    shoal_kernel *kernel;
    TRY(shoal_kernel_create(KERNEL("u32", "u32", "", "y[x[i]] = 1;"),
                            &(shoal_kernel_options){.checked = true}, &kernel));
    shoal_status status = shoal_launch(kernel, 2, SHOAL_ARGS(SHOAL_IN(x, 2), SHOAL_OUT(y, 2)));
    shoal_kernel_destroy(kernel);
    if (status == SHOAL_ERROR_FAULT)
        return NULL;
    return status ? shoal_error() : "a write outside an array went unreported";
}

// Each pass reads what other workgroups wrote in the one before, so a missing barrier shows.
static const char *try_sequences(shoal_device *device) {
    (void)device;
    enum { PASSES = 6 };
    const char *const pipes[] = {"even", "odd"};
    uint32_t *values = scattered(SMALL), *expected = scattered(SMALL);
    for (uint32_t i = 0; i < SMALL; i++)
        expected[i] += PASSES;
    shoal_kernel *kernel;
    shoal_sequence *sequence = NULL;
    TRY(shoal_kernel_create(KERNEL("u32", "u32", "", "y[i] = x[arrayLength(&x) - 1 - i] + 1;"),
                            NULL, &kernel));
    shoal_status status = shoal_sequence_create(NULL, &sequence);
    for (int i = 0; i < PASSES && !status; i++)
        status =
            shoal_sequence_add(sequence, NULL, kernel, &(shoal_launch_options){.threads = {SMALL}},
                               SHOAL_ARGS(SHOAL_PIPE(pipes[i % 2]), SHOAL_PIPE(pipes[1 - i % 2])));
    if (!status)
        status = shoal_sequence_run(sequence, NULL,
                                    SHOAL_ARGS(SHOAL_NAMED("even", SHOAL_INOUT(values, SMALL))));
    shoal_sequence_destroy(sequence);
    shoal_kernel_destroy(kernel);
    return status ? shoal_error() : compare(values, expected, SMALL);
}

const Trial trials[] = {
    {"opening", 0, try_opening},
    {"copies", 0, try_copies},
    {"a large map", SHOAL_FEATURE_COMPUTE, try_map},
    {"workgroups", SHOAL_FEATURE_COMPUTE, try_workgroups},
    {"atomics", SHOAL_FEATURE_COMPUTE, try_atomics},
    {"subgroups", SHOAL_FEATURE_COMPUTE | SHOAL_FEATURE_SUBGROUPS, try_subgroups},
    {"arithmetic", SHOAL_FEATURE_COMPUTE, try_arithmetic},
    {"faults", SHOAL_FEATURE_COMPUTE, try_faults},
    {"sequences", SHOAL_FEATURE_COMPUTE, try_sequences},
    {0}};
