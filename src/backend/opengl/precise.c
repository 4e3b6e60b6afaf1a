// Before OpenGL 4.0 and ES 3.2, GLSL has no `precise`, and a compiler regroups sums and cancels the
// math library's error terms. It cannot see through an exclusive or with a uniform, which nothing
// sets and so is zero.
//
//     precise float s = a + b;    becomes    float s = as_float(as_uint(a + b) ^ zero);
#include "backend/opengl/translate.h"

#include "spirv/opcodes.h"
#include "spirv/passes/reals.h"

void opengl_hide_precise_results(Module *module) {
    Inst *function = module->entries.items[0]->function, *u32 = type_u32(module), *zero = NULL;
    EACH_IN_FUNCTION (inst, function) {
        if (!op_has(inst->op, TRAIT_FLOAT_MATH) || inst->op == SpvOpFNegate || !is_precise(inst) ||
            type_bits(inst->type) != 32)
            continue;
        if (!zero) {
            Builder top = builder_at_top(module, function);
            zero = build_load(&top,
                              global_variable(module, SpvStorageClassUniformConstant, u32, NULL));
        }
        Builder builder = builder_before(module, inst);
        Inst *words = type_vector(module, u32, type_components(inst->type));
        Inst *result = inst_clone(module, inst);
        move_to(&builder, result);
        Inst *mask = build_splat(&builder, words, zero);
        Inst *hidden =
            BUILD(&builder, SpvOpBitwiseXor, words, build_cast(&builder, words, result), mask);
        inst_replace(inst, build_cast(&builder, inst->type, hidden));
    }
}
