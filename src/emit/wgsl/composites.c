// The instructions that only move bits about.
#include "emit/wgsl/writer.h"

#include <string.h>

// The selectors for an instruction's literals from `first` on.
static const char *path_of(Writer *out, const Inst *type, const Inst *inst, uint32_t first) {
    Text path = text_new(out->arena);
    for (uint32_t i = first; i < inst->count; i++) {
        text_add(&path, writer_selector(out, type, literal(inst, i)));
        type = type_child(type, literal(inst, i));
    }
    return path.data;
}

static const char *shuffled_component(Writer *out, const Inst *inst, uint32_t index) {
    uint32_t first_count = type_components(operand(inst, 0)->type);
    index = index == UINT32_MAX ? 0 : index; // any will do
    Inst *vector = operand(inst, index >= first_count);
    return arena_format(
        out->arena, "%s%s", writer_value(out, vector),
        writer_selector(out, vector->type, index < first_count ? index : index - first_count));
}

static const char *construct(Writer *out, const Inst *inst) {
    bool shuffles = inst->op == SpvOpVectorShuffle;
    Text parts = text_new(out->arena);
    for (uint32_t i = shuffles ? 2 : 0; i < inst->count; i++)
        text_format(&parts, "%s%s", parts.size ? ", " : "",
                    shuffles ? shuffled_component(out, inst, literal(inst, i))
                             : writer_value(out, operand(inst, i)));
    return arena_format(out->arena, "%s(%s)", writer_type(out, inst->type), parts.data);
}

static const char *insert(Writer *out, const Inst *inst) {
    const char *copy = writer_name(out, inst->name);
    writer_line(out, "var %s = %s;", copy, writer_value(out, operand(inst, 1)));
    writer_line(out, "%s%s = %s;", copy, path_of(out, inst->type, inst, 2),
                writer_value(out, operand(inst, 0)));
    return copy;
}

static const char *moved(Writer *out, const Inst *inst) {
    switch (inst->op) {
    case SpvOpCompositeExtract:
        return arena_format(out->arena, "%s%s", writer_value(out, operand(inst, 0)),
                            path_of(out, operand(inst, 0)->type, inst, 1));
    case SpvOpCompositeInsert:
        return insert(out, inst);
    case SpvOpSelect:
        return writer_expand(out, "select($2, $1, $0)", inst->type,
                             (Inst *[]){operand(inst, 0), operand(inst, 1), operand(inst, 2)});
    case SpvOpCopyObject:
        return writer_value(out, operand(inst, 0));
    default:
        return construct(out, inst);
    }
}

void writer_add_move(Writer *out, const Inst *inst) {
    writer_define(out, inst, moved(out, inst));
}

static const char *component(Writer *out, const char *value, const Inst *type, uint32_t index) {
    return type_components(type) == 1
               ? value
               : arena_format(out->arena, "%s%s", value, writer_selector(out, type, index));
}

// One of the 32-bit words that a scalar or vector is made of.
static const char *word_of(Writer *out, const char *value, Inst *type, uint32_t word) {
    if (type_bits(type) == 16)
        return arena_format(out->arena, "pack2x16float(vec2<f32>(%s.%s))", value,
                            word ? "zw" : "xy");
    if (type_bits(type) == 32)
        return arena_format(out->arena, "bitcast<u32>(%s)", component(out, value, type, word));
    return arena_format(out->arena, "u32(bitcast<u64>(%s) >> %uu)",
                        component(out, value, type, word / 2), word % 2 * 32);
}

// wgpu's bitcast keeps the width of a component, so other casts go by way of words.
const char *writer_bitcast(Writer *out, const char *value, Inst *from, Inst *to) {
    const char *name = writer_type(out, to), *scalar = writer_type(out, type_scalar(to));
    if (!strcmp(name, writer_type(out, from)))
        return value;
    uint32_t bits = type_bits(to);
    if (bits == type_bits(from))
        return arena_format(out->arena, "bitcast<%s>(%s)", name, value);
    Text parts = text_new(out->arena);
    for (uint32_t word = 0; word < bits * type_components(to) / 32; word += bits == 64 ? 2 : 1) {
        const char *low = word_of(out, value, from, word);
        text_add(&parts, word ? ", " : "");
        if (bits == 16)
            text_format(&parts, "vec2<f16>(unpack2x16float(%s))", low);
        else if (bits == 32)
            text_format(&parts, "bitcast<%s>(%s)", scalar, low);
        else
            text_format(&parts, "bitcast<%s>(u64(%s) | (u64(%s) << 32u))", scalar, low,
                        word_of(out, value, from, word + 1));
    }
    return arena_format(out->arena, "%s(%s)", name, parts.data);
}
