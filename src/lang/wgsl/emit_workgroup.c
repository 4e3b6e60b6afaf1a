// Shoal's own functions that combine a value from every thread of a workgroup. They go through an
// array in workgroup memory, so they need no subgroups, and their order is the same on any device.
#include "lang/wgsl/emit.h"

#include "spirv/passes/edit.h"

enum {
    MOST_THREADS = 4096, // on any device; it bounds a size that is a specialization constant
    REDUCTION_WAYS = 8,  // the values that a thread combines between two barriers
    SCAN_WAYS = 4,
};

typedef struct Exchange {
    Builder *builder;
    uint32_t code; // of the instruction that combines two values
    Inst *array, *threads, *thread;
    uint32_t most_threads;
} Exchange;

static Inst *count_threads(Module *module, const EntryPoint *entry) {
    uint64_t known = 1, size;
    for (int axis = 0; axis < 3; axis++)
        known *= constant_value(entry->local_size[axis], &size) ? size : 1;
    Inst *threads = constant_u32(module, (uint32_t)known);
    for (int axis = 0; axis < 3; axis++) {
        if (constant_value(entry->local_size[axis], &size))
            continue;
        Inst *product = inst_new(module, SpvOpSpecConstantOp, type_u32(module));
        inst_add_literal(module, product, SpvOpIMul);
        inst_add_operand(module, product, threads);
        inst_add_operand(module, product, entry->local_size[axis]);
        inst_move(threads = product, module->globals, NULL);
    }
    return threads;
}

// All the calls of an entry point share one array for each type.
static Exchange begin_exchange(Emitter *e, const Expr *call, Inst *type) {
    Module *module = e->module;
    const void *key[] = {entry_in_hand(e), type};
    Inst **array = (Inst **)map_slot(e->c->arena, &e->exchanges, key, sizeof key);
    if (!*array) {
        Inst *array_type = type_array(module, type, count_threads(module, entry_in_hand(e)), 0);
        *array = global_variable(module, SpvStorageClassWorkgroup, array_type, NULL);
        (*array)->name = call->builtin->name;
        (*array)->line = e->builder.line;
    }
    Inst *threads = operand(type_child((*array)->type, 0), 1);
    Inst *index = builtin_variable(module, SpvBuiltInLocalInvocationIndex, type_u32(module));
    uint64_t known;
    return (Exchange){&e->builder,
                      builtin_code(call->builtin, call->type->scalar),
                      *array,
                      threads,
                      build_load(&e->builder, index),
                      constant_value(threads, &known) ? (uint32_t)known : MOST_THREADS};
}

static Inst *read_at(const Exchange *x, Inst *index) {
    return build_load(x->builder, build_access(x->builder, x->array, &index, 1));
}

static void write_own(const Exchange *x, Inst *value) {
    build_store(x->builder, build_access(x->builder, x->array, &x->thread, 1), value);
}

// Combines `value` with the element at `index`, if there is one. An index below 0 has wrapped.
static Inst *combine_with(const Exchange *x, Inst *value, Inst *index) {
    Builder *b = x->builder;
    Inst *is_inside = build_binary(b, SpvOpULessThan, index, x->threads);
    Inst *other = read_at(x, build_select(b, is_inside, index, x->thread));
    Inst *combined = wgsl_emit_code(b, x->code, value->type, INSTS(other, value));
    return build_select(b, is_inside, combined, value);
}

// In each round the first `width` threads gather what the others hold.
static Inst *emit_reduction(const Exchange *x, Inst *value) {
    Builder *b = x->builder;
    uint32_t width = 1;
    while ((uint64_t)width * REDUCTION_WAYS < x->most_threads)
        width *= REDUCTION_WAYS;
    write_own(x, value);
    for (; width; width /= REDUCTION_WAYS) {
        build_workgroup_barrier(b);
        Conditional gathers = build_if(b, build_with(b, SpvOpULessThan, x->thread, width));
        Inst *total = read_at(x, x->thread);
        for (uint32_t k = 1; k < REDUCTION_WAYS && k * width < x->most_threads; k++)
            total = combine_with(x, total, build_with(b, SpvOpIAdd, x->thread, k * width));
        write_own(x, total);
        build_end_if(b, gathers, NULL);
    }
    build_workgroup_barrier(b);
    return read_at(x, constant_u32(b->module, 0));
}

// After each round a thread has the sum of SCAN_WAYS times as many threads as before.
static Inst *emit_inclusive_scan(const Exchange *x, Inst *value) {
    Builder *b = x->builder;
    for (uint64_t reach = 1; reach < x->most_threads; reach *= SCAN_WAYS) {
        if (reach > 1)
            build_workgroup_barrier(b);
        write_own(x, value);
        build_workgroup_barrier(b);
        for (uint32_t k = 1; k < SCAN_WAYS && k * reach < x->most_threads; k++)
            value = combine_with(x, value, build_with(b, SpvOpISub, x->thread, k * reach));
    }
    return value;
}

static Inst *emit_exclusive_scan(const Exchange *x, Inst *value) {
    Builder *b = x->builder;
    Inst *sum = emit_inclusive_scan(x, value);
    build_workgroup_barrier(b);
    write_own(x, sum);
    build_workgroup_barrier(b);
    Conditional follows = build_if(b, build_with(b, SpvOpINotEqual, x->thread, 0));
    return build_end_if(b, follows, read_at(x, build_with(b, SpvOpISub, x->thread, 1)));
}

Inst *wgsl_emit_workgroup_call(Emitter *e, const Expr *call) {
    Inst *value = wgsl_emit_value(e, call->operands[0]);
    wgsl_emit_at(e, call->at);
    Exchange exchange = begin_exchange(e, call, value->type);
    SpvGroupOperation operation = call->builtin->detail;
    Inst *result = operation == SpvGroupOperationReduce ? emit_reduction(&exchange, value)
                   : operation == SpvGroupOperationInclusiveScan
                       ? emit_inclusive_scan(&exchange, value)
                       : emit_exclusive_scan(&exchange, value);
    build_workgroup_barrier(&e->builder); // the next call overwrites the array
    return result;
}
