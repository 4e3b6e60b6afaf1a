// Builds a slice on demand, backward from the values that the loops leave. A phi after a branch
// becomes a choice between its values, and a counter becomes a product with the round:
//
//     for (k = 0; k < n; k += 2) {            k = round * 2,  of (n + 1) / 2 rounds
//         if (k != id.x) { sum += a[k]; }     sum = carried(0, k != column ? sum + x : sum)
//     }                                       x = a[min(k, a_length - 1)]
#include "spirv/analysis/kernel_stats.h"
#include "spirv/analysis/read_flow.h"
#include "spirv/opcodes.h"
#include "spirv/passes/sharing/slicer.h"

// Each instruction may become 64, so a larger slice would take a driver too long to compile.
enum { FUEL = 1000 };
// An inner loop that has at most this many rounds is given them all.
enum { MAX_FILLED_TRIPS = 64 };

static void find_facts(Module *module, Slice *slice);

Inst *slice_fail(Slicer *slicer, Inst *type) {
    slicer->failed = true;
    return constant_null(slicer->lowering->module, type);
}

static Inst *truth(const Slicer *slicer, bool value) {
    Module *module = slicer->lowering->module;
    return constant_bits(module, type_bool(module), value);
}

static Inst *add_leaf(Slicer *slicer, SpvOp op, Inst *type, uint32_t number) {
    Inst *leaf = build(&slicer->builder, op, type, NULL, 0);
    inst_add_literal(slicer->lowering->module, leaf, number);
    return leaf;
}

static void *recall(const Scope *scope, const void *first, const void *second) {
    return map_get(&scope->known, (const void *[]){first, second}, 2 * sizeof first);
}

static void *remember(const Slicer *slicer, Scope *scope, const void *first, const void *second,
                      void *result) {
    return *map_slot(slicer->lowering->module->arena, &scope->known,
                     (const void *[]){first, second}, 2 * sizeof first) = result;
}

bool stands_before(const Cfg *cfg, const Inst *first, const Inst *second) {
    if (first->parent != second->parent)
        return block_of(cfg, first->parent) < block_of(cfg, second->parent);
    while (first && first != second)
        first = first->next;
    return first;
}

static bool is_selectable(const Inst *value) {
    return op_has(value->type->op, TRAIT_NUMERIC_TYPE);
}

static Inst *as_u32(Slicer *slicer, Scope *scope, Inst *value) {
    return build_cast(&slicer->builder, type_u32(slicer->lowering->module),
                      slice_value(slicer, scope, value));
}

Inst *build_trips(Builder *builder, const LoopCount *count, Inst *first, Inst *limit) {
    first = build_with(builder, SpvOpIAdd, first, count->offset);
    Inst *small = count->rises ? first : limit, *large = count->rises ? limit : first;
    Inst *distance = build_binary(builder, SpvOpISub, large, small);
    if (count->until_equal)
        return distance;
    SpvOp below = count->is_signed ? (count->gap ? SpvOpSLessThan : SpvOpSLessThanEqual)
                                   : (count->gap ? SpvOpULessThan : SpvOpULessThanEqual);
    Inst *last = build_with(builder, SpvOpUDiv,
                            build_with(builder, SpvOpISub, distance, count->gap), count->stride);
    return build_choice(builder, build_binary(builder, below, small, large),
                        build_with(builder, SpvOpIAdd, last, 1), constant_u32(builder->module, 0));
}

// The constant that the limit is the lesser of, as in k < min(16, n - t); or NULL.
static Inst *find_greatest_limit(const LoopCount *count) {
    const Inst *limit = count->limit;
    if (!count->rises || count->until_equal || limit->op != SpvOpExtInst ||
        literal(limit, 1) != (count->is_signed ? GLSLstd450SMin : GLSLstd450UMin))
        return NULL;
    Inst *other = operand(limit, operand(limit, 2)->op == SpvOpConstant ? 2 : 3);
    return other->op == SpvOpConstant ? other : NULL;
}

