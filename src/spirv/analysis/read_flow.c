#include "spirv/analysis/read_flow.h"

#include "spirv/analysis/range.h"
#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

// A search for a path with no use gives up after this many blocks, and the value is tracked.
enum { LONGEST_SEARCH = 400 };

enum { EFFECTS_OUTSIDE = 1, EFFECTS_ON_TILES = 2 };
// Beside the FLOW_ flags, while the analysis runs.
enum {
    REACHED = 8,
    USEFUL = 16,
    SURE_AT_FIRST = 32 // a loop's phi, which is sure to be used in the first round
};

typedef struct Edge {
    Inst *to;           // NULL for a use
    const Operand *use; // NULL unless all of the value goes this way whenever its user runs
    bool takes_part;    // though it takes all of a value that is one read
} Edge;

typedef struct Node {
    Inst *inst;
    uint32_t first_edge, end_edge;
} Node;

typedef struct Analysis {
    Module *module;
    ReadFlow flow;
    bool tiles_count;
    LIST(Node) nodes;
    LIST(Edge) edges;
    // By Block.index, for one search.
    uint32_t search, *uses_it, *visited;
    const Inst **phi_block; // the successor in which a phi uses it, where `feeds_phi` is set
    uint32_t *feeds_phi;
    LIST(const Block *) pending;
} Analysis;

bool construct_is_closed(const Cfg *cfg, const Block *header) {
    for (const Block *block = header; block < header->merge; block++) {
        const Inst *branch = block->label->last;
        if (block->reachable && !is_branch(branch))
            return false;
        for (uint32_t i = 0; block->reachable && i < branch->count; i++) {
            const Block *target = branch_target(branch, i) ? block_of(cfg, operand(branch, i)) : 0;
            if (target && target != header->merge && !construct_holds(header, target))
                return false;
        }
    }
    return true;
}

bool picks_equal_code(const Inst *inst) {
    return inst->op == SpvOpBranchConditional &&
           find_decoration(inst, NO_MEMBER, SpvDecorationUserSemantic);
}

void mark_equal_code(Module *module, Inst *branch) {
    decorate_text(module, branch, SpvDecorationUserSemantic, "equal code");
}

// A matrix that overhangs its array is all zeros, so that is more than a tile's edge.
bool is_tile_store(const Inst *inst) {
    return is_access_to(inst, SpvStorageClassWorkgroup) && access_writes(inst) && !inst->uses &&
           !op_has(inst->op, TRAIT_COOPERATIVE);
}

bool is_componentwise(const Inst *inst) {
    enum {
        TRAITS = TRAIT_CONVERTS | TRAIT_RESIZES | TRAIT_INTEGER_MATH | TRAIT_FLOAT_MATH |
                 TRAIT_LOGICAL | TRAIT_INTEGER_COMPARISON | TRAIT_FLOAT_COMPARISON | TRAIT_SHIFT |
                 TRAIT_BITWISE
    };
    SpvOp op = inst->op;
    if (op == SpvOpExtInst)
        return glsl_family(literal(inst, 1)) <= GLSL_ELEMENTARY ||
               glsl_family(literal(inst, 1)) == GLSL_MIN_MAX;
    if (op == SpvOpBitcast)
        return type_components(inst->type) == type_components(operand(inst, 0)->type);
    return op_has(op, TRAITS) || op == SpvOpSelect || op == SpvOpPhi ||
           op == SpvOpVectorTimesScalar || op == SpvOpCopyObject;
}

static void find_effects(Analysis *analysis) {
    const Cfg *cfg = analysis->flow.cfg;
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        uint8_t effects = block->merge && !construct_is_closed(cfg, block) ? EFFECTS_OUTSIDE : 0;
        analysis->flow.effects[block->index] |= effects;
        effects = 0;
        EACH_CHILD (inst, block->label)
            if (inst_effect(inst) == EFFECT_WRITES || is_collective(inst))
                effects |= is_tile_store(inst) ? EFFECTS_ON_TILES : EFFECTS_OUTSIDE;
        for (const Block *header = block->construct; effects && header; header = header->construct)
            analysis->flow.effects[header->index] |= effects;
    }
}

const Block *quiet_construct(const ReadFlow *flow, const Block *block) {
    const Block *header = block->merge ? block : block->construct;
    while (header && flow->effects[header->index] & EFFECTS_OUTSIDE)
        header = header->construct;
    return header;
}

bool stores_to_tiles(const ReadFlow *flow, const Block *header) {
    return flow->effects[header->index] & EFFECTS_ON_TILES;
}

static void reach(Analysis *analysis, Inst *inst) {
    if (!(analysis->flow.flags[inst->id] & REACHED))
        PUSH(analysis->module->arena, analysis->nodes, (Node){inst});
    analysis->flow.flags[inst->id] |= REACHED;
}

