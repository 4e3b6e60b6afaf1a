#include "cuda/source.h"

#include <string.h>

const char cuda_kernels[] =
    "#include <cuda_runtime.h>\n"
    "#include <stdint.h>\n"
    "struct Body { float3 position; int cells[2][3]; bool alive; static const int kinds = 2; };\n"
    "struct Flags { unsigned low : 3, high : 5; };\n"
    "extern \"C\" __global__ void __launch_bounds__(128) number(uint32_t *const out, int) {\n"
    "    unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + "
    "threadIdx.y;\n"
    "    out[y * gridDim.x * blockDim.x + x] = 1000 * y + x;\n"
    "}\n"
    "namespace physics {\n"
    "template <class T> __global__ void move(T *out, const float4 *__restrict__ in, Body body,\n"
    "                                        char sign, Flags flags, void *raw) {\n"
    "    out[threadIdx.x] = sign * in[threadIdx.x].w + body.cells[1][2] + flags.high;\n"
    "}\n"
    "template __global__ void move<double>(double *, const float4 *, Body, char, Flags, void *);\n"
    "}\n"
    "static __global__ void reverse(int *data, unsigned words) {\n"
    "    extern __shared__ int scratch[];\n"
    "    scratch[words - 1 - threadIdx.x] = data[threadIdx.x];\n"
    "    __syncthreads();\n"
    "    data[threadIdx.x] = scratch[words - blockDim.x + threadIdx.x];\n"
    "}\n"
    "__global__ void twin(float *out) { *out = 1; }\n"
    "__global__ void twin(int *out) { *out = 2; }\n";

shoal_kernel *cuda_kernel(const char *entry) {
    return test_kernel(cuda_kernels, &(shoal_kernel_options){.entry = entry});
}

void signatures_come_from_the_compiler(void **state) {
    (void)state;
    const shoal_kernel_info *info = shoal_kernel_get_info(cuda_kernel("move<double>"));
    assert_int_equal(info->entry_count, 5);
    assert_int_equal(info->param_count, 6);
    const char *const expected[][2] = {{"out", "array<f64>"}, {"in", "array<vec4<f32>>"},
                                       {"body", "Body"},      {"sign", "i8"},
                                       {"flags", "Flags"},    {"raw", "array<void>"}};
    for (int i = 0; i < 6; i++) {
        assert_string_equal(info->params[i]->name, expected[i][0]);
        assert_string_equal(info->params[i]->layout->name, expected[i][1]);
    }
    const shoal_layout *body = info->params[2]->layout;
    assert_int_equal(body->size, 40);
    assert_int_equal(body->count, 3);
    assert_string_equal(body->members[1].layout->name, "array<array<i32, 3>, 2>");
    assert_int_equal(body->members[2].offset, 36);
    assert_int_equal(info->params[4]->layout->kind, SHOAL_LAYOUT_OPAQUE);
    assert_string_equal(shoal_kernel_get_info(cuda_kernel("number"))->params[1]->name, "arg1");
    assert_int_equal(shoal_kernel_get_info(cuda_kernel("_Z4twinPi"))->params[0]->layout->type,
                     SHOAL_TYPE_I32);

    shoal_kernel *halves =
        test_kernel("#include <cuda_fp16.h>\n__global__ void k(half *a, const half2 *b) {}", NULL);
    assert_string_equal(shoal_kernel_get_info(halves)->params[0]->layout->name, "array<f16>");
    assert_string_equal(shoal_kernel_get_info(halves)->params[1]->layout->name, "array<vec2<f16>>");
}

const char cuda_constants[] =
    "struct Line { int offset; float slope; };\n"
    "__constant__ float weights[3];\n"
    "__constant__ Line line = {100, 1};\n"
    "static __constant__ char flag = 0;\n"
    "namespace tables { __constant__ int steps[2][2] = {{0, 10}, {20, 30}}; }\n"
    "__constant__ const int fixed[2] = {0, 1000};\n"
    "__device__ __noinline__ float weigh(int i) { return weights[i] + flag; }\n"
    "__global__ void filter(float *out) {\n"
    "    int i = threadIdx.x;\n"
    "    out[i] = line.offset + line.slope * weigh(i) + tables::steps[i / 2][i % 2] + fixed[i / "
    "2];\n"
    "}\n"
    "__global__ void shadowed(float *out, int weights) { *out = weigh(weights); }\n"
    "__global__ void plain(float *out) { *out = sinf(*out); }\n";

static const shoal_kernel_info *info_with_constants(const char *entry) {
    return shoal_kernel_get_info(
        test_kernel(cuda_constants, &(shoal_kernel_options){.entry = entry}));
}