// Gives all the threads of a tile the same rounds. In a triangle the loops may differ at either
// end.
static void even_out_trips(Slicer *slicer, SliceLoop *loop, Inst *first, const Inst *limit) {
    Module *module = slicer->lowering->module;
    Slice *slice = slicer->slice;
    Inst *greatest = loop->outer ? find_greatest_limit(&loop->count) : NULL;
    Inst *most = greatest ? build_trips(&slicer->builder, &loop->count, first, greatest) : NULL;
    if (most && most->op == SpvOpConstant && literal(most, 0) <= MAX_FILLED_TRIPS)
        loop->trips = most;
    if (loop->outer)
        return;
    find_facts(module, slice);
    if (!facts_of(slice, loop->own_trips).directions)
        return;
    loop->trips = add_leaf(slicer, OP_TRIPS, type_u32(module), loop->index);
    loop->ends_together = loop->count.stride == 1 && !facts_of(slice, limit).directions;
}

// Adds the loop to the slice, and returns the scope of the code that follows it.
static Scope *slice_loop(Slicer *slicer, Scope *outside, const Block *header) {
    Module *module = slicer->lowering->module;
    Slice *slice = slicer->slice;
    LoopCount count;
    if (slice->loop_count == MAX_SLICE_LOOPS || outside->thread != &slicer->thread ||
        outside->finished || !find_loop_count(slicer->cfg, header, &count))
        return NULL;
    SliceLoop *loop = &slice->loops[slice->loop_count];
    *loop = (SliceLoop){slice->loop_count++, outside->loop, count};
    loop->round = add_leaf(slicer, OP_ROUND, type_u32(module), loop->index);

    Scope *rounds = NEW(module->arena, Scope), *after = NEW(module->arena, Scope);
    *rounds = (Scope){outside, header, loop, false, outside->thread};
    *after = (Scope){outside, header, loop, true, outside->thread};
    remember(slicer, after, header, NULL, rounds);
    Inst *first = as_u32(slicer, outside, count.first);
    // The limit may be computed inside the loop, though it is the same in each round.
    Inst *limit = as_u32(slicer, rounds, count.limit);
    loop->trips = loop->own_trips = build_trips(&slicer->builder, &count, first, limit);
    if (!slicer->to_unroll && !is_skipped(module, "even_out_trips"))
        even_out_trips(slicer, loop, first, limit);
    loop->reached = slice_path(slicer, outside,
                               outside->header ? outside->header : slicer->cfg->blocks, header);
    return after;
}

// The scope of a loop's values, as seen from `scope`: its round if that is inside, else its end.
static Scope *scope_of(Slicer *slicer, Scope *scope, const Block *header) {
    for (Scope *each = scope; each; each = each->outer)
        if (each->header == header)
            return each;
    Scope *outside = scope_of(slicer, scope, header->loop);
    if (!outside)
        return NULL;
    Scope *after = recall(outside, header, header);
    return after ? after
                 : remember(slicer, outside, header, header, slice_loop(slicer, outside, header));
}

// Counted from the thread's own first. It wraps in the rounds before that.
static Inst *own_round(Builder *builder, const SliceLoop *loop) {
    if (!loop->ends_together)
        return loop->round;
    return build_binary(builder, SpvOpISub, loop->round,
                        build_binary(builder, SpvOpISub, loop->trips, loop->own_trips));
}

// Counted back from the limit, the counter is the same for all threads.
static Inst *counter_from_limit(Slicer *slicer, Scope *scope) {
    Builder *builder = &slicer->builder;
    const SliceLoop *loop = scope->loop;
    const LoopCount *count = &loop->count;
    Inst *left = build_binary(builder, SpvOpISub, loop->trips, loop->round);
    Inst *limit =
        build_with(builder, SpvOpISub, as_u32(slicer, scope, count->limit), count->offset);
    return build_binary(builder, count->rises ? SpvOpISub : SpvOpIAdd, limit,
                        build_with(builder, SpvOpISub, left, !count->gap && !count->until_equal));
}