static void add_edge(Analysis *analysis, Edge edge) {
    PUSH(analysis->module->arena, analysis->edges, edge);
    if (edge.to)
        reach(analysis, edge.to);
}

static bool is_word(const Inst *value) {
    return value->type && value->type->op == SpvOpTypeInt && type_bits(value->type) == 32;
}

// The bits of a word that its users may look at. All of them, once the fuel has run out.
static uint32_t demanded_bits(const Inst *value, uint32_t *fuel) {
    uint32_t bits = 0;
    EACH_USE (use, value) {
        const Inst *user = use->user;
        SpvOp op = user->op;
        uint64_t other = 0;
        bool known = user->count == 2 && operand(user, use == user->operands) &&
                     constant_value(operand(user, use == user->operands), &other);
        bool shifts = op == SpvOpShiftRightLogical && use == user->operands && known;
        bool keeps_places = op_has(op, TRAIT_BITWISE) || op == SpvOpSelect || op == SpvOpBitcast;
        if (!*fuel || !is_word(user) || !(shifts || keeps_places))
            return UINT32_MAX;
        --*fuel;
        uint32_t wanted = demanded_bits(user, fuel);
        bits |= shifts                           ? wanted << other % 32
                : op == SpvOpBitwiseAnd && known ? wanted & (uint32_t)other
                                                 : wanted;
    }
    return bits;
}

uint32_t masked_shift_bits(const Inst *inst) {
    enum { FUEL = 32 };
    if (inst->op != SpvOpShiftLeftLogical || !is_word(inst) || !is_word(operand(inst, 1)))
        return UINT32_MAX;
    uint32_t bits = demanded_bits(inst, &(uint32_t){FUEL});
    uint64_t count = 31;
    constant_value(operand(inst, 1), &count);
    return bits >> count % 32 ? UINT32_MAX : bits;
}

static Edge edge_through_value(const Operand *use) {
    Inst *user = use->user;
    bool may_drop = user->op == SpvOpSelect
                        ? use != user->operands
                        : user->op == SpvOpLogicalAnd || user->op == SpvOpLogicalOr ||
                              user->op == SpvOpCompositeInsert;
    may_drop |= use == user->operands && masked_shift_bits(user) != UINT32_MAX;
    return (Edge){user, may_drop ? NULL : use,
                  user->op == SpvOpCompositeExtract || user->op == SpvOpVectorExtractDynamic};
}

static bool shuffle_takes(const Operand *use) {
    const Inst *shuffle = use->user;
    uint32_t first_count = type_components(operand(shuffle, 0)->type);
    for (uint32_t i = 2; i < shuffle->count; i++)
        if ((literal(shuffle, i) < first_count) == (use == shuffle->operands))
            return true;
    return false;
}

static void follow_use(Analysis *analysis, const Operand *use) {
    Inst *user = use->user;
    const Block *quiet = NULL;
    Edge edge = {NULL, use};
    if (picks_equal_code(user))
        return;
    if (is_access_chain(user)) {
        Inst *access = user->uses->user;
        edge.to = access_writes(access) ? NULL : access;
    } else if (is_tile_store(user)) {
        if (!analysis->tiles_count)
            return;
        edge.use = NULL;
    } else if (user->op == SpvOpStore && is_access_to(user, SpvStorageClassFunction)) {
        edge = (Edge){access_variable(user)};
    } else if (is_branch(user) &&
               (quiet =
                    quiet_construct(&analysis->flow, block_of(analysis->flow.cfg, user->parent)))) {
        edge.to = quiet->label;
    } else if (user->op == SpvOpVectorShuffle) {
        edge = (Edge){user, shuffle_takes(use) ? use : NULL, true};
    } else if (user->op == SpvOpPhi || inst_effect(user) == EFFECT_NONE) {
        edge = edge_through_value(use);
    }
    add_edge(analysis, edge);
}

// Its branches decide the phis of its merge, and whatever is computed in it and used afterwards.
static void follow_construct(Analysis *analysis, const Block *header) {
    const Cfg *cfg = analysis->flow.cfg;
    if (analysis->tiles_count && stores_to_tiles(&analysis->flow, header))
        add_edge(analysis, (Edge){NULL});
    for (Inst *phi = header->merge->label->first; phi->op == SpvOpPhi; phi = phi->next)
        add_edge(analysis, (Edge){phi});
    for (const Block *block = header + !header->continuing; block < header->merge; block++)
        EACH_CHILD (inst, block->label)
            EACH_USE (use, inst)
                if (!construct_holds(header, block_of(cfg, use->user->parent)))
                    follow_use(analysis, use);
}

