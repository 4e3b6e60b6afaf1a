#include "spirv/analysis/access.h"

#include "spirv/opcodes.h"

typedef struct Search {
    Arena *arena;
    Accesses found;
    LIST(Inst *) pending; // whose flags have grown
} Search;

static void mark(Search *search, Inst *inst, uint8_t flags) {
    if (!inst || !(flags & ~search->found.flags[inst->id]))
        return;
    search->found.flags[inst->id] |= flags;
    PUSH(search->arena, search->pending, inst);
}

// A pointer, texture or sampler: a value that stands for a variable.
static bool is_handle(const Inst *inst) {
    SpvOp type = inst && inst->type ? inst->type->op : SpvOpNop;
    return type == SpvOpTypePointer || type == SpvOpTypeImage || type == SpvOpTypeSampledImage ||
           type == SpvOpTypeSampler;
}

// What an instruction does through the handle that is its operand `index`.
static uint8_t direct_access(const Inst *inst, uint32_t index) {
    if (op_has(inst->op, TRAIT_COOPERATIVE))
        return inst->type ? ACCESS_READ : ACCESS_WRITTEN;
    switch (inst->op) {
    case SpvOpStore: // a pointer that is itself stored can no longer be followed
        return index == 0 ? ACCESS_WRITTEN : ACCESS_READ | ACCESS_WRITTEN;
    case SpvOpCopyMemory:
        return index == 0 ? ACCESS_WRITTEN : ACCESS_READ;
    case SpvOpImageWrite:
    case SpvOpExtInst: // modf and frexp
        return ACCESS_WRITTEN;
    case SpvOpAtomicLoad:
        return ACCESS_ATOMIC | ACCESS_READ;
    case SpvOpAtomicStore:
        return ACCESS_ATOMIC | ACCESS_WRITTEN;
    case SpvOpArrayLength:
    case SpvOpFunctionCall:
    case SpvOpReturnValue:
        return 0;
    default:
        if (op_is_atomic(inst->op))
            return ACCESS_ATOMIC | ACCESS_READ | ACCESS_WRITTEN;
        bool query = op_has(inst->op, TRAIT_IMAGE_QUERY);
        return query || is_handle(inst) ? 0 : ACCESS_READ;
    }
}

static void reach(Search *search, Inst *inst) {
    if (inst->op == SpvOpFunction)
        PUSH(search->arena, search->found.functions, inst);
    mark(search, inst->type, ACCESS_USED);
    for (uint32_t i = 0; i < inst->count; i++)
        mark(search, operand(inst, i), ACCESS_USED);
    EACH_CHILD (child, inst)
        mark(search, child, ACCESS_USED);
}

static void pass_to_arguments(Search *search, const Inst *parameter, uint8_t flags) {
    uint32_t position = 1;
    for (const Inst *earlier = parameter->previous; earlier; earlier = earlier->previous)
        position++;
    EACH_USE (use, parameter->parent) {
        Inst *call = use->user;
        if (call->op == SpvOpFunctionCall && search->found.flags[call->id] &&
            position < call->count)
            mark(search, operand(call, position), flags);
    }
}

// What is done through a handle is done to whatever it was made from.
static void pass_to_sources(Search *search, const Inst *handle) {
    uint8_t flags = search->found.flags[handle->id];
    if (handle->op == SpvOpFunctionParameter) {
        pass_to_arguments(search, handle, flags);
    } else if (handle->op == SpvOpFunctionCall) {
        EACH_CHILD (block, operand(handle, 0))
            if (block->last && block->last->op == SpvOpReturnValue)
                mark(search, operand(block->last, 0), flags);
    } else {
        for (uint32_t i = 0; i < handle->count; i++)
            if (is_handle(operand(handle, i)))
                mark(search, operand(handle, i), flags);
    }
}

Accesses find_accesses(Module *module, const EntryPoint *entry) {
    Search search = {module->arena,
                     {NEW_ARRAY(module->arena, uint8_t, module->bound), module->bound}};
    mark(&search, entry->function, ACCESS_USED);
    for (uint32_t axis = 0; axis < 3; axis++)
        mark(&search, entry->local_size[axis], ACCESS_USED);
    for (uint32_t i = 0; i < search.pending.count; i++)
        reach(&search, search.pending.items[i]);

    uint32_t reached = search.pending.count;
    for (uint32_t i = 0; i < reached; i++) {
        const Inst *inst = search.pending.items[i];
        for (uint32_t k = 0; k < inst->count; k++)
            if (is_handle(operand(inst, k)))
                mark(&search, operand(inst, k), direct_access(inst, k));
    }
    for (uint32_t i = reached; i < search.pending.count; i++)
        pass_to_sources(&search, search.pending.items[i]);
    return search.found;
}
