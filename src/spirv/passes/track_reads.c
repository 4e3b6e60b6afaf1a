// Makes a read outside an array a fault only once its value is used.
//
// Real kernels read past their arrays and throw the value away, as in the arm that a select leaves.
// Where analysis/read_flow.h cannot tell that a value is always used, the value gets a shadow: a
// u32 that is 0, or the site of a read outside on which it depends. A use notes the shadow:
//
//     v = a[i];                   v = a[i];  v_shadow = i < a_length ? 0 : 1;
//     w = i < n ? v : 0;    =>    w = i < n ? v : 0;  w_shadow = i < n ? v_shadow : 0;
//     c[k] = w;                   if (w_shadow) fault(w_shadow);  c[k] = w;
//
// The pass adds no branch, so the control flow that its caller found stays true.
#include "spirv/opcodes.h"
#include "spirv/passes/bounds.h"

// A local array has a bit for each of this many cells. Those of a longer one share the bits.
enum { CELL_WORDS = 4, MOST_CELLS = 32 * CELL_WORDS, MERGE_FUEL = 200 };

// One for each component of a vector that is split. NULL stands for 0.
typedef struct Shadow {
    Inst *parts[4];
    uint32_t count;
} Shadow;

// The variables that stand beside a local array, or a quiet construct.
typedef struct Holder {
    Inst *shadow;           // of the last value in it that had one
    Inst *bits[CELL_WORDS]; // which cells of an array have one
} Holder;

typedef struct ShadowPhi {
    const Inst *phi;
    const Shadow *shadow; // phis, which get their operands last
} ShadowPhi;

typedef struct Tracker {
    Lowering *lowering;
    const ReadFlow *flow;
    Builder builder;
    const Block *block; // that the builder is in
    Inst *zero;
    Shadow **shadows; // by Inst.id
    Holder **holders; // likewise
    Inst **sources;   // likewise: the shadow that a read has of its own
    LIST(ShadowPhi) phis;
} Tracker;

static bool is_tracked(const Tracker *tracker, const Inst *inst) {
    return flow_of(tracker->flow, inst) & FLOW_TRACKED;
}

// Whether `whole` was merged from all that `part` was.
static bool includes(const Inst *whole, const Inst *part, uint32_t *fuel) {
    if (whole == part || !*fuel)
        return whole == part;
    --*fuel;
    if (part->op == SpvOpExtInst)
        return includes(whole, operand(part, 2), fuel) && includes(whole, operand(part, 3), fuel);
    return whole->op == SpvOpExtInst &&
           (includes(operand(whole, 2), part, fuel) || includes(operand(whole, 3), part, fuel));
}

static Inst *merge(Tracker *tracker, Inst *a, Inst *b) {
    if (!b || (a && includes(a, b, &(uint32_t){MERGE_FUEL})))
        return a;
    if (!a || includes(b, a, &(uint32_t){MERGE_FUEL}))
        return b;
    return build_glsl(&tracker->builder, GLSLstd450UMax, a->type, INSTS(a, b));
}

static Inst *or_zero(const Tracker *tracker, Inst *shadow) {
    return shadow ? shadow : tracker->zero;
}

static Inst *choose(Tracker *tracker, Inst *condition, Inst *if_true, Inst *if_false) {
    return if_true == if_false
               ? if_true
               : build_select(&tracker->builder, condition, or_zero(tracker, if_true),
                              or_zero(tracker, if_false));
}

static Inst *is_bad(Tracker *tracker, Inst *shadow) {
    return build_with(&tracker->builder, SpvOpINotEqual, or_zero(tracker, shadow), 0);
}

static Inst *variable_in(Tracker *tracker, Inst **place) {
    if (!*place) {
        *place = build_variable(&tracker->builder, tracker->zero->type);
        (*place)->name = "shadow";
    }
    return *place;
}

static Holder *holder_of(Tracker *tracker, const Inst *owner) {
    Holder **holder = &tracker->holders[owner->id];
    if (!*holder) {
        *holder = NEW(tracker->lowering->module->arena, Holder);
        variable_in(tracker, &(*holder)->shadow);
    }
    return *holder;
}

static bool keeps_branches(const Tracker *tracker, const Block *header) {
    return (flow_of(tracker->flow, header->label) & (FLOW_TRACKED | FLOW_SURE)) == FLOW_TRACKED;
}