static void find_edges(Analysis *analysis) {
    for (uint32_t i = 0; i < analysis->nodes.count; i++) {
        Inst *inst = analysis->nodes.items[i].inst;
        analysis->nodes.items[i].first_edge = analysis->edges.count;
        if (inst->op == SpvOpLabel) {
            follow_construct(analysis, block_of(analysis->flow.cfg, inst));
        } else {
            EACH_USE (use, inst) {
                if (inst->op != SpvOpVariable)
                    follow_use(analysis, use);
                else if (access_of(use)->op == SpvOpLoad)
                    add_edge(analysis, (Edge){access_of(use)});
            }
        }
        analysis->nodes.items[i].end_edge = analysis->edges.count;
    }
}

static bool enters_loop(const Cfg *cfg, const Operand *use) {
    return use->user->op == SpvOpPhi &&
           block_of(cfg, use[1].def) < block_of(cfg, use->user->parent);
}

// The exit that the first round of a phi's loop cannot take, as its counter's limits show; or NULL.
static const Block *exit_passed_at_first(Analysis *analysis, const Inst *phi) {
    const Cfg *cfg = analysis->flow.cfg;
    const Block *loop = phi->op == SpvOpPhi ? block_of(cfg, phi->parent) : NULL;
    const Block *exit = loop && loop->continuing ? loop_sole_exit(cfg, loop) : NULL;
    Inst *branch = exit ? exit->label->last : NULL;
    Comparison stays;
    uint64_t ends[2];
    if (!exit ||
        !comparison_of(operand(branch, 0), operand(branch, 1) != loop->merge->label, &stays))
        return NULL;
    for (int side = 0; side < 2; side++) {
        const Inst *end = side ? stays.large : stays.small;
        if (end->op == SpvOpPhi && end->parent == loop->label)
            end = phi_value(end, loop_preheader(cfg, loop));
        if (!constant_value(end, &ends[side]))
            return NULL;
        ends[side] ^= stays.is_signed ? 1U << 31 : 0;
    }
    return ends[0] + stays.gap <= ends[1] ? exit : NULL;
}

// Marks the blocks, and the edges into phis, at which all of the value is sure to be used.
static void mark_uses(Analysis *analysis, const Node *node) {
    const Cfg *cfg = analysis->flow.cfg;
    for (uint32_t i = node->first_edge; i < node->end_edge; i++) {
        Edge edge = analysis->edges.items[i];
        uint8_t wanted = FLOW_SURE | (edge.use && enters_loop(cfg, edge.use) ? SURE_AT_FIRST : 0);
        if (!edge.use || (edge.to && !(flow_of(&analysis->flow, edge.to) & wanted)) ||
            (edge.takes_part && node->inst->op != SpvOpLoad && node->inst->op != SpvOpLabel))
            continue;
        const Inst *user = edge.use->user;
        if (user->op != SpvOpPhi) {
            analysis->uses_it[block_of(cfg, user->parent)->index] = analysis->search;
            continue;
        }
        uint32_t from = block_of(cfg, edge.use[1].def)->index;
        analysis->feeds_phi[from] = analysis->search;
        analysis->phi_block[from] = user->parent;
    }
}

// Whether every path from the value meets a use before it returns, or computes the value anew.
// The branches of a quiet construct are used once any value that comes out of it is.
static bool is_always_used(Analysis *analysis, const Node *node, const Block *passed_exit) {
    const Cfg *cfg = analysis->flow.cfg;
    bool is_construct = node->inst->op == SpvOpLabel;
    const Block *home =
        is_construct ? block_of(cfg, node->inst)->merge : block_of(cfg, node->inst->parent);
    for (const Inst *phi = home->label->first; is_construct && phi->op == SpvOpPhi; phi = phi->next)
        if (flow_of(&analysis->flow, phi) & FLOW_SURE)
            return true;
    uint32_t search = ++analysis->search;
    mark_uses(analysis, node);
    analysis->pending.count = 0;
    PUSH(analysis->module->arena, analysis->pending, home);
    for (uint32_t steps = 0; analysis->pending.count; steps++) {
        const Block *block = analysis->pending.items[--analysis->pending.count];
        const Inst *branch = block->label->last;
        if (analysis->uses_it[block->index] == search)
            continue;
        if (!is_branch(branch) || steps == LONGEST_SEARCH)
            return false;
        for (uint32_t i = 0; i < branch->count; i++) {
            const Inst *label = branch_target(branch, i);
            if (!label || (analysis->feeds_phi[block->index] == search &&
                           analysis->phi_block[block->index] == label))
                continue;
            const Block *next = block_of(cfg, label);
            if (block == passed_exit && next == home->merge)
                continue;
            if (next == home)
                return false;
            if (analysis->visited[next->index] != search)
                PUSH(analysis->module->arena, analysis->pending, next);
            analysis->visited[next->index] = search;
        }
    }
    return true;
}

