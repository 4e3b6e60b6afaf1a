// Bit casts, and the instructions that pack several numbers into a word.
#include "backend/host/interpreter/translate/translator.h"

// The same bits, in fields of another width, with the first field lowest.
static Value regroup(Translator *t, Value fields, uint32_t from_width, uint32_t to_width) {
    Value result = new_value(t, fields.count * from_width / to_width);
    for (uint32_t i = 0; i < result.count; i++)
        for (uint32_t at = 0; at < to_width; at += from_width) {
            uint32_t position = i * to_width + at;
            Register piece = fields.parts[position / from_width];
            if (position % from_width)
                piece = compute_with(t, OP_SHIFT_RIGHT, piece, position % from_width);
            piece = resize(t, piece, to_width == 64);
            if (to_width < MIN(from_width, 32))
                piece = compute_with(t, OP_AND, piece, (1U << to_width) - 1);
            if (at)
                piece =
                    compute(t, OP_OR, result.parts[i], compute_with(t, OP_SHIFT_LEFT, piece, at));
            result.parts[i] = piece;
        }
    return result;
}

Value translate_bitcast(Translator *t, Inst *from, Inst *type) {
    Value value = value_of(t, from), bits = new_value(t, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        bits.parts[i] = to_bits(t, type_scalar(from->type), value.parts[i]);
    Value result = regroup(t, bits, type_bits(from->type), type_bits(type));
    for (uint32_t i = 0; i < result.count; i++)
        result.parts[i] = from_bits(t, type_scalar(type), result.parts[i]);
    return result;
}

static Register with_real(Translator *t, Opcode code, Register a, double b) {
    return compute_with(t, code, a, real_bits(b, 32));
}

static Register pack_normalized(Translator *t, Register real, uint32_t width, bool is_signed) {
    real = with_real(t, OP_FLOAT_MIN, with_real(t, OP_FLOAT_MAX, real, is_signed ? -1 : 0), 1);
    real = with_real(t, OP_FLOAT_MULTIPLY, real, UINT32_MAX >> (32 - width + is_signed));
    Register whole = compute(t, OP_FLOAT_TO_I32, compute(t, OP_ROUND_EVEN, real, 0), 0);
    return is_signed ? compute_with(t, OP_AND, whole, UINT32_MAX >> (32 - width)) : whole;
}

static Register unpack_normalized(Translator *t, Register field, uint32_t width, bool is_signed) {
    if (is_signed)
        field = sign_extend(t, type_int(t->module, width, true), field);
    Register real = with_real(t, OP_FLOAT_DIVIDE, compute(t, OP_SIGNED_TO_F32, field, 0),
                              UINT32_MAX >> (32 - width + is_signed));
    return is_signed ? with_real(t, OP_FLOAT_MAX, real, -1) : real;
}

Value translate_packing(Translator *t, Inst *inst) {
    uint32_t op = literal(inst, 1);
    if (op == GLSLstd450PackDouble2x32 || op == GLSLstd450UnpackDouble2x32)
        return translate_bitcast(t, operand(inst, 2), inst->type);
    bool is_signed = op == GLSLstd450PackSnorm4x8 || op == GLSLstd450PackSnorm2x16 ||
                     op == GLSLstd450UnpackSnorm4x8 || op == GLSLstd450UnpackSnorm2x16;
    Value value = value_of(t, operand(inst, 2));
    if (op <= GLSLstd450PackHalf2x16) {
        uint32_t width = value.count == 2 ? 16 : 8;
        Value fields = new_value(t, value.count);
        for (uint32_t i = 0; i < fields.count; i++)
            fields.parts[i] =
                op == GLSLstd450PackHalf2x16
                    ? compute(t, OP_HALF_BITS, compute(t, OP_ROUND_TO_HALF, value.parts[i], 0), 0)
                    : pack_normalized(t, value.parts[i], width, is_signed);
        return regroup(t, fields, width, 32);
    }
    uint32_t width = type_components(inst->type) == 2 ? 16 : 8;
    Value fields = regroup(t, value, 32, width);
    for (uint32_t i = 0; i < fields.count; i++)
        fields.parts[i] = op == GLSLstd450UnpackHalf2x16
                              ? compute(t, OP_FROM_HALF_BITS, fields.parts[i], 0)
                              : unpack_normalized(t, fields.parts[i], width, is_signed);
    return fields;
}