// That of the branches which a thread has taken in a quiet construct.
static Inst *branch_shadow(Tracker *tracker, const Block *header) {
    return keeps_branches(tracker, header)
               ? build_load(&tracker->builder, holder_of(tracker, header->label)->shadow)
               : NULL;
}

// Of one component of an operand, at the builder's place.
static Inst *part_of(Tracker *tracker, const Inst *value, uint32_t component) {
    if (!value || value->id >= tracker->flow->bound || value->op == SpvOpLabel)
        return NULL;
    const Shadow *own = tracker->shadows[value->id];
    Inst *shadow = own ? own->parts[own->count > 1 ? component : 0] : NULL;
    const Block *home = value->parent ? block_of(tracker->flow->cfg, value->parent) : NULL;
    for (const Block *header = !home              ? NULL
                               : home->continuing ? home
                                                  : home->construct;
         header && !construct_holds(header, tracker->block); header = header->construct)
        shadow = merge(tracker, shadow, branch_shadow(tracker, header));
    return shadow;
}

static Inst *whole_of(Tracker *tracker, const Inst *value) {
    Inst *shadow = part_of(tracker, value, 0);
    const Shadow *own = value && value->id < tracker->flow->bound ? tracker->shadows[value->id] : 0;
    for (uint32_t i = 1; own && i < own->count; i++)
        shadow = merge(tracker, shadow, own->parts[i]);
    return shadow;
}

static Inst *of_operands(Tracker *tracker, const Inst *inst, uint32_t first) {
    Inst *shadow = NULL;
    for (uint32_t i = first; i < inst->count; i++)
        shadow = merge(tracker, shadow, whole_of(tracker, operand(inst, i)));
    return shadow;
}

static void note_use(Tracker *tracker, Inst *shadow) {
    if (shadow)
        note_fault(tracker->lowering, &tracker->builder, is_bad(tracker, shadow), shadow, NULL);
}

// A tile's edge is harmless in a thread that the user asked for.
static void note_tile_store(Tracker *tracker, Inst *shadow) {
    Lowering *lowering = tracker->lowering;
    if (!shadow || !lowering->variant->rounded)
        return;
    Inst *added = is_added_thread(lowering, &tracker->builder, lowering->variant->rounded);
    note_fault(lowering, &tracker->builder,
               build_binary(&tracker->builder, SpvOpLogicalAnd, added, is_bad(tracker, shadow)),
               shadow, NULL);
}

// The scalars, vectors and matrices in a type. It stops counting past MOST_CELLS.
static uint32_t cells_in(const Inst *type) {
    uint64_t count = type->op != SpvOpTypeStruct;
    if (type->op == SpvOpTypeArray)
        count = (uint64_t)type_child_count(type) * cells_in(type_child(type, 0));
    for (uint32_t i = 0; type->op == SpvOpTypeStruct && i < type->count && count <= MOST_CELLS; i++)
        count += cells_in(operand(type, i));
    return MIN(count, MOST_CELLS + 1);
}

typedef struct Cells {
    Inst *masks[CELL_WORDS]; // the bits that an access may touch
    uint32_t words;
    bool exact; // it covers all that those bits stand for
} Cells;

static Cells cells_of(Tracker *tracker, const Inst *access) {
    Builder *builder = &tracker->builder;
    const Inst *type = type_child(access_variable(access)->type, 0);
    uint32_t total = cells_in(type), position = 0;
    Inst *cell = tracker->zero;
    for (; position < access_depth(access) && !op_has(type->op, TRAIT_NUMERIC_TYPE); position++) {
        Inst *index = access_index(access, position);
        uint32_t member = type->op == SpvOpTypeStruct ? literal(index, 0) : 0;
        for (uint32_t i = 0; i < member; i++)
            cell = build_with(builder, SpvOpIAdd, cell, cells_in(operand(type, i)));
        if (type->op == SpvOpTypeArray)
            cell = build_binary(builder, SpvOpIAdd, cell,
                                build_with(builder, SpvOpIMul, index, cells_in(operand(type, 0))));
        type = type_child(type, member);
    }
    bool one = cells_in(type) == 1;
    Cells cells = {.words = MIN(divide_up(total, 32), CELL_WORDS),
                   .exact = !access_depth(access) ||
                            (one && position == access_depth(access) && total <= MOST_CELLS)};
    Inst *word = build_with(builder, SpvOpShiftRightLogical, cell, 5);
    word = build_with(builder, SpvOpUMod, word, cells.words);
    Inst *bit = build_binary(builder, SpvOpShiftLeftLogical, constant_u32(builder->module, 1),
                             build_with(builder, SpvOpBitwiseAnd, cell, 31));
    for (uint32_t i = 0; i < cells.words; i++)
        cells.masks[i] = one ? choose(tracker, build_with(builder, SpvOpIEqual, word, i), bit, NULL)
                             : constant_u32(builder->module, UINT32_MAX);
    return cells;
}