static Inst *slice_loop_phi(Slicer *slicer, Scope *scope, Inst *phi) {
    Module *module = slicer->lowering->module;
    Builder *builder = &slicer->builder;
    SliceLoop *loop = scope->loop;
    Inst *first = slice_value(slicer, scope->outer,
                              phi_value(phi, loop_preheader(slicer->cfg, scope->header)));
    if (loop->ends_together && phi == loop->count.counter && !scope->finished)
        return build_cast(builder, phi->type, counter_from_limit(slicer, scope));
    Induction induction;
    if (find_induction(slicer->cfg, scope->header, phi, &induction)) {
        Inst *moved = build_binary(builder, SpvOpIMul,
                                   scope->finished ? loop->own_trips : own_round(builder, loop),
                                   as_u32(slicer, scope, induction.step));
        return build_cast(builder, phi->type, build_binary(builder, induction.op, first, moved));
    }
    if (scope->thread != &slicer->thread)
        return slice_fail(slicer, phi->type);
    if (scope->finished) {
        Inst *carried = slice_value(slicer, recall(scope, scope->header, NULL), phi);
        Inst *final = add_leaf(slicer, OP_FINAL, phi->type, loop->index);
        inst_add_operand(module, final, carried);
        return final;
    }
    Inst *carried = add_leaf(slicer, OP_CARRIED, phi->type, loop->index);
    carried->name = phi->name;
    PUSH(module->arena, loop->carried, remember(slicer, scope, phi, NULL, carried));
    inst_add_operand(module, carried, first);
    Inst *next = slice_value(slicer, scope, phi_value(phi, loop_latch(slicer->cfg, scope->header)));
    if (loop->trips != loop->own_trips) {
        Inst *runs =
            build_binary(builder, SpvOpULessThan, own_round(builder, loop), loop->own_trips);
        next = is_selectable(phi) ? build_choice(builder, runs, next, carried)
                                  : slice_fail(slicer, phi->type);
    }
    inst_add_operand(module, carried, next);
    return carried;
}

static Inst *slice_edge(Slicer *slicer, Scope *scope, const Block *from, const Block *to) {
    const Inst *branch = from->label->last;
    // The rounds that are counted all go past the exit.
    if (branch->op == SpvOpBranch || is_loop_exit(from))
        return truth(slicer, true);
    if (branch->op == SpvOpSwitch && !is_int32(operand(branch, 0)->type))
        return slice_fail(slicer, truth(slicer, true)->type);
    return build_takes_edge(&slicer->builder, branch,
                            slice_value(slicer, scope, operand(branch, 0)), to->label);
}

// Whether a thread that has passed the dominator of `to` comes to it through `label`.
static Inst *slice_arrival(Slicer *slicer, Scope *scope, const Inst *label, const Block *to) {
    const Block *from = block_of(slicer->cfg, label);
    if (!from || !from->reachable)
        return truth(slicer, false);
    Inst *path = slice_path(slicer, scope, to->dominator, from);
    return build_binary(&slicer->builder, SpvOpLogicalAnd, path,
                        slice_edge(slicer, scope, from, to));
}

Inst *slice_path(Slicer *slicer, Scope *scope, const Block *from, const Block *to) {
    if (to == from)
        return truth(slicer, true);
    Inst *known = recall(scope, from, to);
    if (known)
        return known;
    // The header of the construct that ends here, if any, is among the dominators.
    const Block *header = to->dominator;
    while (header && header->merge != to && header != to->construct)
        header = header->dominator;
    bool merges = header && header->merge == to;
    if (to < from || !to->dominator || (merges && header < from))
        return slice_fail(slicer, truth(slicer, true)->type);
    if (to->continuing || (merges && construct_is_closed(slicer->cfg, header)))
        return slice_path(slicer, scope, from, to->continuing ? to->dominator : header);
    if (merges && header->continuing)
        return slice_fail(slicer, truth(slicer, true)->type);
    Inst *arrives = truth(slicer, false);
    EACH_USE (use, to->label)
        if (is_branch(use->user))
            arrives = build_binary(&slicer->builder, SpvOpLogicalOr, arrives,
                                   slice_arrival(slicer, scope, use->user->parent, to));
    Inst *path = slice_path(slicer, scope, from, to->dominator);
    return remember(slicer, scope, from, to,
                    build_binary(&slicer->builder, SpvOpLogicalAnd, path, arrives));
}

