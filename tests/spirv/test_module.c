// Reading and writing SPIR-V.
#include "spirv/fuzz.h"
#include "spirv/programs.h"
#include "spirv/support.h"

#include <stdlib.h>
#include <string.h>

static const char varied_kernel[] =
    "#version 450\n"
    "#extension GL_KHR_shader_subgroup_arithmetic : enable\n"
    "#extension GL_EXT_shader_16bit_storage : enable\n"
    "layout(local_size_x_id = 0) in;\n"
    "layout(constant_id = 1) const int N = 4;\n"
    "struct S { vec3 a; float b[2]; mat2 m; double d; };\n"
    "layout(binding = 0) buffer A { S s[]; };\n"
    "layout(binding = 1) buffer H { float16_t h[]; };\n"
    "layout(binding = 2) uniform U { mat3 m; int n; };\n"
    "shared float t[N * 2];\n"
    "float f(inout float x) {\n"
    "    for (int i = 0; i < n; i++)\n"
    "        switch (int(x)) { case 1: return 2.0; case 3: continue; default: x += m[i].y; }\n"
    "    return modf(x, x);\n"
    "}\n"
    "void main() {\n"
    "    S l = s[gl_GlobalInvocationID.x];\n"
    "    for (int i = 0; i < s.length(); i++) t[i] = f(l.b[i]);\n"
    "    barrier();\n"
    "    s[0] = l;\n"
    "    s[1].a = vec3(subgroupAdd(t[1]) + float(h[n]));\n"
    "}\n";

// The forms of SPIR-V 1.5 that 1.3 lacks, and old ones that it has a better way for.
static const char other_forms[] =
    "OpCapability Shader OpExtension \"SPV_KHR_non_semantic_info\"\n"
    "%notes = OpExtInstImport \"NonSemantic.Notes\" OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %data\n"
    "OpExecutionModeId %main LocalSizeId %seven %one %one\n"
    "OpDecorate %group Binding 3 OpDecorate %group DescriptorSet 0 %group = OpDecorationGroup\n"
    "OpGroupDecorate %group %data OpDecorateString %data UserSemantic \"kept\"\n"
    "OpDecorate %laid ArrayStride 4 OpDecorate %block BufferBlock\n"
    "OpMemberDecorate %block 0 Offset 0 OpDecorate %sum NoSignedWrap\n"
    "%void = OpTypeVoid %function = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 "
    "0\n"
    "%zero = OpConstant %uint 0 %one = OpConstant %uint 1 %seven = OpConstant %uint 7\n"
    "%laid = OpTypeArray %uint %seven %plain = OpTypeArray %uint %seven %block = OpTypeStruct "
    "%laid\n"
    "%to_block = OpTypePointer Uniform %block %to_laid = OpTypePointer Uniform %laid\n"
    "%data = OpVariable %to_block Uniform %true = OpConstantTrue %bool %unset = OpUndef %plain\n"
    "%main = OpFunction %void None %function %start = OpLabel\n"
    "%note = OpExtInst %void %notes 1 %one %sum = OpIAdd %uint %one %seven\n"
    "%at = OpInBoundsAccessChain %to_laid %data %zero %old = OpLoad %laid %at\n"
    "%copy = OpCopyLogical %plain %old %chosen = OpSelect %plain %true %copy %unset\n"
    "%new = OpCopyLogical %laid %chosen OpStore %at %new OpReturn OpFunctionEnd\n";

static void assert_same_words(Bytes a, Bytes b) {
    assert_int_equal(a.size, b.size);
    assert_memory_equal(a.data, b.data, a.size);
}

static void round_trip(Arena *arena, void *state) {
    Bytes words = valid_words(compile_text(arena, state));
    assert_same_words(words, module_write(module_read(arena, words)));

    uint8_t *swapped = arena_alloc(arena, words.size, 1);
    for (size_t i = 0; i < words.size; i++)
        swapped[i] = ((const uint8_t *)words.data)[i ^ 3];
    assert_same_words(words, module_write(module_read(arena, (Bytes){swapped, words.size})));
}

TEST(words_survive_a_round_trip_in_either_byte_order) {
    run_in_arena(round_trip, (void *)varied_kernel, SHOAL_OK, "");
    run_in_arena(round_trip, (void *)other_forms, SHOAL_OK, "");
    run_in_arena(round_trip,
                 "#version 450\n#extension GL_EXT_null_initializer : enable\n"
                 "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"
                 "buffer B { float x; }; shared vec2 v = {};\n"
                 "void main() { x = float(float16_t(v.x)); }\n",
                 SHOAL_OK, "");
}

static void check_normal_forms(Arena *arena, void *state) {
    Module *module = module_read(arena, valid_words(compile_text(arena, state)));
    assert_ptr_equal(module->entries.items[0]->local_size[0], constant_u32(module, 7));
    Inst *data = module->globals->first;
    while (data->op != SpvOpVariable)
        data = data->next;
    assert_int_equal(pointer_storage(data), SpvStorageClassStorageBuffer);
    assert_int_equal(find_decoration(data, NO_MEMBER, SpvDecorationBinding)->value, 3);
    assert_string_equal(find_decoration(data, NO_MEMBER, SpvDecorationUserSemantic)->text, "kept");
}