static void store_cells(Tracker *tracker, const Inst *store, Inst *shadow) {
    Builder *builder = &tracker->builder;
    Holder *holder = holder_of(tracker, access_variable(store));
    Cells cells = cells_of(tracker, store);
    Inst *bad = is_bad(tracker, shadow);
    for (uint32_t i = 0; i < cells.words; i++) {
        Inst *old = build_load(builder, variable_in(tracker, &holder->bits[i]));
        Inst *set = build_binary(builder, SpvOpBitwiseOr, old, cells.masks[i]);
        Inst *cleared = build_binary(builder, SpvOpBitwiseXor, set, cells.masks[i]);
        build_store(builder, holder->bits[i],
                    choose(tracker, bad, set, cells.exact ? cleared : old));
    }
    build_store(builder, holder->shadow,
                choose(tracker, bad, shadow, build_load(builder, holder->shadow)));
}

static Inst *load_cells(Tracker *tracker, const Inst *load) {
    Builder *builder = &tracker->builder;
    Holder *holder = holder_of(tracker, access_variable(load));
    Cells cells = cells_of(tracker, load);
    Inst *set = tracker->zero;
    for (uint32_t i = 0; i < cells.words; i++) {
        Inst *bits = build_load(builder, variable_in(tracker, &holder->bits[i]));
        set = build_binary(builder, SpvOpBitwiseOr, set,
                           build_binary(builder, SpvOpBitwiseAnd, bits, cells.masks[i]));
    }
    return choose(tracker, is_bad(tracker, set), build_load(builder, holder->shadow), NULL);
}

static Inst *component_of(Tracker *tracker, Inst *value, uint32_t component) {
    return value->type->op == SpvOpTypeVector ? build_extract(&tracker->builder, value, component)
                                              : value;
}

// An operand that is good and decides the result hides the other, as in `i < n && a[i] > 0`.
static Inst *of_logical(Tracker *tracker, const Inst *inst, uint32_t component) {
    Builder *builder = &tracker->builder;
    Inst *sides[] = {part_of(tracker, operand(inst, 0), component),
                     part_of(tracker, operand(inst, 1), component)};
    Inst *shadow = merge(tracker, sides[0], sides[1]);
    for (uint32_t i = 0; i < 2; i++) {
        if (!sides[!i])
            continue;
        Inst *value = component_of(tracker, operand(inst, i), component);
        Inst *undecided = inst->op == SpvOpLogicalAnd ? value : build_not(builder, value);
        shadow = choose(tracker,
                        build_binary(builder, SpvOpLogicalOr, undecided, is_bad(tracker, sides[i])),
                        shadow, NULL);
    }
    return shadow;
}

// Code that loads bytes from any offset joins two words, and may then mask the second one away.
static Inst *of_masked_shift(Tracker *tracker, const Inst *shift) {
    Builder *builder = &tracker->builder;
    Inst *count = build_with(builder, SpvOpBitwiseAnd, operand(shift, 1), 31);
    Inst *kept = build_binary(builder, SpvOpShiftRightLogical,
                              constant_u32(builder->module, masked_shift_bits(shift)), count);
    Inst *shadow = choose(tracker, build_with(builder, SpvOpINotEqual, kept, 0),
                          part_of(tracker, operand(shift, 0), 0), NULL);
    return merge(tracker, shadow, part_of(tracker, operand(shift, 1), 0));
}

static Inst *of_constructed(Tracker *tracker, const Inst *construct, uint32_t component) {
    uint32_t i = 0;
    while (component >= type_components(operand(construct, i)->type))
        component -= type_components(operand(construct, i++)->type);
    return part_of(tracker, operand(construct, i), component);
}