static Inst *slice_phi(Slicer *slicer, Scope *scope, const Inst *phi, const Block *home) {
    // After a loop with several exits, the way that a thread came depends on its last round.
    for (uint32_t i = 1; i < phi->count; i += 2)
        if (phi->count > 2 && block_of(slicer->cfg, operand(phi, i))->loop != home->loop)
            return slice_fail(slicer, phi->type);
    if (!is_selectable(phi))
        return slice_fail(slicer, phi->type);
    Inst *value = slice_value(slicer, scope, operand(phi, phi->count - 2));
    for (uint32_t i = phi->count - 2; i; i -= 2) {
        Inst *came = slice_arrival(slicer, scope, operand(phi, i - 1), home);
        value = build_choice(&slicer->builder, came,
                             slice_value(slicer, scope, operand(phi, i - 2)), value);
    }
    return value;
}

// All of a tile's slices are evaluated before any of its threads stores. With no race, a load then
// gets what it would have got, unless its own thread had written there or synchronised first.
static bool may_load_early(const Slicer *slicer, const Inst *load) {
    const Inst *variable = access_variable(load);
    if (is_stable_load(load))
        return !is_access_to(load, SpvStorageClassInput);
    if (!is_access_to(load, SpvStorageClassStorageBuffer) || is_coherent(variable))
        return false;
    const Block *end = block_of(slicer->cfg, load->parent);
    while (end->loop)
        end = end->loop;
    const Inst *last = end->continuing ? end->merge->label->first : load;
    EACH_IN_FUNCTION (inst, slicer->lowering->function) {
        if (inst == last)
            return true;
        if (op_is_atomic(inst->op) ||
            (is_access_to(inst, SpvStorageClassStorageBuffer) && access_writes(inst) &&
             (access_variable(inst) == variable || slicer->lowering->variant->aliased)))
            return false;
    }
    return false;
}

static Inst *slice_load(Slicer *slicer, Scope *scope, Inst *load) {
    Builder *builder = &slicer->builder;
    if (is_access_to(load, SpvStorageClassWorkgroup))
        return forward_tile_load(slicer, scope, load);
    if (!may_load_early(slicer, load))
        return slice_fail(slicer, load->type);
    uint32_t depth = access_depth(load);
    Inst **indices = NEW_ARRAY(builder->module->arena, Inst *, depth);
    for (uint32_t i = 0; i < depth; i++) {
        indices[i] = slice_value(slicer, scope, access_index(load, i));
        Inst *limit = index_limit(slicer->lowering, load, i);
        // A texture's texels have no length. No other array is empty, in a launch with a scale.
        if (!limit && access_container(load, i)->op == SpvOpTypeRuntimeArray)
            return slice_fail(slicer, load->type);
        if (!limit)
            continue;
        Inst *last = build_with(builder, SpvOpISub, slice_value(slicer, scope, limit), 1);
        indices[i] = build_glsl(builder, GLSLstd450UMin, last->type,
                                INSTS(build_cast(builder, last->type, indices[i]), last));
    }
    Inst *variable = access_variable(load);
    Inst *copy =
        build_load(builder, depth ? build_access(builder, variable, indices, depth) : variable);
    copy->name = load->name;
    return copy;
}

static Inst *slice_instruction(Slicer *slicer, Scope *scope, Inst *inst, const Block *home) {
    Builder *builder = &slicer->builder;
    ThreadId id = id_of(inst);
    if (id.kind)
        return scope->thread ? scope->thread->ids[id.kind][id.axis]
                             : slice_fail(slicer, inst->type);
    Inst *digits = scope->thread ? slice_digits(slicer, scope->thread, inst) : NULL;
    if (digits)
        return digits;
    if (inst->op == SpvOpPhi)
        return home->continuing ? slice_loop_phi(slicer, scope, inst)
                                : slice_phi(slicer, scope, inst, home);
    if (inst->op == SpvOpLoad)
        return slice_load(slicer, scope, inst);
    if (!is_speculable(inst))
        return slice_fail(slicer, inst->type);
    Inst **operands = NEW_ARRAY(builder->module->arena, Inst *, inst->count);
    for (uint32_t i = 0; i < inst->count; i++)
        operands[i] = operand(inst, i) ? slice_value(slicer, scope, operand(inst, i)) : NULL;
    Inst *copy = inst_clone(builder->module, inst);
    for (uint32_t i = 0; i < inst->count; i++)
        if (operands[i])
            inst_set_operand(copy, i, operands[i]);
    move_to(builder, copy);
    return copy;
}

