// Variables, and loads, stores, atomics and barriers.
#include "emit/wgsl/writer.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"
#include "spirv/type_layout.h"

#include <string.h>

// A block that only wraps an array or a value is declared as that, as one would write it by hand.
static bool is_unwrapped(const Inst *variable) {
    const Inst *type = type_child(variable->type, 0);
    return find_decoration(variable, NO_MEMBER, SpvDecorationBinding) && type->count == 1 &&
           (!type->member_names || operand(type, 0)->op == SpvOpTypeRuntimeArray);
}

static Inst *declared_type(const Inst *variable) {
    Inst *type = type_child(variable->type, 0);
    return is_unwrapped(variable) ? type_child(type, 0) : type;
}

// Of a variable of atomics, which is an array of words.
static const char *word_type(const Inst *variable) {
    return literal(type_child(declared_type(variable), 0), 1) ? "i32" : "u32";
}

static const char *variable_type(Writer *out, const Inst *variable) {
    Inst *type = declared_type(variable);
    if (!writer_is_atomic(variable))
        return writer_type(out, type);
    uint32_t count = type_child_count(type);
    return arena_format(out->arena, "array<atomic<%s>%s>", word_type(variable),
                        count ? arena_format(out->arena, ", %u", count) : "");
}

static const char *local_id(Writer *out) {
    if (!out->is_flat)
        return writer_builtin(out, "local_invocation_id", "vec3<u32>");
    const uint32_t *size = out->lowered->physical_size;
    return arena_format(out->arena, "(vec3(%s) / vec3(1u, %uu, %uu) %% vec3(%uu, %uu, %uu))",
                        writer_builtin(out, "local_invocation_index", "u32"), size[0],
                        size[0] * size[1], size[0], size[1], size[2]);
}

static const char *builtin_value(Writer *out, const Inst *variable) {
    SpvBuiltIn builtin = decorated_value(variable, NO_MEMBER, SpvDecorationBuiltIn);
    const uint32_t *size = out->lowered->physical_size;
    switch (builtin) {
    case SpvBuiltInNumWorkgroups:
        return writer_builtin(out, "num_workgroups", "vec3<u32>");
    case SpvBuiltInWorkgroupId:
        return writer_builtin(out, "workgroup_id", "vec3<u32>");
    case SpvBuiltInLocalInvocationId:
        return local_id(out);
    case SpvBuiltInGlobalInvocationId:
        return arena_format(out->arena, "(%s * vec3(%uu, %uu, %uu) + %s)",
                            writer_builtin(out, "workgroup_id", "vec3<u32>"), size[0], size[1],
                            size[2], local_id(out));
    case SpvBuiltInLocalInvocationIndex:
        return writer_builtin(out, "local_invocation_index", "u32");
    default:
        return writer_subgroup_builtin(out, builtin);
    }
}

static const char *introducer(Writer *out, const Inst *variable) {
    static const char *const spaces[] = {[SLOT_READ_ONLY] = "storage",
                                         [SLOT_WRITABLE] = "storage, read_write",
                                         [SLOT_UNIFORM] = "uniform"};
    const Decoration *slot = find_decoration(variable, NO_MEMBER, SpvDecorationBinding);
    if (slot)
        return arena_format(out->arena, "@group(0) @binding(%u) var<%s>", slot->value,
                            spaces[written_slot_kind(out->lowered, out->options, slot->value)]);
    return pointer_storage(variable) == SpvStorageClassWorkgroup ? "var<workgroup>"
           : pointer_storage(variable) == SpvStorageClassPrivate ? "var<private>"
                                                                 : "var<immediate>";
}

void writer_declare_variable(Writer *out, Inst *variable) {
    if (pointer_storage(variable) == SpvStorageClassInput) {
        out->texts[variable->id] = builtin_value(out, variable);
        return;
    }
    const char *name = out->texts[variable->id] = writer_name(out, variable->name);
    const char *type = variable_type(out, variable);
    Inst *initial = variable->count > 1 ? operand(variable, 1) : NULL;
    if (pointer_storage(variable) == SpvStorageClassFunction) {
        text_format(&out->prologue, "    var %s: %s;\n", name, type);
    } else if (initial && writer_is_literal(initial)) {
        const char *value = writer_value(out, initial);
        text_format(&out->declarations, "var<private> %s = %s;\n", name, value);
        return;
    } else {
        text_format(&out->declarations, "%s %s: %s;\n", introducer(out, variable), name, type);
    }
    if (initial)
        writer_line(out, "%s = %s;", name, writer_value(out, initial));
}

static const char *reference(Writer *out, const Inst *access) {
    const Inst *variable = access_variable(access);
    Text text = text_new(out->arena);
    text_add(&text, out->texts[variable->id]);
    for (uint32_t i = is_unwrapped(variable); i < access_depth(access); i++) {
        Inst *index = access_index(access, i);
        const Inst *container = access_container(access, i);
        uint64_t known = 0;
        if (constant_value(index, &known) && known < type_child_count(container))
            text_add(&text, writer_selector(out, container, (uint32_t)known));
        else if (constant_value(index, &known) && container->op != SpvOpTypeRuntimeArray)
            text_format(&text, "[%s]", writer_hide(out, writer_value(out, index), index->type));
        else
            text_format(&text, "[%s]", writer_value(out, index));
    }
    return text.data;
}

typedef struct Atomic {
    SpvOp op;
    const char *function;
    const char *only_for; // the type of word on which that function is right; NULL for either
    const char *update;   // else the new word from the `old` one, for a loop
} Atomic;

#define ON_FLOATS(expression) "bitcast<u32>(" expression "(bitcast<f32>(old), bitcast<f32>($0)))"

