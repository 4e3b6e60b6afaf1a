// Types and constants.
#include "emit/wgsl/writer.h"

#include "base/real_text.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"

#include <inttypes.h>
#include <math.h>

static const char *member_name(Writer *out, const Inst *type, uint32_t member) {
    void **slot = map_slot(out->arena, &out->members, &type->id, sizeof type->id);
    const char **names = (const char **)*slot;
    if (!names) {
        names = NEW_ARRAY(out->arena, const char *, type->count);
        *slot = (void *)names;
        Map taken = {0};
        for (uint32_t i = 0; i < type->count; i++)
            names[i] =
                writer_name_in(out, &taken, type->member_names ? type->member_names[i] : NULL);
    }
    return names[member];
}

static const char *declare_struct(Writer *out, Inst *type) {
    Text members = text_new(out->arena);
    for (uint32_t i = 0; i < type->count; i++) {
        uint64_t size = writer_member_size(type, i);
        const char *attribute = size ? arena_format(out->arena, "@size(%" PRIu64 ") ", size) : "";
        const char *name = member_name(out, type, i);
        text_format(&members, "    %s%s: %s,\n", attribute, name,
                    writer_type(out, operand(type, i)));
    }
    const char *name = writer_name(out, type->name ? type->name : "Struct");
    text_format(&out->declarations, "struct %s {\n%s}\n", name,
                type->count ? members.data : "    unused: u32,\n");
    return name;
}

const char *writer_shaped(Writer *out, const char *scalar, const Inst *type) {
    uint32_t count = type_components(type);
    return count == 1 ? scalar : arena_format(out->arena, "vec%u<%s>", count, scalar);
}

static const char *spell_type(Writer *out, Inst *type) {
    switch (type->op) {
    case SpvOpTypeBool:
        return "bool";
    case SpvOpTypeInt:
        if (type_bits(type) < 32)
            writer_refuse(out->module, NULL, "integers of 8 or 16 bits");
        return arena_format(out->arena, "u%u", type_bits(type));
    case SpvOpTypeFloat:
        out->has_f16 |= type_bits(type) == 16;
        return arena_format(out->arena, "f%u", type_bits(type));
    case SpvOpTypeVector:
        return writer_shaped(out, writer_type(out, type_scalar(type)), type);
    case SpvOpTypeMatrix:
        return arena_format(out->arena, "mat%ux%u<%s>", type_child_count(type),
                            type_components(type_child(type, 0)),
                            writer_type(out, type_scalar(type)));
    case SpvOpTypeArray:
        return arena_format(out->arena, "array<%s, %u>", writer_type(out, type_child(type, 0)),
                            type_child_count(type));
    case SpvOpTypeRuntimeArray:
        return arena_format(out->arena, "array<%s>", writer_type(out, type_child(type, 0)));
    case SpvOpTypeStruct:
        return declare_struct(out, type);
    default:
        writer_refuse(out->module, NULL, arena_format(out->arena, "Op%s", op_info(type->op)->name));
    }
}

const char *writer_type(Writer *out, Inst *type) {
    if (!out->texts[type->id])
        out->texts[type->id] = spell_type(out, type);
    return out->texts[type->id];
}

const char *writer_selector(Writer *out, const Inst *type, uint32_t index) {
    if (type->op == SpvOpTypeStruct)
        return arena_format(out->arena, ".%s", member_name(out, type, index));
    return type->op == SpvOpTypeVector ? arena_format(out->arena, ".%c", "xyzw"[index % 4])
                                       : arena_format(out->arena, "[%u]", index);
}

const char *writer_zero(Writer *out) {
    if (!out->has_zero)
        text_format(&out->prologue, "    let zero = %s.x >> %uu;\n",
                    writer_builtin(out, "num_workgroups", "vec3<u32>"), WGSL_GROUP_BITS);
    out->has_zero = true;
    return "zero";
}

// WGSL has no `precise`. A compiler may fuse and regroup floats as it likes, which would cancel the
// math library's error terms, and it refuses a constant expression that overflows.
const char *writer_hide(Writer *out, const char *expression, Inst *type) {
    return writer_hide_by(out, expression, type, '^');
}

