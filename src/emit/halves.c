// Arithmetic on f16 by a GPU's own instructions, two components at a time.
//
// The emitter holds an f16 in an f32, and a conversion costs a GPU four times as much as a sum. So
// here each f16 also keeps the bits that it was converted from, in Scalar.half_bits. Sums, products
// and fmas go from bits to bits, and the conversions that nothing then reads are left out.
//
//   round_half(fma(a_x, b_x, c_x)), round_half(fma(a_y, b_y, c_y))    =>    fma_halves(a, b, c)
#include "emit/emitter.h"

#include "spirv/passes/edit.h"

static bool holds_halves(const Inst *type) {
    const Inst *scalar = type && type->op == SpvOpTypeVector ? type_child(type, 0) : type;
    return scalar && scalar->op == SpvOpTypeFloat && literal(scalar, 0) == 16;
}

static void make_phi_of_bits(Module *module, Inst *phi) {
    Inst *halves = phi->type;
    uint32_t count = type_components(halves);
    phi->type = count % 2 ? type_vector(module, type_int(module, 16, false), count)
                          : type_vector(module, type_u32(module), count / 2);
    Builder builder = builder_after(module, phi);
    Inst *value = build(&builder, SpvOpBitcast, halves, NULL, 0);
    inst_replace_uses(phi, value);
    inst_add_operand(module, value, phi);
    for (uint32_t i = 0; i < phi->count; i += 2) {
        builder = builder_at_end(module, operand(phi, i + 1));
        inst_set_operand(phi, i, BUILD(&builder, SpvOpBitcast, phi->type, operand(phi, i)));
    }
}

void c_carry_halves_as_bits(Module *module) {
    EACH_IN_FUNCTION (inst, module->entries.items[0]->function)
        if (inst->op == SpvOpPhi && holds_halves(inst->type))
            make_phi_of_bits(module, inst);
}

// NULL for an instruction that is left to f32.
static const char *operation_name(const Inst *inst) {
    switch (inst->op) {
    case SpvOpFNegate:
        return "neg";
    case SpvOpFAdd:
        return "add";
    case SpvOpFSub:
        return "sub";
    case SpvOpFMul:
        return "mul";
    case SpvOpExtInst:
        return literal(inst, 1) == GLSLstd450Fma ? "fma" : NULL;
    default:
        return NULL;
    }
}

bool c_compute_halves(Emitter *out, const Inst *inst, Value *result) {
    Code *code = out->code;
    const char *name = operation_name(inst);
    if (!code->keeps_half_bits || !holds_halves(inst->type) || !name)
        return false;
    uint32_t first = inst->op == SpvOpExtInst ? 2 : 0, count = inst->count - first;
    *result = c_value_new(out, type_components(inst->type));
    for (uint32_t at = 0; at < result->count; at += 2) {
        uint32_t width = MIN(result->count - at, 2);
        Kind kind = width == 2 ? KIND_U32 : KIND_U16;
        Scalar *operands[3];
        for (uint32_t i = 0; i < count; i++)
            operands[i] =
                c_bitcast(out, (Value){c_operand(out, inst, first + i).parts + at, width}, kind)
                    .parts[0];
        const char *call = arena_format(code->arena, "%s_%s_%s(%s)",
                                        out->options->halves == HALVES_PTX ? "ptx" : "native", name,
                                        width == 2 ? "halves" : "half",
                                        count == 3   ? "$0, $1, $2"
                                        : count == 2 ? "$0, $1"
                                                     : "$0");
        Value parts =
            c_bitcast(out, c_single(out, code_apply(code, kind, call, operands, count)), KIND_F16);
        for (uint32_t i = 0; i < width; i++)
            result->parts[at + i] = parts.parts[i];
    }
    return true;
}