static const Atomic atomics[] = {
    {SpvOpAtomicExchange, "atomicExchange"},
    {SpvOpAtomicIIncrement, "atomicAdd"},
    {SpvOpAtomicIDecrement, "atomicSub"},
    {SpvOpAtomicIAdd, "atomicAdd"},
    {SpvOpAtomicISub, "atomicSub"},
    {SpvOpAtomicAnd, "atomicAnd"},
    {SpvOpAtomicOr, "atomicOr"},
    {SpvOpAtomicXor, "atomicXor"},
    {SpvOpAtomicSMin, "atomicMin", "i32"},
    {SpvOpAtomicSMax, "atomicMax", "i32"},
    {SpvOpAtomicUMin, "atomicMin", "u32", "min(old, $0)"},
    {SpvOpAtomicUMax, "atomicMax", "u32", "max(old, $0)"},
    {SpvOpAtomicFAddEXT, NULL, "", "bitcast<u32>(bitcast<f32>(old) + bitcast<f32>($0))"},
    {SpvOpAtomicFMinEXT, NULL, "", ON_FLOATS("min")},
    {SpvOpAtomicFMaxEXT, NULL, "", ON_FLOATS("max")},
};

// WGSL's exchange may fail for no reason. The loop tests at its top, as llvmpipe.c wants. With no
// `expected` word it goes on until it has replaced the one that it last saw.
static const char *exchange_in_loop(Writer *out, const Inst *inst, const char *expected,
                                    const char *replacement) {
    const char *cell = reference(out, inst), *word = word_type(access_variable(inst));
    const char *seen = writer_name(out, "seen");
    if (expected)
        writer_line(out, "var %s = %s;", seen, expected);
    else
        writer_line(out, "var %s = u32(atomicLoad(&%s));", seen, cell);
    writer_open(out, "for (var done = false; !done;)");
    writer_line(out, "let old = %s;", seen);
    writer_line(out, "let result = atomicCompareExchangeWeak(&%s, %s(old), %s(%s));", cell, word,
                word, replacement);
    writer_line(out, "%s = u32(result.old_value);", seen);
    writer_line(out, "done = result.exchanged%s;",
                expected ? arena_format(out->arena, " | (%s != old)", seen) : "");
    writer_close(out);
    return seen;
}

static const char *update_atomically(Writer *out, const Inst *inst) {
    if (inst->op == SpvOpAtomicCompareExchange || inst->op == SpvOpAtomicCompareExchangeWeak)
        return exchange_in_loop(out, inst, writer_value(out, operand(inst, 5)),
                                writer_value(out, operand(inst, 4)));
    const Atomic *atomic = atomics;
    while (atomic->op != inst->op)
        atomic++;
    const char *word = word_type(access_variable(inst));
    if (atomic->only_for && strcmp(atomic->only_for, word) != 0)
        return exchange_in_loop(
            out, inst, NULL,
            writer_expand(out, atomic->update, inst->type, (Inst *[]){operand(inst, 3)}));
    return arena_format(out->arena, "u32(%s(&%s, %s(%s)))", atomic->function, reference(out, inst),
                        word, inst->count > 3 ? writer_value(out, operand(inst, 3)) : "1");
}

// Only this function tells WGSL that all threads get the same value, so that a later barrier may
// depend on it. It is itself a barrier, which does no harm just after another.
static bool is_uniform_load(const Writer *out, const Inst *load) {
    if (out->options->for_wgpu || !is_access_to(load, SpvStorageClassWorkgroup))
        return false;
    for (uint32_t i = 0; i < access_depth(load); i++)
        if (access_index(load, i)->op != SpvOpConstant)
            return false;
    const Inst *before = load->previous, *after = load->next;
    while (before && inst_effect(before) != EFFECT_WRITES)
        before = before->previous;
    while (after && inst_effect(after) != EFFECT_WRITES)
        after = after->next;
    return before && after && is_workgroup_barrier(before) && is_workgroup_barrier(after);
}

static const char *load(Writer *out, const Inst *inst) {
    const char *cell = reference(out, inst);
    bool uniform = is_uniform_load(out, inst);
    if (writer_is_atomic(access_variable(inst)))
        return arena_format(out->arena, "u32(%s(&%s))",
                            uniform ? "workgroupUniformLoad" : "atomicLoad", cell);
    return uniform ? arena_format(out->arena, "workgroupUniformLoad(&%s)", cell) : cell;
}

void writer_add_access(Writer *out, const Inst *inst) {
    const Inst *variable = access_variable(inst);
    if (inst->op == SpvOpLoad || inst->op == SpvOpAtomicLoad) {
        writer_define(out, inst, load(out, inst));
    } else if (inst->type) {
        writer_define(out, inst, update_atomically(out, inst));
    } else {
        const char *value = writer_value(out, operand(inst, inst->op == SpvOpStore ? 1 : 3));
        if (writer_is_atomic(variable))
            writer_line(out, "atomicStore(&%s, %s(%s));", reference(out, inst), word_type(variable),
                        value);
        else
            writer_line(out, "%s = %s;", reference(out, inst), value);
    }
}

// WGSL has no fence of its own, so the barriers do the work of the kernel's fences.
void writer_add_barrier(Writer *out, const Inst *inst) {
    if (!is_workgroup_barrier(inst)) {
        if (!out->options->for_wgpu)
            writer_refuse(out->module, inst, "a barrier for a subgroup");
        writer_line(out, "subgroupBarrier();");
        return;
    }
    uint64_t semantics = 0;
    constant_value(operand(inst, 2), &semantics);
    if (out->fences_buffers || semantics & SpvMemorySemanticsUniformMemoryMask)
        writer_line(out, "storageBarrier();");
    writer_line(out, "workgroupBarrier();");
}
