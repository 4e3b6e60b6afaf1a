// Sees through the tiles that a user has made. Where each thread stores one element of a workgroup
// array, and then all wait at a barrier, the index of a load says which thread stored what it gets.
// The load becomes that thread's expression, so the slice is that of the kernel with no tiles:
//
//     tile[local.y][local.x] = a[id.y * n + t + local.x];
//     barrier();                                               =>    a[row * n + t + k]
//     tile[local.y][k]
#include "spirv/analysis/memory.h"
#include "spirv/passes/sharing/slicer.h"

enum { MAX_TERMS = 6, MAX_DEPTH = 10, MAX_STORES = 4 };

// `factor` times a value that is below `count`.
typedef struct Term {
    Inst *value;
    uint64_t factor, count;
} Term;

// A position in a variable, in bytes.
typedef struct Position {
    Term terms[MAX_TERMS];
    uint32_t count;
    uint64_t constant;
    bool unknown;
} Position;

// 0 if nothing is known.
static uint64_t count_values(const Slicer *slicer, const Inst *value) {
    uint64_t number = 0;
    if (value->op == OP_ROUND)
        constant_value(slicer->slice->loops[literal(value, 0)].trips, &number);
    else if (value->op == SpvOpUMod)
        constant_value(operand(value, 1), &number);
    else if (value->op == SpvOpBitwiseAnd && constant_value(operand(value, 1), &number))
        number++;
    return number;
}

static void add_terms(const Slicer *slicer, Position *offset, Inst *value, uint64_t factor,
                      int depth) {
    value = without_casts(value);
    uint64_t number = 0;
    bool scales = value->op == SpvOpIMul || value->op == SpvOpShiftLeftLogical;
    if (!depth || factor > UINT32_MAX || !is_int32(value->type)) {
        offset->unknown = true;
    } else if (constant_value(value, &number)) {
        offset->constant += factor * (uint32_t)number;
        offset->unknown |= offset->constant > UINT32_MAX;
    } else if (value->op == SpvOpIAdd) {
        add_terms(slicer, offset, operand(value, 0), factor, depth - 1);
        add_terms(slicer, offset, operand(value, 1), factor, depth - 1);
    } else if (scales && constant_value(operand(value, 1), &number)) {
        number = value->op == SpvOpIMul ? (uint32_t)number : 1U << number % 32;
        add_terms(slicer, offset, operand(value, 0), factor * number, depth - 1);
    } else if (value->op == SpvOpIMul && constant_value(operand(value, 0), &number)) {
        add_terms(slicer, offset, operand(value, 1), factor * (uint32_t)number, depth - 1);
    } else {
        Term term = {value, factor, count_values(slicer, value)};
        offset->unknown |= !term.count || !factor || offset->count == MAX_TERMS;
        if (!offset->unknown && term.count > 1)
            offset->terms[offset->count++] = term;
    }
}

static Position offset_of(Slicer *slicer, Scope *scope, const Inst *access) {
    Position offset = {0};
    Map sizes = {0};
    for (uint32_t i = 0; i < access_depth(access); i++) {
        Inst *container = access_container(access, i);
        offset.unknown |= container->op != SpvOpTypeArray;
        uint64_t stride = packed_size(slicer->builder.module, &sizes, type_child(container, 0));
        add_terms(slicer, &offset, slice_value(slicer, scope, access_index(access, i)), stride,
                  MAX_DEPTH);
    }
    return offset;
}

// Where the thread with each column and row stores.
typedef struct TileLayout {
    uint64_t start, strides[DIRECTIONS];
} TileLayout;

// False unless each thread of the workgroup has an element of its own.
static bool find_layout(const Slicer *slicer, const Position *offset, TileLayout *layout) {
    const uint32_t *size = slicer->slice->grid.workgroup;
    *layout = (TileLayout){offset->constant};
    for (const Term *term = offset->terms; term < offset->terms + offset->count; term++) {
        uint32_t way = term->value == slicer->thread.within[ROW];
        if (term->value != slicer->thread.within[way])
            return false;
        layout->strides[way] += term->factor;
    }
    if (size[ROW] == 1)
        layout->strides[ROW] = layout->strides[COLUMN] * size[COLUMN];
    uint32_t minor = layout->strides[ROW] < layout->strides[COLUMN];
    return !offset->unknown && layout->strides[minor] &&
           layout->strides[!minor] >= layout->strides[minor] * size[minor] &&
           size[COLUMN] * size[ROW] == volume(slicer->lowering->lowered->local_size);
}