Inst *slice_value(Slicer *slicer, Scope *scope, Inst *value) {
    const Block *home = value->parent ? block_of(slicer->cfg, value->parent) : NULL;
    if (!home)
        return value;
    if (slicer->failed)
        scope = NULL;
    else if (scope != &slicer->common)
        scope = scope_of(slicer, scope, home->continuing ? home : home->loop);
    Inst *known = scope ? recall(scope, value, NULL) : NULL;
    if (known)
        return known;
    if (!scope || !slicer->fuel)
        return slice_fail(slicer, value->type);
    slicer->fuel--;
    Inst *sliced = slice_instruction(slicer, scope, value, home);
    *map_slot(slicer->lowering->module->arena, &slicer->slice->originals, &sliced->id,
              sizeof sliced->id) = value;
    return remember(slicer, scope, value, NULL, sliced);
}

static SliceFacts own_facts(const Slice *slice, const Inst *inst) {
    SliceFacts facts = {0};
    for (uint32_t i = 0; i < inst->count; i++) {
        SliceFacts more = operand(inst, i) ? facts_of(slice, operand(inst, i)) : (SliceFacts){0};
        facts.directions |= more.directions;
        facts.carried |= more.carried;
        facts.loops |= more.loops;
        facts.loaded |= more.loaded;
    }
    if (inst->op == OP_PLACE && literal(inst, 0) < DIRECTIONS)
        facts.directions = 1 << literal(inst, 0);
    if (inst->op == SpvOpLoad)
        facts.loaded |= facts.loops;
    if (inst->op == OP_ROUND || inst->op == OP_CARRIED)
        facts.loops |= 1 << literal(inst, 0);
    if (inst->op == OP_CARRIED)
        facts.carried |= 1 << literal(inst, 0);
    bool of_jammed = slice->jammed && (inst->op == OP_ROUND || inst->op == OP_CARRIED) &&
                     literal(inst, 0) == slice->jammed->index;
    // What such a loop carries still goes from one round to the next.
    if (of_jammed)
        facts.directions = inst->op == OP_ROUND ? 1 << ROW : facts.directions & ~(1 << ROW);
    if (inst->op == OP_FINAL) {
        const SliceLoop *outer = slice->loops[literal(inst, 0)].outer;
        facts.loops = outer ? 1 << outer->index : 0;
    }
    return facts;
}

// Only carried values lead back to earlier instructions, so this soon settles.
static void find_facts(Module *module, Slice *slice) {
    slice->facts = NEW_ARRAY(module->arena, SliceFacts, module->bound);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_CHILD (inst, slice->block) {
            SliceFacts old = slice->facts[inst->id], new = own_facts(slice, inst);
            changed |= old.directions != new.directions || old.carried != new.carried ||
                       old.loops != new.loops || old.loaded != new.loaded;
            slice->facts[inst->id] = new;
        }
    }
}

static bool loops_agree(const Slice *slice, bool to_unroll) {
    for (const SliceLoop *loop = slice->loops; loop < slice->loops + slice->loop_count; loop++) {
        SliceFacts own = facts_of(slice, loop->own_trips);
        if ((facts_of(slice, loop->trips).directions && !to_unroll) || own.carried ||
            own.loops >> loop->index & 1 ||
            (!loop->outer && facts_of(slice, loop->reached).carried))
            return false;
    }
    return true;
}

// What a loop does to workgroup memory is left to the caller, who sees to all of that.
static bool has_effect(const Inst *inst) {
    return inst_effect(inst) == EFFECT_WRITES && inst->op != SpvOpControlBarrier &&
           inst->op != SpvOpMemoryBarrier &&
           !(inst->op == SpvOpStore && is_access_to(inst, SpvStorageClassWorkgroup));
}

