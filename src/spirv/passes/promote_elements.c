// Keeps in a register an element of a buffer that a loop accumulates into. A driver dare not, since
// it cannot tell that the loop runs at all; and a loop with no store can share its loads.
//
//                                            sum = c[i];  stored = false;
//     for (k = 0; k < n; k++)        =>      for (k = 0; k < n; k++) { sum += a[k];  stored = true;
//     }
//         c[i] += a[k];                      if (stored) c[i] = sum;
//
// The loop must do nothing else to that buffer, and nothing that another thread could see it by. If
// the element is outside its array, each round would have read zero; so what is read may go nowhere
// but back into the element. Outer loops are tried first.
#include "spirv/analysis/counted_loop.h"
#include "spirv/analysis/kernel_stats.h"
#include "spirv/analysis/read_flow.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"
#include "spirv/passes/probes.h"

enum { MAX_DEPTH = 12, MAX_PROMOTED = 8 };

typedef struct Element {
    const Cfg *cfg;
    const Block *loop;
    Inst *store; // the first in the loop
    InstList accesses;
} Element;

static bool has_same_place(const Inst *a, const Inst *b) {
    bool same = access_variable(a) == access_variable(b) && access_depth(a) == access_depth(b);
    for (uint32_t i = 0; same && i < access_depth(a); i++)
        same = without_casts(access_index(a, i)) == without_casts(access_index(b, i));
    return same;
}

// Whether another thread could tell, after this, what has been stored.
static bool synchronises(const Inst *inst) {
    return inst->op == SpvOpControlBarrier || inst->op == SpvOpMemoryBarrier ||
           op_is_atomic(inst->op);
}

// `fuel` bounds the search, which may branch.
static bool only_goes_back(const Element *element, const Inst *value, uint32_t *fuel) {
    EACH_USE (use, value) {
        const Inst *user = use->user;
        if (!*fuel || !construct_holds(element->loop, block_of(element->cfg, user->parent)))
            return false;
        --*fuel;
        if (user->op == SpvOpStore ? !has_same_place(user, element->store)
                                   : !is_speculable(user) || !only_goes_back(element, user, fuel))
            return false;
    }
    return true;
}

static bool find_accesses_in_loop(Arena *arena, Element *element) {
    const Inst *variable = access_variable(element->store);
    for (const Block *block = element->loop; block < element->loop->merge; block++)
        EACH_CHILD (inst, block->label) {
            if (synchronises(inst))
                return false;
            if (!is_access(inst) || access_variable(inst) != variable)
                continue;
            uint32_t fuel = MAX_DEPTH * MAX_DEPTH;
            if (!has_same_place(inst, element->store) || !only_goes_back(element, inst, &fuel))
                return false;
            PUSH(arena, element->accesses, inst);
        }
    return true;
}

static bool can_promote(Arena *arena, Element *element) {
    const Inst *store = element->store;
    if (store->op != SpvOpStore || !is_access_to(store, SpvStorageClassStorageBuffer) ||
        !access_depth(store) || is_coherent(access_variable(store)) ||
        probe_of(store, &(Probe){0}) || type_bits(operand(store, 1)->type) < 32 ||
        !op_has(operand(store, 1)->type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE))
        return false;
    return is_loop_invariant(element->cfg, element->loop, operand(store, 0)) &&
           find_accesses_in_loop(arena, element);
}

// The value, computed at the cursor if the loop holds it.
static Inst *ahead_of_loop(const Element *element, Builder *builder, Inst *value) {
    if (!value->parent || !construct_holds(element->loop, block_of(element->cfg, value->parent)))
        return value;
    Inst *copy = inst_clone(builder->module, value);
    for (uint32_t i = 0; i < copy->count; i++)
        if (operand(copy, i))
            inst_set_operand(copy, i, ahead_of_loop(element, builder, operand(copy, i)));
    inst_move(copy, builder->block, builder->before);
    return copy;
}

// The store that has just given the element its value, on the one way to the loop; or NULL.
static Inst *find_last_store(const Inst *probe) {
    for (const Inst *label = probe->parent; label; label = sole_predecessor(label))
        for (Inst *inst = label->last; inst; inst = inst->previous)
            if (inst_effect(inst) == EFFECT_WRITES &&
                (!is_access(inst) || synchronises(inst) ||
                 access_variable(inst) == access_variable(probe)))
                return inst->op == SpvOpStore && has_same_place(inst, probe) ? inst : NULL;
    return NULL;
}

static void promote(Module *module, const Element *element) {
    Builder before = builder_at_end(module, loop_preheader(element->cfg, element->loop));
    before.line = element->store->line;
    Inst *pointer = ahead_of_loop(element, &before, operand(element->store, 0));
    // The first value matters only if the loop runs, so it may be read where the user would not
    // have.
    pointer->op = SpvOpAccessChain;
    Inst *first = build_load(&before, pointer);
    Inst *value = build_variable(&before, first->type);
    Inst *stored = build_variable(&before, type_bool(module));
    value->name = access_variable(first)->name;
    stored->name = "stored";
    build_store(&before, value, first);
    build_store(&before, stored, constant_bits(module, type_bool(module), false));

    Inst *start = element->loop->merge->label->first;
    while (start->op == SpvOpPhi)
        start = start->next;
    Builder after = {module, start->parent, start, element->store->line};
    Conditional changed = build_if(&after, build_load(&after, stored));
    Inst *last = build_load(&after, value), *place = inst_clone(module, pointer);
    place->op = operand(element->store, 0)->op;
    move_to(&after, place);
    build_store(&after, place, last);
    build_end_if(&after, changed, NULL);

    for (uint32_t i = 0; i < element->accesses.count; i++) {
        Inst *access = element->accesses.items[i], *chain = operand(access, 0);
        Builder here = builder_before(module, chain);
        if (access->op == SpvOpStore)
            build_store(&here, stored, constant_bits(module, type_bool(module), true));
        inst_set_operand(access, 0, value);
        inst_remove(chain);
    }
    // Equal indices are one value only after this.
    promote_variables(module, pointer->parent->parent);
    Inst *earlier = first->parent ? find_last_store(first) : NULL;
    if (earlier)
        inst_replace_uses(first, operand(earlier, 1));
}

static bool promote_one(Module *module, Inst *function) {
    Cfg cfg = tidy_blocks(module, function);
    for (const Block *loop = cfg.blocks; loop < cfg.blocks + cfg.count; loop++) {
        if (!loop->continuing || !loop->merge->reachable || !construct_is_closed(&cfg, loop))
            continue;
        for (const Block *block = loop; block < loop->merge; block++)
            EACH_CHILD (inst, block->label) {
                Element element = {&cfg, loop, inst};
                if (can_promote(module->arena, &element)) {
                    promote(module, &element);
                    return true;
                }
            }
    }
    return false;
}

void promote_elements(Lowering *lowering) {
    uint32_t count = 0;
    // In a checked launch even the unused first read could be a fault.
    while (count < MAX_PROMOTED && !lowering->variant->aliased && !lowering->variant->checked &&
           first_loop(lowering->function) && promote_one(lowering->module, lowering->function))
        count++;
    if (!count)
        return;
    simplify(lowering->module, lowering->function);
    add_note(lowering, "elements kept in registers through a loop: %u", count);
}