// Starts from the hope that all are sure, so that a sum carried round a loop can be.
static void find_sure(Analysis *analysis) {
    uint8_t *flags = analysis->flow.flags;
    for (uint32_t i = 0; i < analysis->nodes.count; i++) {
        const Inst *inst = analysis->nodes.items[i].inst;
        flags[inst->id] |= inst->op != SpvOpVariable ? FLOW_SURE : 0;
        flags[inst->id] |= exit_passed_at_first(analysis, inst) ? SURE_AT_FIRST : 0;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (const Node *node = analysis->nodes.items + analysis->nodes.count;
             node-- != analysis->nodes.items;) {
            uint8_t *own = &flags[node->inst->id], before = *own;
            if (*own & FLOW_SURE && !is_always_used(analysis, node, NULL))
                *own &= ~FLOW_SURE;
            if ((*own & (FLOW_SURE | SURE_AT_FIRST)) == SURE_AT_FIRST &&
                !is_always_used(analysis, node, exit_passed_at_first(analysis, node->inst)))
                *own &= ~SURE_AT_FIRST;
            changed |= *own != before;
        }
    }
}

// Those from which some path leads to a use.
static void find_useful(Analysis *analysis) {
    uint8_t *flags = analysis->flow.flags;
    for (bool changed = true; changed;) {
        changed = false;
        for (const Node *node = analysis->nodes.items + analysis->nodes.count;
             node-- != analysis->nodes.items;)
            for (uint32_t i = node->first_edge;
                 i < node->end_edge && !(flags[node->inst->id] & USEFUL); i++) {
                const Inst *to = analysis->edges.items[i].to;
                changed |= !to || flags[to->id] & USEFUL;
                flags[node->inst->id] |= !to || flags[to->id] & USEFUL ? USEFUL : 0;
            }
    }
}

static uint8_t flags_passed(const Inst *from, uint8_t flags, const Inst *to) {
    if (!to->type || to->type->op != SpvOpTypeVector || to->op == SpvOpLoad)
        return FLOW_TRACKED;
    bool gathers = to->op == SpvOpCompositeConstruct || to->op == SpvOpCompositeInsert ||
                   to->op == SpvOpVectorShuffle;
    bool picks = to->op == SpvOpSelect && operand(to, 0)->type->op == SpvOpTypeVector;
    bool stays_split = flags & FLOW_SPLIT && from->type && is_componentwise(to);
    return FLOW_TRACKED | (gathers || picks || stays_split ? FLOW_SPLIT : 0);
}

// Tracking ends at a sure value, which is reported there.
static void find_tracked(Analysis *analysis, InstList reads) {
    uint8_t *flags = analysis->flow.flags;
    for (uint32_t i = 0; i < reads.count; i++)
        if ((flags[reads.items[i]->id] & (USEFUL | FLOW_SURE)) == USEFUL)
            flags[reads.items[i]->id] |= FLOW_TRACKED;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t n = 0; n < analysis->nodes.count; n++) {
            const Node *node = &analysis->nodes.items[n];
            uint8_t own = flags[node->inst->id];
            for (uint32_t i = node->first_edge;
                 (own & (FLOW_TRACKED | FLOW_SURE)) == FLOW_TRACKED && i < node->end_edge; i++) {
                const Inst *to = analysis->edges.items[i].to;
                uint8_t more = to && flags[to->id] & USEFUL ? flags_passed(node->inst, own, to) : 0;
                changed |= more && more & ~flags[to->id];
                if (more)
                    flags[to->id] |= more;
            }
        }
    }
}

ReadFlow find_read_flow(Module *module, const Cfg *cfg, InstList reads, bool tiles_count) {
    Arena *arena = module->arena;
    Analysis analysis = {module,
                         {cfg, NEW_ARRAY(arena, uint8_t, module->bound), module->bound,
                          NEW_ARRAY(arena, uint8_t, cfg->count)},
                         tiles_count,
                         .uses_it = NEW_ARRAY(arena, uint32_t, cfg->count),
                         .visited = NEW_ARRAY(arena, uint32_t, cfg->count),
                         .phi_block = NEW_ARRAY(arena, const Inst *, cfg->count),
                         .feeds_phi = NEW_ARRAY(arena, uint32_t, cfg->count)};
    if (!reads.count)
        return analysis.flow;
    find_effects(&analysis);
    for (uint32_t i = 0; i < reads.count; i++)
        reach(&analysis, reads.items[i]);
    find_edges(&analysis);
    find_sure(&analysis);
    find_useful(&analysis);
    find_tracked(&analysis, reads);
    return analysis.flow;
}