TEST(reading_leaves_one_form_for_each_thing) {
    run_in_arena(check_normal_forms, (void *)other_forms, SHOAL_OK, "");
}

static void check_interning(Arena *arena, void *state) {
    (void)state;
    Module *module = module_new(arena);
    Inst *i8 = type_int(module, 8, true);
    Inst *four = constant_u32(module, 4);
    uint64_t bits = 0;
    assert_ptr_equal(type_array(module, i8, four, 1), type_array(module, i8, four, 1));
    assert_ptr_not_equal(type_array(module, i8, four, 1), type_array(module, i8, four, 0));
    assert_ptr_equal(constant_bits(module, i8, 0xfe), constant_bits(module, i8, (uint64_t)-2));
    assert_int_equal(literal(constant_bits(module, i8, 0xfe), 0), 0xfffffffe);
    assert_true(constant_value(constant_float(module, type_float(module, 16), 1), &bits));
    assert_int_equal(bits, 0x3c00);
}

TEST(equal_types_and_constants_are_one) {
    run_in_arena(check_interning, NULL, SHOAL_OK, "");
}

static void read_bytes(Arena *arena, void *state) {
    module_read(arena, *(Bytes *)state);
}

static void compile_only(Arena *arena, void *state) {
    compile_text(arena, state);
}

TEST(what_cannot_be_read_is_named) {
    const uint32_t overlong[] = {SpvMagicNumber, 0x10000, 0, 9, 0, 7 << 16 | SpvOpCapability, 1};
    run_in_arena(read_bytes, &(Bytes){"#version 450 and so on..", 24}, SHOAL_ERROR_COMPILE,
                 "not SPIR-V");
    run_in_arena(read_bytes, &(Bytes){overlong, sizeof overlong}, SHOAL_ERROR_COMPILE, "at word 5");
    run_in_arena(compile_only, "OpCapability PhysicalStorageBufferAddresses",
                 SHOAL_ERROR_UNSUPPORTED, "physical addressing");
    run_in_arena(compile_only, "OpCapability Kernel", SHOAL_ERROR_UNSUPPORTED, "OpenCL");
    static const char *const refused[][2] = {
        {"OpCapability AtomicFloat16AddEXT", "atomic operations on f16"},
        {"OpExtension \"SPV_NV_cooperative_matrix2\"", "cooperative matrices"},
        {"OpExtension \"SPV_EXT_ocp_microscaling_types\"", "fp4"},
        {"OpExtension \"SPV_AMD_shader_ballot\"", "vendor's extension (SPV_AMD_shader_ballot)"},
        {"OpCapability Shader %1 = OpPtrEqual %2 %3 %4", "variable pointers"},
        {"OpExtension \"SPV_KHR_ray_tracing\" OpTerminateRayKHR", "of SPV_KHR_ray_tracing"},
        {"OpExtension \"SPV_EXT_float8\" OpExtension \"SPV_EXT_ocp_microscaling_types\"",
         "(SPV_EXT_float8) and 4-bit"},
        {"OpExtension \"SPV_KHR_maximal_reconvergence\"", "maximal reconvergence"},
        {"OpCapability Groups", "one vendor's"},
    };
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        run_in_arena(compile_only, (void *)refused[i][0], SHOAL_ERROR_UNSUPPORTED, refused[i][1]);
}

static void damage(uint32_t *words, size_t count) {
    uint32_t *word = &words[test_random() % count];
    switch (test_random() % 4) {
    case 0:
        *word ^= 1U << test_random() % 32;
        break;
    case 1:
        *word += test_random() % 5 - 2;
        break;
    default:
        *word = words[test_random() % count];
    }
}

static void damage_kernels(Arena *arena, void *state) {
    int rounds = *(int *)state;
    int lowered = 0;
    for (int kernel = 0; kernel < 6; kernel++) {
        const char *text = kernel > 1 ? random_sample(arena, test_random(), false).source
                           : kernel   ? other_forms
                                      : varied_kernel;
        Bytes sound = module_write(compile_text(arena, text));
        uint32_t *words = arena_alloc(arena, sound.size, 1);
        assert_true(survives_lowering(sound.data, sound.size));
        for (int round = 0; round < rounds; round++) {
            memcpy(words, sound.data, sound.size);
            for (int times = 1 + round % 2; times; times--)
                damage(words, sound.size / 4);
            lowered +=
                survives_lowering(words, round % 16 ? sound.size : test_random() % sound.size);
        }
    }
    assert_true(lowered > 0 && lowered < 6 * rounds);
}

// SHOAL_TEST_ROUNDS gives a longer run.
TEST(damaged_words_never_crash) {
    const char *asked = getenv("SHOAL_TEST_ROUNDS");
    int rounds = asked ? (int)strtol(asked, NULL, 10) : 150;
    run_in_arena(damage_kernels, &rounds, SHOAL_OK, "");
}

SUITE(CASE(words_survive_a_round_trip_in_either_byte_order),
      CASE(reading_leaves_one_form_for_each_thing), CASE(equal_types_and_constants_are_one),
      CASE(what_cannot_be_read_is_named), CASE(damaged_words_never_crash))
