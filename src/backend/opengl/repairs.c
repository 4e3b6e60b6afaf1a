// Where GLSL's built-in functions, or a driver's, give less than a kernel's language promises.
#include "backend/opengl/translate.h"

#include "spirv/passes/edit.h"

// In OpenGL ES these four work in medium precision.
const char opengl_precise_packing[] =
    "#define unpackUnorm4x8 shoal_unpack_unorm\n"
    "#define unpackSnorm4x8 shoal_unpack_snorm\n"
    "#define packUnorm4x8(v) shoal_pack(clamp(v, 0.0, 1.0) * 255.0)\n"
    "#define packSnorm4x8(v) shoal_pack(clamp(v, -1.0, 1.0) * 127.0)\n"
    "vec4 shoal_unpack_unorm(uint w) { return vec4(uvec4(w) << uvec4(24, 16, 8, 0) >> 24) / 255.0; "
    "}\n"
    "vec4 shoal_unpack_snorm(uint w) {\n"
    "    return max(vec4(ivec4(w) << ivec4(24, 16, 8, 0) >> 24) / 127.0, -1.0);\n"
    "}\n"
    "uint shoal_pack(vec4 v) {\n"
    "    uvec4 b = (uvec4(ivec4(roundEven(v))) & 255u) << uvec4(0, 8, 16, 24);\n"
    "    return b.x | b.y | b.z | b.w;\n"
    "}\n";

// Makes a call give its first argument wherever that one's magnitude compares so with `bound`.
static void pass_through(Module *module, Inst *call, SpvOp comparison, double bound) {
    Builder builder = builder_before(module, call);
    Inst *value = operand(call, 2), *type = call->type;
    Inst *result = inst_clone(module, call);
    inst_move(result, call->parent, call);
    Inst *passes =
        BUILD(&builder, comparison, type_vector(module, type_bool(module), type_components(type)),
              build_glsl(&builder, GLSLstd450FAbs, type, INSTS(value)),
              constant_float(module, type, bound));
    inst_replace(call, build_select(&builder, passes, value, result));
}

// Mesa 22 scales a zero into a number, and rounds odd integers from 2^52 up to even ones.
void opengl_repair_doubles(Module *module) {
    EACH_IN_FUNCTION (inst, module->entries.items[0]->function) {
        if (inst->op != SpvOpExtInst)
            continue;
        uint32_t function = literal(inst, 1);
        bool rounds = function == GLSLstd450Round || function == GLSLstd450RoundEven;
        if (rounds && type_bits(inst->type) == 64)
            pass_through(module, inst, SpvOpFOrdGreaterThanEqual, 0x1p52);
        else if (function == GLSLstd450Ldexp && type_bits(inst->type) == 64)
            pass_through(module, inst, SpvOpFOrdEqual, 0);
    }
}