// Of a component of a split vector; or with `component` 0, of any other value as a whole.
static Inst *of_result(Tracker *tracker, const Inst *inst, uint32_t component, bool split) {
    Inst *first = operand(inst, 0), *shadow = NULL;
    uint32_t first_count = inst->op == SpvOpExtInst ? 1 : type_components(first->type);
    if (inst->op == SpvOpSelect) {
        Inst *if_true = part_of(tracker, operand(inst, 1), component);
        Inst *if_false = part_of(tracker, operand(inst, 2), component);
        shadow = choose(tracker, component_of(tracker, first, component), if_true, if_false);
        return merge(tracker, shadow, part_of(tracker, first, component));
    }
    if ((inst->op == SpvOpLogicalAnd || inst->op == SpvOpLogicalOr) && (split || first_count == 1))
        return of_logical(tracker, inst, component);
    if (inst->op == SpvOpCompositeExtract && first->type->op == SpvOpTypeVector)
        return part_of(tracker, first, literal(inst, 1));
    if (masked_shift_bits(inst) != UINT32_MAX)
        return of_masked_shift(tracker, inst);
    if (!split)
        return of_operands(tracker, inst, 0);
    if (inst->op == SpvOpCompositeConstruct)
        return of_constructed(tracker, inst, component);
    if (inst->op == SpvOpCompositeInsert)
        return part_of(tracker, operand(inst, literal(inst, 2) != component), component);
    if (inst->op == SpvOpVectorShuffle) {
        uint32_t picked = literal(inst, 2 + component);
        bool second = picked >= first_count;
        return picked == UINT32_MAX
                   ? NULL
                   : part_of(tracker, operand(inst, second), picked - second * first_count);
    }
    for (uint32_t i = 0; i < inst->count; i++)
        shadow = merge(tracker, shadow, part_of(tracker, operand(inst, i), component));
    return shadow;
}

static Shadow *new_shadow(Tracker *tracker, const Inst *inst) {
    Shadow *shadow = tracker->shadows[inst->id] = NEW(tracker->lowering->module->arena, Shadow);
    shadow->count = flow_of(tracker->flow, inst) & FLOW_SPLIT ? type_components(inst->type) : 1;
    return shadow;
}

static void settle_if_sure(Tracker *tracker, const Inst *inst) {
    if (!(flow_of(tracker->flow, inst) & FLOW_SURE))
        return;
    note_use(tracker, whole_of(tracker, inst));
    tracker->shadows[inst->id] = NULL;
}

static void track_access(Tracker *tracker, const Inst *access) {
    if (!access_writes(access) && !is_tracked(tracker, access))
        return;
    Inst *place = access_depth(access) ? of_operands(tracker, operand(access, 0), 1) : NULL;
    bool local = is_access_to(access, SpvStorageClassFunction);
    bool has_cells = local && is_tracked(tracker, access_variable(access));
    if (!access_writes(access)) {
        Inst *shadow = merge(tracker, place, tracker->sources[access->id]);
        new_shadow(tracker, access)->parts[0] =
            merge(tracker, shadow, has_cells ? load_cells(tracker, access) : NULL);
        settle_if_sure(tracker, access);
        return;
    }
    Inst *value = of_operands(tracker, access, 1);
    bool is_kept = is_tile_store(access) || (local && access->op == SpvOpStore);
    note_use(tracker, is_kept ? place : merge(tracker, place, value));
    if (is_tile_store(access))
        note_tile_store(tracker, value);
    else if (has_cells && is_kept)
        store_cells(tracker, access, value);
}

static void track_branch(Tracker *tracker, const Inst *branch) {
    const Block *block = tracker->block, *quiet = quiet_construct(tracker->flow, block);
    Inst *shadow = branch->op == SpvOpBranch || picks_equal_code(branch)
                       ? NULL
                       : whole_of(tracker, operand(branch, 0));
    const Block *entered = block->merge && !block->continuing ? block : NULL;
    if (branch->op == SpvOpBranch && block_of(tracker->flow->cfg, operand(branch, 0)) > block)
        entered = block_of(tracker->flow->cfg, operand(branch, 0));
    if (entered && (entered == block || entered->continuing) && keeps_branches(tracker, entered))
        build_store(&tracker->builder, holder_of(tracker, entered->label)->shadow, tracker->zero);
    if (!quiet || flow_of(tracker->flow, quiet->label) & FLOW_SURE) {
        note_use(tracker, shadow);
    } else if (shadow && is_tracked(tracker, quiet->label)) {
        build_store(&tracker->builder, holder_of(tracker, quiet->label)->shadow,
                    merge(tracker, branch_shadow(tracker, quiet), shadow));
        if (stores_to_tiles(tracker->flow, quiet))
            note_tile_store(tracker, shadow);
    }
}

