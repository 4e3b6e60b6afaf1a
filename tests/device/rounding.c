// Roundings that a driver's compiler may be tempted to skip.
#include "device/harness.h"

// The pair stands alone, astride a branch, and astride memory.
static const char source[] =
    "@group(0) @binding(0) var<storage> values: array<vec2f>;\n"
    "@group(0) @binding(1) var<storage, read_write> words: array<u32>;\n"
    "@group(0) @binding(2) var<storage, read_write> rounded: array<array<vec2f, 4>>;\n"
    "@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
    "    let v = values[id.x];\n"
    "    rounded[id.x][0] = unpack2x16float(pack2x16float(v));\n"
    "    var word = 0u;\n"
    "    if v.x > 0 { word = pack2x16float(v); } else { word = pack2x16float(v.xy * 1); }\n"
    "    rounded[id.x][1] = unpack2x16float(word);\n"
    "    words[id.x] = pack2x16float(v);\n"
    "    rounded[id.x][2] = unpack2x16float(words[id.x]);\n"
    "    rounded[id.x][3] = quantizeToF16(v);\n"
    "}\n";

// Each value lies just past a half, so that it is the same whichever way the device rounds.
TEST(packing_to_halves_rounds) {
    const float values[2][2] = {{1.0001F, -2.0002F}, {-1024.25F, 0.50001F}};
    const float halves[2][2] = {{1, -2}, {-1024, 0.5F}};
    uint32_t words[2];
    float rounded[2][4][2];
    assert_ok(shoal_launch(test_kernel(source, NULL), 2,
                           SHOAL_ARGS(SHOAL_IN_BYTES(values, sizeof values), SHOAL_OUT(words, 2),
                                      SHOAL_OUT_BYTES(rounded, sizeof rounded))));
    assert_memory_equal(words, ((uint32_t[]){0xc0003c00, 0x3800e400}), sizeof words);
    for (int i = 0; i < 2; i++)
        for (int way = 0; way < 4; way++)
            assert_memory_equal(rounded[i][way], halves[i], sizeof *halves);
}

DEVICE_SUITE(CASE(packing_to_halves_rounds))