static bool is_used_outside(const Cfg *cfg, const Inst *value, const Block *header) {
    EACH_USE (use, value)
        if (!construct_holds(header, block_of(cfg, use->user->parent)))
            return true;
    return false;
}

static void slice_results(Slicer *slicer, Scope *scope, const Block *header) {
    InstList leaving = {0};
    for (const Block *block = header; block < header->merge; block++)
        EACH_CHILD (inst, block->label) {
            slicer->failed |= has_effect(inst);
            if (is_used_outside(slicer->cfg, inst, header))
                PUSH(slicer->builder.module->arena, leaving, inst);
        }
    slicer->failed |= !leaving.count;
    for (uint32_t i = 0; i < leaving.count; i++) {
        SliceResult result = {leaving.items[i], slice_value(slicer, scope, leaving.items[i])};
        PUSH(slicer->builder.module->arena, slicer->slice->results, result);
    }
}

// The scope of the rounds of the loop that holds the others.
static Scope *slice_counters(Slicer *slicer, Scope *top, const Block *loop) {
    Scope *after = scope_of(slicer, top, loop);
    if (!after) {
        slicer->failed = true;
        return top;
    }
    Scope *rounds = recall(after, loop, NULL);
    EACH_CHILD (inst, loop->label) {
        if (inst->op != SpvOpPhi)
            continue;
        SliceResult result = {inst, slice_value(slicer, rounds, inst)};
        PUSH(slicer->builder.module->arena, slicer->slice->results, result);
    }
    slicer->slice->by_rounds = true;
    slicer->failed |= rounds->loop->trips != rounds->loop->own_trips;
    return rounds;
}

static Place add_place(Slicer *slicer) {
    Module *module = slicer->lowering->module;
    Slice *slice = slicer->slice;
    Inst *u32 = type_u32(module);
    Place place = {.plane = add_leaf(slicer, OP_PLACE, u32, PART_PLANE),
                   .cuts = {slice->cuts[0], slice->cuts[1]}};
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        place.at[way] = add_leaf(slicer, OP_PLACE, u32, way);
    for (uint32_t axis = 0; axis < 3; axis++)
        place.others[axis] = add_leaf(slicer, OP_PLACE, u32, PART_OTHERS + axis);
    return place;
}

Slice *slice_loops(Lowering *lowering, const Cfg *cfg, Grid grid, InstList headers,
                   bool to_unroll) {
    Module *module = lowering->module;
    Slice *slice = NEW(module->arena, Slice);
    *slice = (Slice){grid, block_new(module)};
    Slicer slicer = {lowering,    cfg, slice, {module, slice->block}, .to_unroll = to_unroll,
                     .fuel = FUEL};
    slice_cuts(&slicer);
    slicer.thread = grid_thread(lowering, &slicer.builder, &grid, add_place(&slicer));
    Scope top = {.thread = &slicer.thread};
    const Block *outer = block_of(cfg, headers.items[0])->loop;
    Scope *scope = outer ? slice_counters(&slicer, &top, outer) : &top;
    for (uint32_t i = 0; i < headers.count; i++)
        slice_results(&slicer, scope, block_of(cfg, headers.items[i]));
    if (!slicer.failed)
        find_facts(module, slice);
    if (!slicer.failed && loops_agree(slice, to_unroll))
        return slice;
    slice_discard(slice);
    return NULL;
}

bool slice_jam(Module *module, Slice *slice, const SliceLoop *loop) {
    slice->jammed = loop;
    find_facts(module, slice);
    for (const SliceLoop *inner = loop + 1; inner < slice->loops + slice->loop_count; inner++)
        for (uint32_t i = 0; inner->outer == loop && i < inner->carried.count; i++)
            if (facts_of(slice, inner->carried.items[i]).carried >> loop->index & 1)
                return false;
    return loops_agree(slice, false);
}

void slice_discard(Slice *slice) {
    inst_remove(slice->block);
}