static void track_value(Tracker *tracker, const Inst *inst) {
    Shadow *shadow = new_shadow(tracker, inst);
    for (uint32_t i = 0; i < shadow->count; i++)
        shadow->parts[i] = merge(tracker, of_result(tracker, inst, i, shadow->count > 1),
                                 tracker->sources[inst->id]);
    settle_if_sure(tracker, inst);
}

static void track_phi(Tracker *tracker, Inst *phi) {
    Module *module = tracker->lowering->module;
    Shadow *shadow = new_shadow(tracker, phi);
    for (uint32_t i = 0; i < shadow->count; i++)
        shadow->parts[i] = build(&tracker->builder, SpvOpPhi, tracker->zero->type, NULL, 0);
    PUSH(module->arena, tracker->phis, (ShadowPhi){phi, shadow});
    // A loop's header has no room for code.
    Inst *code = tracker->block->continuing ? operand(phi->parent->last, 0)->first : phi;
    while (code->op == SpvOpPhi)
        code = code->next;
    tracker->builder = builder_before(module, code);
    settle_if_sure(tracker, phi);
}

static void track_block(Tracker *tracker, const Block *block) {
    Module *module = tracker->lowering->module;
    tracker->block = block;
    InstList own = {0};
    EACH_CHILD (inst, block->label)
        if (inst->id < tracker->flow->bound && !is_access_chain(inst) && inst->op != SpvOpVariable)
            PUSH(module->arena, own, inst);
    for (uint32_t i = 0; i < own.count; i++) {
        Inst *inst = own.items[i];
        tracker->builder = is_branch(inst) ? builder_at_end(module, block->label)
                                           : builder_before(module, access_start(inst));
        if (inst->op == SpvOpPhi && is_tracked(tracker, inst)) {
            track_phi(tracker, inst);
        } else if (is_access(inst)) {
            track_access(tracker, inst);
        } else if (is_branch(inst)) {
            track_branch(tracker, inst);
        } else if (inst_effect(inst) == EFFECT_NONE && is_tracked(tracker, inst)) {
            track_value(tracker, inst);
        } else if (inst->op != SpvOpPhi && inst_effect(inst) > EFFECT_NONE &&
                   inst_effect(inst) < EFFECT_STRUCTURE) {
            note_use(tracker, of_operands(tracker, inst, 0));
        }
    }
}

// A phi takes the shadow of each value, and of the branches of the construct that it ends.
static void feed_phi(Tracker *tracker, const Inst *phi, const Shadow *shadow) {
    Module *module = tracker->lowering->module;
    const Cfg *cfg = tracker->flow->cfg;
    const Block *home = block_of(cfg, phi->parent);
    for (uint32_t i = 0; i < phi->count; i += 2) {
        Inst *label = operand(phi, i + 1);
        tracker->builder = builder_at_end(module, label);
        tracker->block = block_of(cfg, label);
        const Block *ended = tracker->block->merge ? tracker->block : tracker->block->construct;
        while (ended && ended->merge != home)
            ended = ended->construct;
        Inst *branches = ended ? branch_shadow(tracker, ended) : NULL;
        for (uint32_t part = 0; part < shadow->count; part++) {
            Inst *value = merge(tracker, part_of(tracker, operand(phi, i), part), branches);
            inst_add_operand(module, shadow->parts[part], or_zero(tracker, value));
            inst_add_operand(module, shadow->parts[part], label);
        }
    }
}

void track_reads(Lowering *lowering, const ReadFlow *flow, const TrackedRead *reads,
                 uint32_t count) {
    Module *module = lowering->module;
    Tracker tracker = {lowering,
                       flow,
                       .zero = constant_u32(module, 0),
                       .shadows = NEW_ARRAY(module->arena, Shadow *, flow->bound),
                       .holders = NEW_ARRAY(module->arena, Holder *, flow->bound),
                       .sources = NEW_ARRAY(module->arena, Inst *, flow->bound)};
    for (const TrackedRead *read = reads; read < reads + count; read++) {
        tracker.builder = builder_before(module, access_start(read->read));
        Inst *own = choose(&tracker, read->inside, NULL, constant_u32(module, read->site));
        tracker.sources[read->read->id] = merge(&tracker, tracker.sources[read->read->id], own);
    }
    for (const Block *block = flow->cfg->blocks; block < flow->cfg->blocks + flow->cfg->count;
         block++)
        track_block(&tracker, block);
    for (uint32_t i = 0; i < tracker.phis.count; i++)
        feed_phi(&tracker, tracker.phis.items[i].phi, tracker.phis.items[i].shadow);
}
