// The ids and counts that a thread can ask for.
#include "emit/emitter.h"
#include "spirv/opcodes.h"

uint32_t c_workgroup_threads(const Emitter *out) {
    const uint32_t *size = out->lowered->physical_size;
    return size[0] * size[1] * size[2];
}

static Scalar *number(Emitter *out, uint32_t value) {
    return code_constant(out->code, KIND_U32, value);
}

static Scalar *query(Emitter *out, const char *format, uint32_t axis) {
    Code *code = out->code;
    const char *axes = code->syntax->lettered_axes ? "xyz" : "012";
    return code_term(code, KIND_U32, false, arena_format(code->arena, format, axes[axis]));
}

static Scalar *add(Emitter *out, Scalar *a, Scalar *b) {
    if (a->constant && !a->bits)
        return b;
    return c_operation(out, SpvOpIAdd, KIND_U32, SCALARS(a, b));
}

static Scalar *multiply_add(Emitter *out, Scalar *a, uint32_t factor, Scalar *b) {
    return add(
        out, a->constant ? number(out, a->bits * factor) : c_integer(out, SpvOpIMul, a, factor), b);
}

// The turn's number over `before`, and then modulo `count` unless that is 0.
static Scalar *turn_digit(Emitter *out, uint32_t before, uint32_t count) {
    Scalar *digit =
        c_integer(out, SpvOpUDiv, code_term(out->code, KIND_U32, false, "turn"), before);
    return count ? c_integer(out, SpvOpUMod, digit, count) : digit;
}

// Of the first of the threads that run in step, `apart` of which lie along the axis.
static Scalar *first_thread(Emitter *out, uint32_t axis, uint32_t apart, uint32_t extent) {
    Code *code = out->code;
    if (!out->turns.threads[0])
        return multiply_add(out, query(out, code->syntax->local_id, axis), apart, number(out, 0));
    uint32_t before = 1;
    for (uint32_t lower = 0; lower < axis; lower++)
        before *= c_turns_along(out, lower);
    Scalar *origin = number(out, 0);
    if (out->turns.threads[axis] < extent) {
        origin = query(out, "%c", axis);
        while (!(out->turns.threads[axis] >> origin->zeros & 1))
            origin->zeros++;
    }
    return multiply_add(out, turn_digit(out, before, c_turns_along(out, axis)), apart, origin);
}

// Along an axis, or through the whole workgroup if that is flat.
static Scalar *position(Emitter *out, uint32_t axis) {
    Code *code = out->code;
    uint32_t extent = out->flat ? c_workgroup_threads(out) : out->lowered->physical_size[axis];
    uint32_t apart = axis == 0 ? code_span(code) : axis == 1 ? code->rows : 1;
    Scalar *first = first_thread(out, axis, apart, extent);
    if (apart == 1)
        return first;
    return axis ? add(out, first, code_term(code, KIND_U32, false, ROW "u"))
                : c_affine(out, first, number(out, 1));
}

static Scalar *local_id(Emitter *out, uint32_t axis) {
    const uint32_t *size = out->lowered->physical_size;
    if (size[axis] == 1)
        return number(out, 0);
    if (!out->flat || size[axis] == c_workgroup_threads(out))
        return position(out, out->flat ? 0 : axis);
    uint32_t before = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    return c_integer(out, SpvOpUMod, c_integer(out, SpvOpUDiv, position(out, 0), before),
                     size[axis]);
}

Scalar *c_local_index(Emitter *out) {
    const uint32_t *size = out->lowered->physical_size;
    if (out->flat)
        return position(out, 0);
    Scalar *row = multiply_add(out, local_id(out, 2), size[1], local_id(out, 1));
    return multiply_add(out, row, size[0], local_id(out, 0));
}

Scalar *c_subgroup_lane(Emitter *out) {
    if (out->options->dialect == DIALECT_CUDA)
        return code_term(out->code, KIND_U32, false, "subgroup_lane()");
    if (out->structure.has_subgroups)
        return c_affine(out, number(out, 0), number(out, 1));
    return c_integer(out, SpvOpUMod, c_local_index(out), out->code->syntax->subgroup_size);
}

static Scalar *group_id(Emitter *out, uint32_t axis) {
    Scalar *group = query(out, out->code->syntax->group_id, axis);
    group->placed = true;
    if (axis || out->turns.most_groups == 1)
        return group;
    return add(out, group, turn_digit(out, c_turn_count(out), 0));
}

Scalar *c_within_subgroup(Emitter *out, Scalar *bits) {
    uint32_t size = out->code->syntax->subgroup_size;
    return size < 32 ? APPLY(out->code, KIND_U32, "$0 & $1", bits, number(out, (1U << size) - 1))
                     : bits;
}

static Scalar *subgroup_mask(Emitter *out, SpvBuiltIn builtin, Scalar *lane) {
    static const char *const patterns[] = {"$1 << $0", "(0 - $1) << $0", "~$1 << $0",
                                           "~(~$1 << $0)", "~((0 - $1) << $0)"};
    Scalar *mask = APPLY(out->code, KIND_U32, patterns[builtin - SpvBuiltInSubgroupEqMask], lane,
                         number(out, 1));
    return c_within_subgroup(out, mask);
}

static Scalar *component(Emitter *out, SpvBuiltIn builtin, uint32_t axis) {
    Code *code = out->code;
    uint32_t size = code->syntax->subgroup_size;
    switch (builtin) {
    case SpvBuiltInLocalInvocationId:
        return local_id(out, axis);
    case SpvBuiltInLocalInvocationIndex:
        return c_local_index(out);
    case SpvBuiltInWorkgroupId:
        return group_id(out, axis);
    case SpvBuiltInNumWorkgroups:
        return query(out, code->syntax->group_count, axis);
    case SpvBuiltInGlobalInvocationId:
        return multiply_add(out, component(out, SpvBuiltInWorkgroupId, axis),
                            out->lowered->physical_size[axis], local_id(out, axis));
    case SpvBuiltInSubgroupSize:
        return number(out, size);
    case SpvBuiltInNumSubgroups:
        return number(out, divide_up(c_workgroup_threads(out), size));
    case SpvBuiltInSubgroupId:
        return c_integer(out, SpvOpUDiv, c_local_index(out), size);
    case SpvBuiltInSubgroupLocalInvocationId:
        return c_subgroup_lane(out);
    default:
        if (builtin_family(builtin) != BUILTIN_SUBGROUP_MASK)
            c_unsupported(out, "built-in", builtin);
        return axis ? number(out, 0) : subgroup_mask(out, builtin, c_subgroup_lane(out));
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
