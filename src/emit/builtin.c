// The ids and counts that a thread can ask for.
#include "emit/emitter.h"
#include "spirv/opcodes.h"

enum { WARP_SIZE = 32 };

uint32_t c_workgroup_threads(const Emitter *out) {
    const uint32_t *size = out->lowered->physical_size;
    return size[0] * size[1] * size[2];
}

static Scalar *number(Emitter *out, uint32_t value) {
    return code_constant(out->code, KIND_U32, value);
}

static Scalar *query(Emitter *out, const char *cuda, const char *opencl, uint32_t axis) {
    Code *code = out->code;
    return code_term(code, KIND_U32, false,
                     code->dialect == DIALECT_CUDA
                         ? arena_format(code->arena, "%s.%c", cuda, "xyz"[axis])
                         : arena_format(code->arena, "(u32)%s(%u)", opencl, axis));
}

static Scalar *multiply_add(Emitter *out, Scalar *a, uint32_t factor, Scalar *b) {
    if (a->constant && !a->bits)
        return b;
    return APPLY(out->code, KIND_U32, "$0 * $1 + $2", a, number(out, factor), b);
}

// Along x, or through the whole workgroup if that is flat.
static Scalar *position(Emitter *out) {
    Code *code = out->code;
    Scalar *item = out->in_turn ? code_term(code, KIND_U32, false, "turn")
                                : query(out, "threadIdx", "get_local_id", 0);
    if (code->lanes == 1)
        return item;
    const char *numbers =
        code_expand(code, "lane_numbers_$T()", c_stored_type(KIND_U32, code->lanes));
    return multiply_add(out, item, code->lanes, code_term(code, KIND_U32, true, numbers));
}

static Scalar *local_id(Emitter *out, uint32_t axis) {
    const uint32_t *size = out->lowered->physical_size;
    if (size[axis] == 1)
        return number(out, 0);
    if (out->flat)
        return APPLY(out->code, KIND_U32, "$0 / $1 % $2", position(out),
                     number(out, (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1)),
                     number(out, size[axis]));
    return axis ? query(out, "threadIdx", "get_local_id", axis) : position(out);
}

Scalar *c_local_index(Emitter *out) {
    const uint32_t *size = out->lowered->physical_size;
    if (out->flat)
        return position(out);
    Scalar *row = multiply_add(out, local_id(out, 2), size[1], local_id(out, 1));
    return multiply_add(out, row, size[0], local_id(out, 0));
}

static Scalar *subgroup_mask(Emitter *out, SpvBuiltIn builtin, Scalar *lane, uint32_t size) {
    static const char *const patterns[] = {"1u << $0", "~0u << $0", "~1u << $0", "~(~1u << $0)",
                                           "~(~0u << $0)"};
    Scalar *mask = APPLY(out->code, KIND_U32, patterns[builtin - SpvBuiltInSubgroupEqMask], lane);
    return size == 1 ? APPLY(out->code, KIND_U32, "$0 & 1", mask) : mask;
}

static Scalar *component(Emitter *out, SpvBuiltIn builtin, uint32_t axis) {
    Code *code = out->code;
    uint32_t size = code->dialect == DIALECT_CUDA ? WARP_SIZE : 1;
    Scalar *lane = size > 1 ? code_term(code, KIND_U32, false, "subgroup_lane()") : number(out, 0);
    switch (builtin) {
    case SpvBuiltInLocalInvocationId:
        return local_id(out, axis);
    case SpvBuiltInLocalInvocationIndex:
        return c_local_index(out);
    case SpvBuiltInWorkgroupId:
        return query(out, "blockIdx", "get_group_id", axis);
    case SpvBuiltInNumWorkgroups:
        return query(out, "gridDim", "get_num_groups", axis);
    case SpvBuiltInGlobalInvocationId:
        return multiply_add(out, component(out, SpvBuiltInWorkgroupId, axis),
                            out->lowered->physical_size[axis], local_id(out, axis));
    case SpvBuiltInSubgroupSize:
        return number(out, size);
    case SpvBuiltInNumSubgroups:
        return number(out, divide_up(c_workgroup_threads(out), size));
    case SpvBuiltInSubgroupId:
        return APPLY(code, KIND_U32, "$0 / $1", c_local_index(out), number(out, size));
    case SpvBuiltInSubgroupLocalInvocationId:
        return lane;
    default:
        if (builtin_family(builtin) != BUILTIN_SUBGROUP_MASK)
            c_unsupported(out, "built-in", builtin);
        return axis ? number(out, 0) : subgroup_mask(out, builtin, lane, size);
    }
}

Value c_builtin(Emitter *out, const Inst *pointer) {
    const Inst *variable = is_access_chain(pointer) ? operand(pointer, 0) : pointer;
    const Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
    if (!builtin)
        c_unsupported(out, "storage class", SpvStorageClassInput);
    Value value = c_value_new(out, type_components(type_child(variable->type, 0)));
    for (uint32_t i = 0; i < value.count; i++)
        value.parts[i] = component(out, builtin->value, i);
    if (variable == pointer || pointer->count == 1)
        return value;
    return c_single(out, c_pick(out, value, c_scalar(out, operand(pointer, 1))));
}
