// What other projects' compilers and shaders use, beyond SPIR-V 1.3 and a declared workgroup size.
#include "spirv/support.h"

#include <string.h>

enum { CASES = 64, RESULTS = 6 };

// Each thread takes three words, and gives what each of the six instructions makes of them.
static const char dot_products[] =
    "OpCapability Shader OpCapability DotProduct OpCapability DotProductInput4x8BitPacked\n"
    "OpExtension \"SPV_KHR_integer_dot_product\" OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %id %data OpExecutionMode %main LocalSize 1 1 1\n"
    "OpSource GLSL 450 OpDecorate %id BuiltIn GlobalInvocationId\n"
    "OpDecorate %row ArrayStride 4 OpDecorate %rows ArrayStride 36 OpDecorate %Block Block\n"
    "OpMemberDecorate %Block 0 Offset 0 OpDecorate %data DescriptorSet 0\n"
    "OpDecorate %data Binding 0\n"
    "%void = OpTypeVoid %fn = OpTypeFunction %void %u = OpTypeInt 32 0 %u3 = OpTypeVector %u 3\n"
    "%c0 = OpConstant %u 0 %c9 = OpConstant %u 9 %row = OpTypeArray %u %c9\n"
    "%rows = OpTypeRuntimeArray %row %Block = OpTypeStruct %rows\n"
    "%pBlock = OpTypePointer StorageBuffer %Block %prow = OpTypePointer StorageBuffer %row\n"
    "%pu3 = OpTypePointer Input %u3 %id = OpVariable %pu3 Input\n"
    "%data = OpVariable %pBlock StorageBuffer\n"
    "%main = OpFunction %void None %fn %top = OpLabel\n"
    "%ids = OpLoad %u3 %id %i = OpCompositeExtract %u %ids 0\n"
    "%at = OpAccessChain %prow %data %c0 %i %in = OpLoad %row %at\n"
    "%a = OpCompositeExtract %u %in 0 %b = OpCompositeExtract %u %in 1\n"
    "%c = OpCompositeExtract %u %in 2\n"
    "%r0 = OpSDot %u %a %b PackedVectorFormat4x8Bit\n"
    "%r1 = OpUDot %u %a %b PackedVectorFormat4x8Bit\n"
    "%r2 = OpSUDot %u %a %b PackedVectorFormat4x8Bit\n"
    "%r3 = OpSDotAccSat %u %a %b %c PackedVectorFormat4x8Bit\n"
    "%r4 = OpUDotAccSat %u %a %b %c PackedVectorFormat4x8Bit\n"
    "%r5 = OpSUDotAccSat %u %a %b %c PackedVectorFormat4x8Bit\n"
    "%out = OpCompositeConstruct %row %a %b %c %r0 %r1 %r2 %r3 %r4 %r5\n"
    "OpStore %at %out OpReturn OpFunctionEnd\n";

static void create_from_unknown_language(Arena *arena, void *kernel) {
    Bytes code = assemble_words(arena, dot_products);
    uint32_t *word = (uint32_t *)code.data + 5;
    while ((*word & SpvOpCodeMask) != SpvOpSource)
        word += *word >> SpvWordCountShift;
    word[1] = 1000;
    assert_ok(shoal_kernel_from_bytes(code.data, code.size, NULL, kernel));
}

static int64_t byte_of(uint32_t word, int index, bool is_signed) {
    uint8_t byte = word >> 8 * index;
    return is_signed && byte > INT8_MAX ? byte - 256 : byte;
}

TEST(integer_dot_products_from_a_language_that_the_validator_does_not_know) {
    static const uint32_t near_limits[] = {0, INT32_MAX - 100, 0x80000064, UINT32_MAX - 100};
    uint32_t rows[CASES][3 + RESULTS];
    for (int i = 0; i < CASES; i++) {
        rows[i][0] = test_random();
        rows[i][1] = test_random();
        rows[i][2] = near_limits[i % 4];
    }
    shoal_kernel *kernel = NULL;
    run_in_arena(create_from_unknown_language, &kernel, SHOAL_OK, "");
    assert_ok(shoal_launch(kernel, CASES, SHOAL_ARGS(SHOAL_INOUT_BYTES(rows, sizeof rows))));
    shoal_kernel_destroy(kernel);
    for (int i = 0; i < CASES; i++)
        for (int kind = 0; kind < 3; kind++) {
            bool is_signed = kind != 1;
            int64_t dot = 0;
            for (int k = 0; k < 4; k++)
                dot += byte_of(rows[i][0], k, is_signed) * byte_of(rows[i][1], k, kind == 0);
            assert_int_equal(rows[i][3 + kind], (uint32_t)dot);
            int64_t sum = dot + (is_signed ? (int64_t)(int32_t)rows[i][2] : (int64_t)rows[i][2]);
            sum = is_signed ? MAX(MIN(sum, INT32_MAX), INT32_MIN) : MIN(sum, (int64_t)UINT32_MAX);
            assert_int_equal(rows[i][6 + kind], (uint32_t)sum);
        }
}