const char *writer_hide_by(Writer *out, const char *expression, Inst *type, char operation) {
    const char *name = writer_type(out, type), *zero = writer_zero(out);
    SpvOp kind = type_scalar(type)->op;
    if (kind == SpvOpTypeInt)
        return arena_format(out->arena, "(%s %c %s(%s(%s)))", expression, operation, name,
                            writer_type(out, type_scalar(type)), zero);
    if (kind == SpvOpTypeFloat && type_bits(type) >= 32) {
        const char *words = writer_shaped(out, type_bits(type) == 32 ? "u32" : "u64", type);
        if (type_bits(type) == 64)
            zero = arena_format(out->arena, "(u64(%s) * 0x100000001lu)", zero);
        if (type_components(type) > 1)
            zero = arena_format(out->arena, "%s(%s)", words, zero);
        return arena_format(out->arena, "bitcast<%s>(bitcast<%s>(%s) %c %s)", name, words,
                            expression, operation, zero);
    }
    return arena_format(out->arena, "select(%s, %s(%s(num_workgroups.x)), %s != 0u)", expression,
                        name, writer_type(out, type_scalar(type)), zero);
}

// WGSL has no literal for an infinity or a NaN, and may ignore a zero's sign or flush a denormal.
static bool is_plain_real(uint64_t bits, uint32_t width) {
    double value = to_real(bits, width);
    return !bits || (isfinite(value) && value != 0 && (width != 32 || fabs(value) >= 0x1p-126));
}

bool writer_is_literal(const Inst *constant) {
    uint64_t bits = 0;
    if (constant_value(constant, &bits))
        return constant->type->op != SpvOpTypeFloat ||
               is_plain_real(bits, type_bits(constant->type));
    for (uint32_t i = 0; constant->op == SpvOpConstantComposite && i < constant->count; i++)
        if (!writer_is_literal(operand(constant, i)))
            return false;
    return true;
}

static const char *spell_real(Writer *out, Inst *type, uint64_t bits) {
    uint32_t width = type_bits(type);
    double value = to_real(bits, width);
    if (!is_plain_real(bits, width)) {
        const char *single =
            arena_format(out->arena, "bitcast<f32>(0x%" PRIx64 "u ^ %s)",
                         width == 32 ? bits : real_bits(value, 32), writer_zero(out));
        return width == 32 ? single
                           : arena_format(out->arena, "%s(%s)", writer_type(out, type), single);
    }
    // A compiler may read any literal as a double first, so the digits are those of a double.
    const char *digits = exact_real_text(out->arena, value, 64);
    const char *suffix = width == 16 ? "h" : width == 32 ? "f" : "lf";
    return arena_format(out->arena, value < 0 ? "(%s%s)" : "%s%s", digits, suffix);
}

static const char *spell_constant(Writer *out, Inst *constant) {
    Inst *type = constant->type;
    const char *type_name = writer_type(out, type);
    uint64_t bits = 0;
    if (!constant_value(constant, &bits)) {
        Text text = text_new(out->arena);
        for (uint32_t i = 0; i < constant->count; i++)
            text_format(&text, "%s%s", i ? ", " : "", writer_value(out, operand(constant, i)));
        return arena_format(out->arena, "%s(%s)", type_name, text.data);
    }
    if (type->op == SpvOpTypeBool)
        return bits ? "true" : "false";
    if (type->op == SpvOpTypeFloat)
        return spell_real(out, type, bits);
    bool wide = type_bits(type) == 64;
    return arena_format(out->arena, bits > UINT16_MAX ? "0x%" PRIx64 "%s" : "%" PRIu64 "%s",
                        wide ? bits : (uint32_t)bits, wide ? "lu" : "u");
}

const char *writer_value(Writer *out, Inst *value) {
    if (!out->texts[value->id])
        out->texts[value->id] = spell_constant(out, value);
    return out->texts[value->id];
}
