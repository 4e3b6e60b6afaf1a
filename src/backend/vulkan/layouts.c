// Vulkan 1.1 allows only some layouts of a block, and a driver need not notice another: it may
// just drop the low bits of an address.
#include "backend/vulkan/internal.h"

#include "spirv/type_layout.h"

typedef struct Rules {
    uint32_t least_alignment; // of an array, matrix or struct
    bool broken;
} Rules;

typedef struct Extent {
    uint64_t size, alignment;
} Extent;

static Extent measure_vector(Inst *type, uint32_t count) {
    uint64_t scalar = MAX(type_bits(type) / 8, 1);
    return (Extent){scalar * count, scalar * (count == 3 ? 4 : count)};
}

static Extent measure_run(Rules *rules, Extent part, uint64_t count, uint64_t stride) {
    uint64_t alignment = MAX(part.alignment, rules->least_alignment);
    rules->broken |= stride % alignment != 0;
    return (Extent){count * stride, alignment};
}

// A vector need only be aligned as its scalar is, unless it crosses 16 bytes.
static bool may_start_at(Inst *type, Extent extent, uint64_t offset) {
    if (type->op == SpvOpTypeVector)
        return offset % 16 == 0 || offset % 16 + extent.size <= 16;
    return offset % extent.alignment == 0;
}

// `type` is, or is an element of, that member of `parent`.
static Extent measure(Rules *rules, Inst *type, const Inst *parent, uint32_t member);

static Extent measure_struct(Rules *rules, const Inst *type) {
    Extent whole = {0, rules->least_alignment};
    uint64_t previous = 0, end = 0;
    for (uint32_t i = 0; i < type->count; i++) {
        Extent part = measure(rules, operand(type, i), type, i);
        uint64_t offset = decorated_value(type, i, SpvDecorationOffset);
        bool in_padding = offset >= previous && offset < end;
        rules->broken |= in_padding || !may_start_at(operand(type, i), part, offset);
        previous = offset;
        end = offset + part.size;
        whole = (Extent){MAX(whole.size, end), MAX(whole.alignment, part.alignment)};
    }
    whole.size = round_up(whole.size, whole.alignment);
    return whole;
}

static Extent measure(Rules *rules, Inst *type, const Inst *parent, uint32_t member) {
    switch (type->op) {
    case SpvOpTypeStruct:
        return measure_struct(rules, type);
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        return measure_run(rules, measure(rules, type_child(type, 0), parent, member),
                           type_child_count(type),
                           decorated_value(type, NO_MEMBER, SpvDecorationArrayStride));
    case SpvOpTypeMatrix: {
        uint32_t columns = type_child_count(type), rows = type_child_count(type_child(type, 0));
        bool by_rows = find_decoration(parent, member, SpvDecorationRowMajor);
        return measure_run(rules, measure_vector(type, by_rows ? columns : rows),
                           by_rows ? rows : columns,
                           decorated_value(parent, member, SpvDecorationMatrixStride));
    }
    default:
        return measure_vector(type, type_components(type));
    }
}

bool vulkan_block_is_aligned(const Inst *variable, uint32_t least_alignment) {
    Rules rules = {least_alignment};
    measure_struct(&rules, type_child(variable->type, 0));
    return !rules.broken;
}