// The column and row of the thread that stores at `offset`. False unless there is surely one.
static bool find_writer(Slicer *slicer, const TileLayout *layout, Position offset,
                        Inst *within[DIRECTIONS]) {
    Builder *builder = &slicer->builder;
    if (offset.unknown || offset.constant < layout->start)
        return false;
    uint64_t rest = offset.constant - layout->start;
    uint32_t major = layout->strides[ROW] >= layout->strides[COLUMN];
    for (uint32_t i = 0, way = major; i < DIRECTIONS; i++, way = !way) {
        uint64_t stride = layout->strides[way], greatest = rest / stride;
        within[way] = constant_u32(builder->module, (uint32_t)greatest);
        rest %= stride;
        for (Term *term = offset.terms; term < offset.terms + offset.count; term++) {
            if (!term->factor || term->factor % stride)
                continue;
            within[way] = build_multiply_add(builder, term->value,
                                             (uint32_t)(term->factor / stride), within[way]);
            greatest += term->factor / stride * (term->count - 1);
            term->factor = 0;
            if (greatest >= UINT32_MAX)
                return false;
        }
        if (greatest >= slicer->slice->grid.workgroup[way])
            return false;
    }
    for (uint32_t i = 0; i < offset.count; i++)
        rest |= offset.terms[i].factor;
    return !rest;
}

// The same rounds of the same loops, for another thread.
static Scope *scope_for(Arena *arena, const Scope *scope, const GridThread *thread) {
    if (!scope)
        return NULL;
    Scope *copy = NEW(arena, Scope);
    *copy = (Scope){scope_for(arena, scope->outer, thread), scope->header, scope->loop,
                    scope->finished, thread};
    return copy;
}

// The stores to the variable, in order. There are none if it is changed in any other way.
static InstList find_stores(const Slicer *slicer, const Inst *load) {
    InstList stores = {0};
    EACH_IN_FUNCTION (inst, slicer->lowering->function) {
        if (!is_access(inst) || inst->op == SpvOpLoad ||
            access_variable(inst) != access_variable(load))
            continue;
        if (inst->op != SpvOpStore || operand(inst, 1)->type != load->type ||
            stores.count == MAX_STORES)
            return (InstList){0};
        PUSH(slicer->builder.module->arena, stores, inst);
    }
    return stores;
}

// Whether each round makes one of these stores: it is under no branch, or one is in each arm.
static bool always_stores(const Cfg *cfg, InstList stores, const Block *loop) {
    const Block *first = block_of(cfg, stores.items[0]->parent), *parting = first->construct;
    if (parting == loop)
        return true;
    const Inst *branch = parting->label->last;
    if (stores.count < 2 || parting->construct != loop || branch->op != SpvOpBranchConditional)
        return false;
    const Block *second = block_of(cfg, stores.items[1]->parent);
    const Block *arm = block_of(cfg, operand(branch, 1));
    return second->construct == parting && dominates(arm, first) != dominates(arm, second);
}

static bool has_barrier_between(const Slicer *slicer, const Inst *store, const Inst *load,
                                const Block *loop) {
    const Cfg *cfg = slicer->cfg;
    EACH_IN_FUNCTION (inst, slicer->lowering->function)
        if (inst->op == SpvOpControlBarrier && block_of(cfg, inst->parent)->construct == loop &&
            stands_before(cfg, store, inst) && stands_before(cfg, inst, load))
            return true;
    return false;
}

// False unless all the stores are to the thread's own element, in the rounds of that scope's loop.
static bool find_common_layout(Slicer *slicer, Scope *scope, InstList stores, TileLayout *layout) {
    for (uint32_t i = 0; i < stores.count; i++) {
        if (block_of(slicer->cfg, stores.items[i]->parent)->loop != scope->header)
            return false;
        Position offset = offset_of(slicer, scope, stores.items[i]);
        TileLayout own;
        if (!find_layout(slicer, &offset, &own) ||
            (i && (own.start != layout->start || own.strides[COLUMN] != layout->strides[COLUMN] ||
                   own.strides[ROW] != layout->strides[ROW])))
            return false;
        *layout = own;
    }
    return true;
}

Inst *forward_tile_load(Slicer *slicer, Scope *scope, Inst *load) {
    Module *module = slicer->builder.module;
    const Cfg *cfg = slicer->cfg;
    InstList stores = find_stores(slicer, load);
    const Block *loop = stores.count ? block_of(cfg, stores.items[0]->parent)->loop : NULL;
    Scope *round = scope;
    while (round && round->header != loop)
        round = round->outer;
    TileLayout layout = {0};
    Inst *within[DIRECTIONS];
    if (!loop || !round || is_skipped(module, "forward_tiles") ||
        scope->thread != &slicer->thread || !find_common_layout(slicer, round, stores, &layout) ||
        !always_stores(cfg, stores, loop) ||
        !has_barrier_between(slicer, stores.items[stores.count - 1], load, loop) ||
        !find_writer(slicer, &layout, offset_of(slicer, scope, load), within))
        return slice_fail(slicer, load->type);

    GridThread *writer = NEW(module->arena, GridThread);
    *writer = grid_neighbour(slicer->lowering, &slicer->builder, &slicer->slice->grid,
                             &slicer->thread, within);
    round = scope_for(module->arena, round, writer);
    Inst *value = slice_value(slicer, round, operand(stores.items[0], 1));
    for (uint32_t i = 1; i < stores.count; i++) {
        Inst *made = slice_path(slicer, round, loop, block_of(cfg, stores.items[i]->parent));
        value = build_choice(&slicer->builder, made,
                             slice_value(slicer, round, operand(stores.items[i], 1)), value);
    }
    return value;
}
