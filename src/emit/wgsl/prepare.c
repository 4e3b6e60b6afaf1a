// Brings a lowered module to the forms that WGSL has. It has no phi. Only memory that is declared
// atomic can be updated atomically, and only some layouts can be declared, so a variable that needs
// either becomes an array of words:
//
//     atomicAdd(bins.counts[i], 1);    =>    atomicAdd(&bins[4 + i], 1);
//     bins.total = 0.5;                      atomicStore(&bins[0], bitcast<u32>(0.5));
#include "emit/wgsl/writer.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"
#include "spirv/passes/general.h"
#include "spirv/passes/halves.h"
#include "spirv/passes/shader_forms.h"
#include "spirv/passes/words.h"
#include "spirv/type_layout.h"

enum {
    ORDERED = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask |
              SpvMemorySemanticsAcquireReleaseMask | SpvMemorySemanticsSequentiallyConsistentMask
};

// How a kernel's threads wait for each other.
typedef struct Waiting {
    bool has_barrier;
    bool polls;        // it looks at what an atomic gives
    const Inst *fence; // one that no barrier can stand in for
} Waiting;

static uint64_t constant_operand(const Inst *inst, uint32_t index) {
    uint64_t value = 0;
    constant_value(operand(inst, index), &value);
    return value;
}

static bool is_beside_barrier(const Inst *fence) {
    const Inst *next = fence, *previous = fence;
    while (next->op == SpvOpMemoryBarrier)
        next = next->next;
    while (previous && previous->op == SpvOpMemoryBarrier)
        previous = previous->previous;
    return is_workgroup_barrier(next) || (previous && is_workgroup_barrier(previous));
}

static bool has_decoration(const Inst *variable, SpvDecoration kind) {
    const Inst *type = type_child(variable->type, 0);
    for (const Decoration *each = type->decorations; each; each = each->next)
        if (each->kind == kind)
            return true;
    return find_decoration(variable, NO_MEMBER, kind);
}

static bool is_log(const Lowered *lowered, const Inst *variable) {
    const Decoration *binding = find_decoration(variable, NO_MEMBER, SpvDecorationBinding);
    return binding && is_log_slot(lowered, binding->value);
}

static Waiting find_waiting(Writer *out, const Inst *function) {
    Waiting waiting = {0};
    const Inst *device_fence = NULL;
    bool coherent = false, polls_buffer = false;
    EACH_IN_FUNCTION (inst, function) {
        waiting.has_barrier |= is_workgroup_barrier(inst);
        if (inst->op == SpvOpMemoryBarrier) {
            bool of_buffers = constant_operand(inst, 1) & SpvMemorySemanticsUniformMemoryMask;
            out->fences_buffers |= of_buffers;
            if (!is_beside_barrier(inst))
                waiting.fence = inst;
            else if (of_buffers && constant_operand(inst, 0) != SpvScopeWorkgroup)
                device_fence = inst;
        } else if (is_access(inst) && !is_log(out->lowered, access_variable(inst))) {
            bool polls = op_is_atomic(inst->op) && inst->uses;
            waiting.polls |= polls;
            polls_buffer |= polls && is_access_to(inst, SpvStorageClassStorageBuffer);
            coherent |= has_decoration(access_variable(inst), SpvDecorationCoherent);
            if (op_is_atomic(inst->op) && constant_operand(inst, 2) & ORDERED)
                waiting.fence = inst;
        }
    }
    if (device_fence && coherent && polls_buffer)
        waiting.fence = device_fence;
    return waiting;
}

static bool has_atomics(const Inst *variable) {
    EACH_USE (use, variable)
        if (op_is_atomic(access_of(use)->op))
            return true;
    return false;
}

// WGSL's plain accesses may be kept in a register, or in a cache that other workgroups do not see.
// With a barrier, `coherent` is taken to be for the threads that meet at it.
static bool must_reach_memory(const Inst *variable, const Waiting *waiting) {
    return is_written(variable) &&
           (has_decoration(variable, SpvDecorationVolatile) ||
            (has_decoration(variable, SpvDecorationCoherent) && !waiting->has_barrier));
}

static bool is_narrow(Inst *type) {
    return type_scalar(type)->op != SpvOpTypeBool && type_bits(type) < 32;
}

static Inst *make_words(Module *module, Inst *variable, WordStore store) {
    if (type_contains(type_child(variable->type, 0), is_narrow))
        writer_refuse(module, NULL,
                      "16-bit numbers among atomics, or in a layout other than std430");
    bool sized = store == WORDS_IN_UNIFORM || store == WORDS_IN_UNIFORM_BLOCK;
    return block_to_words(module, variable, store, sized ? block_size(variable) / 4 : 0);
}

bool writer_is_atomic(const Inst *variable) {
    return find_decoration(variable, NO_MEMBER, SpvDecorationVolatile);
}

static void adapt_variable(Writer *out, Inst *variable, const Waiting *waiting) {
    Module *module = out->module;
    SpvStorageClass storage = pointer_storage(variable);
    bool in_buffer = storage == SpvStorageClassStorageBuffer;
    if (has_atomics(variable) || (in_buffer && must_reach_memory(variable, waiting))) {
        variable = make_words(module, variable, in_buffer ? WORDS_IN_BUFFER : WORDS_IN_ARRAY);
        decorate(module, variable, SpvDecorationVolatile, 0);
        return;
    }
    remove_decoration(variable, NO_MEMBER, SpvDecorationVolatile);
    if (!is_in_block(variable))
        return;
    bool uniform = storage != SpvStorageClassPushConstant &&
                   written_slot_kind(out->lowered, out->options,
                                     decorated_value(variable, NO_MEMBER, SpvDecorationBinding)) ==
                       SLOT_UNIFORM;
    if (!writer_can_lay_out(type_child(variable->type, 0), uniform))
        make_words(module, variable,
                   uniform     ? WORDS_IN_UNIFORM_BLOCK
                   : in_buffer ? WORDS_IN_BUFFER
                               : WORDS_IN_UNIFORM);
}

void writer_prepare(Writer *out, Inst *function) {
    Module *module = out->module;
    // The code goes on to drivers that take shaders, and any of them may be behind it.
    repair_half_packing(module, true);
    split_aggregate_copies(module, function);
    simplify_indices(module, function);
    simplify_odd_integers(module, function);
    hide_conversions(module, function);
    expand_extended_products(module, function);

    Waiting waiting = find_waiting(out, function);
    if (waiting.fence && waiting.polls)
        writer_refuse(module, waiting.fence, "a memory fence between threads that poll an atomic");
    InstList variables = {0};
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable && global->uses)
            PUSH(out->arena, variables, global);
    for (uint32_t i = 0; i < variables.count; i++)
        adapt_variable(out, variables.items[i], &waiting);
    flatten_pointers(module, function);
    demote_phis(module, function);
}