// Version 1.6, with hints, a rotation, a dot product of vectors, and debugging information that an
// old validator would refuse, as Slang's is.
static const char recent_module[] =
    "OpCapability Shader OpCapability Int16 OpCapability DotProduct OpCapability "
    "DotProductInputAll\n"
    "OpCapability ExpectAssumeKHR OpCapability GroupNonUniformRotateKHR\n"
    "OpExtension \"SPV_KHR_expect_assume\" OpExtension \"SPV_KHR_subgroup_rotate\"\n"
    "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\" OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %index %data\n"
    "OpExecutionModeId %main LocalSizeId %c32 %c1 %c1 OpName %pointer \"pointer\"\n"
    "OpDecorate %index BuiltIn LocalInvocationIndex OpDecorate %row ArrayStride 4\n"
    "OpDecorate %Block Block OpMemberDecorate %Block 0 Offset 0\n"
    "OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0\n"
    "%void = OpTypeVoid %fn = OpTypeFunction %void %u = OpTypeInt 32 0 %bool = OpTypeBool\n"
    "%short = OpTypeInt 16 0 %pair = OpTypeVector %short 2 %row = OpTypeRuntimeArray %u\n"
    "%Block = OpTypeStruct %row %pBlock = OpTypePointer StorageBuffer %Block\n"
    "%pu = OpTypePointer StorageBuffer %u %pin = OpTypePointer Input %u\n"
    "%c0 = OpConstant %u 0 %c1 = OpConstant %u 1 %c3 = OpConstant %u 3 %c4 = OpConstant %u 4\n"
    "%c32 = OpConstant %u 32 %two_and_minus_3 = OpConstant %u 0xfffd0002\n"
    "%none = OpExtInst %void %debug DebugInfoNone\n"
    "%pointer = OpExtInst %void %debug DebugTypePointer %none %c0 %c0\n"
    "%index = OpVariable %pin Input %data = OpVariable %pBlock StorageBuffer\n"
    "%main = OpFunction %void None %fn %top = OpLabel %i = OpLoad %u %index\n"
    "%small = OpULessThan %bool %i %c32 OpAssumeTrueKHR %small %same = OpExpectKHR %u %i %c0\n"
    "%next = OpGroupNonUniformRotateKHR %u %c3 %same %c1 %c4\n"
    "%own = OpUConvert %short %i %other = OpUConvert %short %next\n"
    "%a = OpCompositeConstruct %pair %own %other %b = OpBitcast %pair %two_and_minus_3\n"
    "%dot = OpSDot %u %a %b %at = OpAccessChain %pu %data %c0 %i OpStore %at %dot\n"
    "OpReturn OpFunctionEnd\n";

static void create_recent(Arena *arena, void *kernel) {
    Bytes code = assemble_words(arena, recent_module);
    ((uint32_t *)code.data)[1] = 0x10600;
    assert_ok(shoal_kernel_from_bytes(code.data, code.size, NULL, kernel));
}

TEST(a_module_of_the_latest_version_runs) {
    if (!test_device_has(SHOAL_FEATURE_I16 | SHOAL_FEATURE_SUBGROUP_SHUFFLE))
        skip();
    int32_t result[32];
    shoal_kernel *kernel = NULL;
    run_in_arena(create_recent, &kernel, SHOAL_OK, "");
    assert_ok(shoal_launch(kernel, 32, SHOAL_ARGS(SHOAL_OUT_BYTES(result, sizeof result))));
    shoal_kernel_destroy(kernel);
    for (int i = 0; i < 32; i++)
        assert_int_equal(result[i], 2 * i - 3 * (i / 4 * 4 + (i + 1) % 4));
}