void constant_memory_follows_the_parameters(void **state) {
    (void)state;
    const shoal_kernel_info *info = info_with_constants("filter");
    const char *const expected[][2] = {{"weights", "array<f32, 3>"},
                                       {"line", "Line"},
                                       {"flag", "i8"},
                                       {"steps", "array<array<i32, 2>, 2>"}};
    assert_int_equal(info->param_count, 5);
    for (int i = 0; i < 4; i++) {
        assert_string_equal(info->params[i + 1]->name, expected[i][0]);
        assert_string_equal(info->params[i + 1]->layout->name, expected[i][1]);
        assert_int_equal(info->params[i + 1]->optional, i > 0);
    }
    assert_string_equal(info_with_constants("shadowed")->params[2]->name, "::weights");
    assert_int_equal(info_with_constants("plain")->param_count, 1);

    shoal_kernel *filter = test_kernel(cuda_constants, &(shoal_kernel_options){.entry = "filter"});
    float out[3], weights[3] = {0};
    assert_fails(shoal_launch(filter, 3, SHOAL_ARGS(SHOAL_OUT(out, 3))), SHOAL_ERROR_ARGUMENT,
                 "`weights` is missing");
    assert_fails(shoal_launch(filter, 3, SHOAL_ARGS(SHOAL_OUT(out, 3), SHOAL_IN(weights, 2))),
                 SHOAL_ERROR_ARGUMENT, "needs 12 bytes");
    assert_fails(shoal_launch(filter, 3,
                              SHOAL_ARGS(SHOAL_OUT(out, 3), SHOAL_IN(weights, 3),
                                         SHOAL_NAMED("line.slope", SHOAL_VALUE(2)))),
                 SHOAL_ERROR_ARGUMENT, "`line.offset` has no value");
}

void the_toolkits_headers_compile(void **state) {
    (void)state;
    static const char *const sources[] = {
        "#include <stdint.h>\n#include <cuda/std/cstdint>\n"
        "__global__ void k(int64_t *out) { *out = cuda::std::int64_t{1}; }",
        "#include \"cooperative_groups.h\"\n#include <cstdint>\n"
        "__global__ void k(int64_t *out) { *out = cooperative_groups::this_thread_block().size(); "
        "}",
        "#include <mma.h>\n#include <stdint.h>\n"
        "__global__ void k(int64_t *out) { *out = nvcuda::wmma::mem_row_major; }",
    };
    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        const shoal_kernel_info *info = shoal_kernel_get_info(test_kernel(sources[i], NULL));
        assert_string_equal(info->params[0]->layout->name, "array<i64>");
    }
}

void errors_point_into_the_source(void **state) {
    (void)state;
    shoal_kernel *kernel;
    shoal_kernel_options options = {.name = "bad (1).cu"};
    assert_fails(
        shoal_kernel_create("\n__global__ void k() {\n\tint a = missing;\n}", &options, &kernel),
        SHOAL_ERROR_COMPILE,
        "bad (1).cu:3:10: error: identifier \"missing\" is undefined\n"
        "\tint a = missing;\n\t        ^");
    assert_fails(shoal_kernel_create("\n#include \"absent.h\"\n", &options, &kernel),
                 SHOAL_ERROR_COMPILE, "bad (1).cu:2:");
    assert_fails(shoal_kernel_create("int f() { return 1; }", &options, &kernel),
                 SHOAL_ERROR_COMPILE, "entry point");
    options.build_options = "-nonsense";
    assert_fails(shoal_kernel_create("__global__ void k() {}", &options, &kernel),
                 SHOAL_ERROR_USAGE, "-nonsense");
}

static shoal_status number_with(shoal_launch_options launch) {
    return shoal_launch_with(cuda_kernel("number"), &launch,
                             SHOAL_ARGS(SHOAL_BUFFER(test_buffer(NULL, 64)), SHOAL_VALUE(0)));
}

void launches_past_a_limit_are_refused(void **state) {
    (void)state;
    assert_fails(number_with((shoal_launch_options){.threads = {256}, .local_size = {256}}),
                 SHOAL_ERROR_LIMIT, "128 threads");
    assert_fails(number_with((shoal_launch_options){.threads = {10}, .local_size = {4}}),
                 SHOAL_ERROR_USAGE, "workgroups");
    assert_fails(number_with((shoal_launch_options){.threads = {1, 65537}}), SHOAL_ERROR_LIMIT,
                 "never split");
    assert_fails(number_with((shoal_launch_options){.threads = {1}, .shared_memory = 1 << 20}),
                 SHOAL_ERROR_LIMIT, "memory");
}
