// Zeroes the workgroup variables that have an initial value, as all of WGSL's do. Few drivers can
// do that themselves. Each thread stores its share, and a barrier follows.
//
//   var<workgroup> tile: array<f32, 128>;        tile[local_index] = 0;
//   @workgroup_size(64) ...                 =>   tile[local_index + 64] = 0;
//                                                workgroupBarrier(); ...
//
// filling.c finds the many kernels that need less. Some fill the memory before they read it, and
// need nothing. In others a guard may skip a thread's store, and that thread zeroes the same place
// first, which takes no barrier:
//
//   if i < n { tile[local_index] = a[i]; }  =>   tile[local_index] = 0;  if i < n { ... }
#include "spirv/opcodes.h"
#include "spirv/passes/filling.h"

enum { MAX_UNROLLED = 4 };

// One step from a variable toward a part of it: a member, or every element of an array.
typedef struct Step {
    const struct Step *outer;
    uint32_t member, elements;
} Step;

typedef struct Zeroer {
    Builder builder;
    Inst *variable;
    Inst *thread;
    uint32_t threads;
} Zeroer;

// `number` counts through all the arrays on the way.
static void add_indices(Zeroer *zeroer, InstList *indices, const Step *step, Inst *number) {
    Builder *builder = &zeroer->builder;
    if (!step)
        return;
    Inst *index = constant_u32(builder->module, step->member);
    if (step->elements) {
        index = step->outer ? build_with(builder, SpvOpUMod, number, step->elements) : number;
        number = build_with(builder, SpvOpUDiv, number, step->elements);
    }
    add_indices(zeroer, indices, step->outer, number);
    PUSH(builder->module->arena, *indices, index);
}

static void store_zero(Zeroer *zeroer, const Step *step, Inst *number) {
    Builder *builder = &zeroer->builder;
    InstList indices = {0};
    add_indices(zeroer, &indices, step, number);
    Inst *pointer = zeroer->variable;
    if (indices.count) {
        pointer = build_access(builder, pointer, indices.items, indices.count);
        pointer->op = SpvOpInBoundsAccessChain;
    }
    build_store(builder, pointer, constant_null(builder->module, type_child(pointer->type, 0)));
}

static void zero_parts(Zeroer *zeroer, const Inst *type, const Step *step, uint32_t count) {
    Builder *builder = &zeroer->builder;
    if (type->op == SpvOpTypeArray) {
        uint32_t elements = type_child_count(type);
        zero_parts(zeroer, operand(type, 0), &(Step){step, 0, elements}, count * elements);
    } else if (type->op == SpvOpTypeStruct) {
        for (uint32_t i = 0; i < type->count; i++)
            zero_parts(zeroer, operand(type, i), &(Step){step, i}, count);
    } else if (count > MAX_UNROLLED * zeroer->threads) {
        Counter counter =
            build_count(builder, zeroer->thread, constant_u32(builder->module, count));
        store_zero(zeroer, step, counter.value);
        build_end_count(builder, counter, zeroer->threads);
    } else {
        for (uint32_t first = 0; first < count; first += zeroer->threads) {
            Inst *number = build_with(builder, SpvOpIAdd, zeroer->thread, first);
            Conditional inside = build_if(
                builder, first + zeroer->threads <= count
                             ? constant_bits(builder->module, type_bool(builder->module), true)
                             : build_with(builder, SpvOpULessThan, number, count));
            store_zero(zeroer, step, number);
            build_end_if(builder, inside, NULL);
        }
    }
}

// A copy of a value that is made of constants and local ids.
static Inst *recompute(Lowering *lowering, Builder *builder, Inst *value) {
    if (value->op == OP_THREAD_ID)
        return move_to_top(lowering, value);
    if (inst_effect(value) != EFFECT_NONE)
        return value;
    Inst *copy = inst_clone(builder->module, value);
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i) && operand(value, i) != builder->module->glsl_std)
            inst_set_operand(copy, i, recompute(lowering, builder, operand(value, i)));
    move_to(builder, copy);
    return copy;
}

static void zero_own_places(Lowering *lowering, Inst *variable) {
    Module *module = lowering->module;
    InstList stores = stores_to(module, variable);
    for (uint32_t i = 0; i < stores.count; i++) {
        const Inst *store = stores.items[i];
        Builder builder = builder_at_top(module, lowering->function);
        Inst *zero = constant_null(module, type_child(operand(store, 0)->type, 0));
        Inst *zeroing = builder.before = build_store(&builder, variable, zero);
        Inst *pointer = recompute(lowering, &builder, operand(store, 0));
        if (is_access_chain(pointer))
            pointer->op = SpvOpInBoundsAccessChain;
        inst_set_operand(zeroing, 0, pointer);
    }
    add_note(lowering, "%s: each thread zeroes only what it may store",
             name_of(lowering, variable));
}

void zero_workgroup_memory(Lowering *lowering) {
    Module *module = lowering->module;
    Prover *prover = prover_new(lowering);
    InstList in_own_places = {0};
    InstList needed = {0};
    EACH_CHILD (variable, module->globals) {
        if (!is_variable_in(variable, SpvStorageClassWorkgroup) || variable->count < 2)
            continue;
        inst_erase_operands(variable, 1, 1);
        if (lowering->variant->trusted || !variable->uses)
            continue;
        Filling filling = lowering->variant->optimize && !is_skipped(module, "prove_filled")
                              ? find_filling(prover, variable)
                              : FILLING_UNKNOWN;
        if (filling == FILLING_SURE)
            add_note(lowering, "%s: not zeroed, since it is filled before it is read",
                     name_of(lowering, variable));
        else if (filling == FILLING_GUARDED)
            PUSH(module->arena, in_own_places, variable);
        else
            PUSH(module->arena, needed, variable);
    }
    for (uint32_t i = 0; i < in_own_places.count; i++)
        zero_own_places(lowering, in_own_places.items[i]);
    if (!needed.count)
        return;
    Zeroer zeroer = {builder_at_top(module, lowering->function),
                     .threads = volume(lowering->lowered->local_size)};
    // Loading an id moves it to the top, so the cursor needs something else to stand ahead of.
    zeroer.builder.before = build_workgroup_barrier(&zeroer.builder);
    zeroer.thread = local_index(lowering, &zeroer.builder);
    for (uint32_t i = 0; i < needed.count; i++) {
        zeroer.variable = needed.items[i];
        zero_parts(&zeroer, type_child(zeroer.variable->type, 0), NULL, 1);
    }
    simplify(module, lowering->function);
}
