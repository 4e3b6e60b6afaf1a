// Finds the arrays of which each thread touches only its own elements, and those that it fills.
#include "spirv/analysis/memory.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

enum { MANY_ACCESSES = 8, MAX_STORES = 256, MAX_OWN = 1 << 16, MAX_CONDITION_DEPTH = 6 };

typedef struct Owner {
    Lowering *lowering;
    Cfg cfg;
    Ranges ranges;
    Evaluator evaluator;
    uint32_t *visited; // by Block.index: the last search that got there
    uint32_t search;
    LIST(const Block *) pending;
    // Of the parameter in hand.
    Inst *variable;
    Placement *placement;
    uint64_t element_size;
    Reference guard; // with no variable until a guard needs one
} Owner;

static const Block *block_around(const Owner *owner, const Inst *inst) {
    return block_of(&owner->cfg, inst->parent);
}

static uint32_t own_elements(Owner *owner) {
    const Inst *block = type_child(owner->variable->type, 0);
    if (block->count != 1 || operand(block, 0)->op != SpvOpTypeRuntimeArray ||
        (find_decoration(block, 0, SpvDecorationOffset) &&
         find_decoration(block, 0, SpvDecorationOffset)->value))
        return 0;
    uint32_t own = 0;
    EACH_USE (use, owner->variable) {
        const Inst *access = access_of(use);
        Affine index;
        if (access_depth(access) < 2 ||
            !affine_index(&owner->ranges, access_index(access, 1), block_around(owner, access),
                          &index) ||
            (own && index.scale != own) || index.scale > MAX_OWN || index.rest.low < 0 ||
            index.rest.high >= index.scale)
            return 0;
        own = index.scale;
    }
    return own;
}

// The bytes of the thread's own elements that an access touches, if they are always the same.
static bool own_span(Owner *owner, const Inst *access, Span *span) {
    Affine index;
    affine_index(&owner->ranges, access_index(access, 1), block_around(owner, access), &index);
    if (index.rest.low != index.rest.high || !evaluate_span(&owner->evaluator, access, 2, span))
        return false;
    span->start += (uint64_t)index.rest.low * owner->element_size;
    return true;
}

// Names a u32 that is a field, or a member of a block, or a component of such a member.
static bool reference_to(const Inst *value, Reference *reference) {
    uint32_t component = 0;
    if (value->op == SpvOpCompositeExtract && operand(value, 0)->type->op == SpvOpTypeVector) {
        component = literal(value, 1);
        value = operand(value, 0);
    }
    if (value->op == OP_LAUNCH_FIELD) {
        *reference = (Reference){reference->placement, value, NO_MEMBER, 4 * component};
        return true;
    }
    if (value->op != SpvOpLoad || !is_speculable(value) || access_depth(value) > 2)
        return false;
    if (access_depth(value) == 2) {
        if (access_container(value, 1)->op != SpvOpTypeVector)
            return false;
        component = literal(access_index(value, 1), 0);
    }
    reference->variable = access_variable(value);
    reference->member = access_depth(value) ? literal(access_index(value, 0), 0) : NO_MEMBER;
    reference->offset = 4 * component;
    return true;
}

static bool is_own_length(const Owner *owner, const Inst *value) {
    return value->op == OP_LAUNCH_FIELD &&
           owner->lowering->fields.items[literal(value, 0)].position == &owner->placement->length;
}

// Whether that outcome means that the thread's element `element` does not exist, or that the thread
// is past the one guard that a Placement can name.
static bool excuses(Owner *owner, Inst *condition, bool outcome, const Block *at, uint64_t element,
                    int depth) {
    SpvOp op = depth < MAX_CONDITION_DEPTH ? condition->op : SpvOpNop;
    if (op == SpvOpLogicalNot)
        return excuses(owner, operand(condition, 0), !outcome, at, element, depth + 1);
    if (op == SpvOpLogicalAnd || op == SpvOpLogicalOr) {
        bool both_known = outcome == (op == SpvOpLogicalAnd);
        bool first = excuses(owner, operand(condition, 0), outcome, at, element, depth + 1);
        return first == both_known
                   ? first
                   : excuses(owner, operand(condition, 1), outcome, at, element, depth + 1);
    }
    Comparison past;
    Affine thread;
    if (!comparison_of(condition, outcome, &past) ||
        !affine_index(&owner->ranges, past.large, at, &thread) ||
        thread.rest.low != thread.rest.high || thread.rest.low < 0)
        return false;
    if (!past.is_signed && is_own_length(owner, past.small) &&
        thread.scale == owner->placement->own_elements && (uint64_t)thread.rest.low <= element)
        return true;
    Reference guard = {owner->placement};
    if (thread.scale != 1 || thread.rest.low || !reference_to(past.small, &guard))
        return false;
    if (!owner->guard.variable)
        owner->guard = guard;
    return owner->guard.variable == guard.variable && owner->guard.member == guard.member &&
           owner->guard.offset == guard.offset;
}