// A GPU's instruction takes a sum with the product, from either side and from another product.
TEST(dot_products_of_bytes_are_summed) {
    static const char source[] =
        "@group(0) @binding(0) var<storage, read_write> rows: array<vec4u>;\n"
        "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
        "  let r = rows[id.x];\n"
        "  let twice = dot4U8Packed(r.x, r.x);\n"
        "  rows[id.x] = vec4(u32(i32(r.z) + dot4I8Packed(r.x, r.y)), dot4U8Packed(r.x, r.y) + "
        "r.z,\n"
        "                    u32(dot4I8Packed(r.x, r.y) + dot4I8Packed(r.z, r.w)), twice + "
        "twice);\n"
        "}";
    uint32_t *rows = test_random_words(4 * CASES), given[CASES][4];
    memcpy(given, rows, sizeof given);
    assert_ok(shoal_run(source, CASES, SHOAL_ARGS(SHOAL_INOUT(rows, 4 * CASES))));
    for (int i = 0; i < CASES; i++) {
        const uint32_t *r = given[i];
        uint32_t wanted[4] = {r[2], r[2]};
        for (int k = 0; k < 4; k++) {
            int64_t product = byte_of(r[0], k, true) * byte_of(r[1], k, true);
            wanted[0] += product;
            wanted[1] += byte_of(r[0], k, false) * byte_of(r[1], k, false);
            wanted[2] += product + byte_of(r[2], k, true) * byte_of(r[3], k, true);
            wanted[3] += 2 * byte_of(r[0], k, false) * byte_of(r[0], k, false);
        }
        assert_memory_equal(rows + 4 * i, wanted, sizeof wanted);
    }
}

TEST(a_broadcast_takes_its_lane_from_a_value) {
    static const char source[] =
        "#version 460\n#extension GL_KHR_shader_subgroup_ballot : require\n"
        "#extension GL_KHR_shader_subgroup_quad : require\n"
        "layout(local_size_x = 64) in; layout(push_constant) uniform Values { uint lane; };\n"
        "layout(binding = 0) buffer Result { uvec4 result[]; };\n"
        "void main() { uint own = gl_SubgroupInvocationID;\n"
        "  result[gl_LocalInvocationIndex] = uvec4(own, subgroupBroadcast(own + 5u, lane),\n"
        "                                          subgroupQuadBroadcast(own, lane), 0); }";
    if (!test_device_has(SHOAL_FEATURE_SUBGROUPS | SHOAL_FEATURE_SUBGROUP_SHUFFLE))
        skip();
    uint32_t result[64][4];
    for (uint32_t lane = 0; lane < 4; lane++) {
        assert_ok(shoal_launch(test_kernel(source, NULL), 64,
                               SHOAL_ARGS(SHOAL_OUT(result, 64), SHOAL_VALUE(lane))));
        for (int i = 0; i < 64; i++) {
            assert_int_equal(result[i][1], lane + 5);
            assert_int_equal(result[i][2], result[i][0] / 4 * 4 + lane);
        }
    }
}

TEST(a_shader_with_no_workgroup_size_leaves_it_to_the_launch) {
    shoal_kernel *kernel =
        test_kernel("#version 450\nlayout(constant_id = 1) const uint base = 100;\n"
                    "layout(binding = 0) buffer Result { uint result[]; };\n"
                    "void main() { uvec3 id = gl_GlobalInvocationID;\n"
                    "  result[id.y * 4 + id.x] = base + gl_LocalInvocationIndex; }",
                    NULL);
    uint32_t result[8];
    assert_ok(shoal_launch_with(kernel, SHOAL_THREADS(4, 2), SHOAL_ARGS(SHOAL_OUT(result, 8))));
    assert_memory_equal(result, ((uint32_t[]){100, 100, 100, 100, 100, 100, 100, 100}),
                        sizeof result);
    shoal_launch_options options = {.threads = {4, 2}, .local_size = {2, 2}};
    assert_ok(
        shoal_launch_with(kernel, &options, SHOAL_ARGS(SHOAL_OUT(result, 8), SHOAL_VALUE(10))));
    assert_memory_equal(result, ((uint32_t[]){10, 11, 10, 11, 12, 13, 12, 13}), sizeof result);
}

DEVICE_SUITE(CASE(integer_dot_products_from_a_language_that_the_validator_does_not_know),
             CASE(a_module_of_the_latest_version_runs), CASE(dot_products_of_bytes_are_summed),
             CASE(a_broadcast_takes_its_lane_from_a_value),
             CASE(a_shader_with_no_workgroup_size_leaves_it_to_the_launch))