typedef enum Outcome { PASSES, STORES, READS } Outcome;

static Outcome first_access(Owner *owner, const Block *block, Span wanted) {
    EACH_CHILD (inst, block->label) {
        Span span;
        if (!is_access(inst) || access_variable(inst) != owner->variable)
            continue;
        bool known = own_span(owner, inst, &span);
        if (inst->op != SpvOpStore && (!known || (span.start < wanted.start + wanted.size &&
                                                  wanted.start < span.start + span.size)))
            return READS;
        if (known && span.start <= wanted.start &&
            span.start + span.size >= wanted.start + wanted.size)
            return STORES;
    }
    return PASSES;
}

// Whether every path with no excuse stores those bytes before it reads them or ends.
static bool always_stores(Owner *owner, Span span) {
    owner->search++;
    owner->pending.count = 0;
    PUSH(owner->lowering->module->arena, owner->pending, owner->cfg.blocks);
    while (owner->pending.count) {
        const Block *block = owner->pending.items[--owner->pending.count];
        Inst *branch = block->label->last;
        Outcome outcome = first_access(owner, block, span);
        if (outcome == READS || (outcome == PASSES && !is_branch(branch)))
            return false;
        for (uint32_t i = 0; outcome == PASSES && i < branch->count; i++) {
            const Block *next =
                branch_target(branch, i) ? block_of(&owner->cfg, operand(branch, i)) : NULL;
            if (!next || owner->visited[next->index] == owner->search ||
                (branch->op == SpvOpBranchConditional &&
                 excuses(owner, operand(branch, 0), i == 1, block, span.start / owner->element_size,
                         0)))
                continue;
            owner->visited[next->index] = owner->search;
            PUSH(owner->lowering->module->arena, owner->pending, next);
        }
    }
    return true;
}

static void find_overwriting(Owner *owner) {
    Lowering *lowering = owner->lowering;
    Module *module = lowering->module;
    Inst *array = operand(type_child(owner->variable->type, 0), 0);
    const Decoration *stride = find_decoration(array, NO_MEMBER, SpvDecorationArrayStride);
    owner->element_size = packed_size(module, &owner->evaluator.sizes, operand(array, 0));
    owner->guard = (Reference){0};
    if (!stride || stride->value != owner->element_size)
        return;
    LIST(Span) stored = {0};
    EACH_USE (use, owner->variable) {
        Span span;
        if (access_of(use)->op == SpvOpStore && own_span(owner, access_of(use), &span) &&
            always_stores(owner, span))
            PUSH(module->arena, stored, span);
    }
    if (!spans_cover(stored.items, stored.count,
                     owner->element_size * owner->placement->own_elements))
        return;
    // With a guard, it holds only if the launch block comes to hold that.
    owner->placement->overwritten = !owner->guard.variable;
    if (owner->guard.variable)
        PUSH(module->arena, lowering->guards, owner->guard);
    for (uint32_t i = 0; i < lowering->fields.count; i++)
        lowering->fields.items[i].kept |= lowering->fields.items[i].value == owner->guard.variable;
}

static void examine(Owner *owner) {
    Lowering *lowering = owner->lowering;
    const Lowered *lowered = lowering->lowered;
    Placement *placement = owner->placement;
    uint32_t count = 0;
    EACH_USE (use, owner->variable) {
        const Inst *access = access_of(use);
        placement->atomic |= op_is_atomic(access->op);
        placement->reread |= ++count > MANY_ACCESSES || block_around(owner, access)->loop;
    }
    if (!lowering->variant->optimize || lowering->variant->dimensions > 1 ||
        pointer_storage(owner->variable) != SpvStorageClassStorageBuffer)
        return;
    placement->own_elements = own_elements(owner);
    bool one_row =
        !lowered->whole_workgroups || lowered->local_size[0] == volume(lowered->local_size);
    if (placement->own_elements && one_row && count <= MAX_STORES)
        find_overwriting(owner);
    if (placement->own_elements)
        add_note(lowering, "%s: each thread touches only its own elements%s",
                 name_of(lowering, owner->variable),
                 placement->overwritten ||
                         (lowering->guards.count &&
                          lowering->guards.items[lowering->guards.count - 1].placement == placement)
                     ? ", and overwrites them"
                     : "");
}

void find_ownership(Lowering *lowering) {
    Module *module = lowering->module;
    Owner owner = {lowering, find_cfg(module, lowering->function), .evaluator = {module}};
    owner.ranges = find_ranges(module, &owner.cfg);
    owner.visited = NEW_ARRAY(module->arena, uint32_t, owner.cfg.count);
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        owner.variable = lowering->signature->params[i].inst;
        owner.placement = &lowering->lowered->params[i];
        if (owner.variable && owner.variable->op == SpvOpVariable && owner.variable->uses)
            examine(&owner);
    }
}
