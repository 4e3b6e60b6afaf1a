// Loads and stores whose index differs between lanes, for the built-in CPU device.
#include "emit/emitter.h"

#include <stdlib.h>

enum { MAX_TRANSPOSERS = 16, MAX_CLOSE_STEP = 8 };

// Each lane reaches base[index].
typedef struct Address {
    const char *base, *type;
    Scalar *index;
} Address;

static Kind stored_kind(const MemoryPlace *place) {
    return c_stored_kind(kind_of(place->type));
}

static Address address_of(Emitter *out, const MemoryPlace *place) {
    Code *code = out->code;
    uint32_t size = kind_bits(stored_kind(place)) / 8;
    uint32_t scale = place->root->per_lane ? code->lanes : 1;
    Scalar *index = code_constant(code, KIND_U32, 0);
    for (const Term *term = place->terms; term; term = term->next) {
        Scalar *part = c_integer(out, SpvOpIMul, term->index, term->stride / size * scale);
        index =
            index->constant ? part : c_operation(out, SpvOpIAdd, KIND_U32, SCALARS(index, part));
    }
    if (place->root->per_lane)
        index = APPLY(code, KIND_U32, "$0 + $1", index,
                      code_term(code, KIND_U32, true,
                                code_expand(code, "lane_numbers_$T()",
                                            c_stored_type(KIND_U32, code->lanes))));
    const char *base =
        arena_format(code->arena, "(%s *)%s + %llu",
                     code_expand(code, "$T", c_stored_type(stored_kind(place), 1)),
                     place->root->name, (unsigned long long)place->offset / size * scale);
    return (Address){base, code_expand(code, "$T", c_stored_type(stored_kind(place), code->lanes)),
                     code_keep(code, index)};
}

// The last arguments of every access. Leaving out a mask that is full lets the rows share a load.
static const char *lanes_of(Emitter *out) {
    Code *code = out->code;
    if (c_all_active(out))
        return arena_format(code->arena, "~(%s){0}, true", code_type(code, KIND_BOOL, true));
    return arena_format(code->arena, "%s, %s", code_use(out->active), c_whole_vector(out));
}

static bool has_step(const Scalar *index, uint32_t step) {
    return index->base && index->step->constant && index->step->bits == step;
}

static int32_t step_of(const Address *address) {
    return (int32_t)address->index->step->bits;
}

// The first lane may be inactive and just ahead of the array, so its index is signed.
static const char *first_lane(Emitter *out, const Address *address) {
    Code *code = out->code;
    const char *first =
        arena_format(code->arena, "%s + (i32)%s", address->base, code_use(address->index->base));
    return code->columns == 1 ? first
                              : arena_format(code->arena, "%s + %d * " COLUMN, first,
                                             step_of(address) * (int)code->lanes);
}

// A processor's own prefetching falls behind when a kernel has several streams, or jumps about.
static void prefetch(Emitter *out, const MemoryPlace *place, const Address *address) {
    enum { AHEAD = 2048 }; // bytes
    Code *code = out->code;
    bool strides = out->stride && !c_differs(out->stride);
    if (place->root->space != SPACE_GLOBAL || !address->index->placed ||
        (!strides && out->cost.rounds > 1))
        return;
    // One stream serves all the indices that are a constant apart.
    if (out->prefetched.root == place->root &&
        out->prefetched.anchor == place->terms->index->anchor)
        return;
    out->prefetched = (Stream){place->root, place->terms->index->anchor};
    const char *ahead = arena_format(code->arena, "%d", AHEAD);
    // Where few threads stride together, what they reach next is a whole round on.
    if (strides)
        ahead = arena_format(code->arena, "(groups * %u >= %d ? %d : (u64)%s * %u)",
                             c_workgroup_threads(out), 4 * AHEAD, AHEAD, code_use(out->stride),
                             kind_bits(stored_kind(place)) / 8);
    code_line(code, "__builtin_prefetch((const void *)((u64)(%s) + %s));", first_lane(out, address),
              ahead);
}

// Whether every vector has an active lane at a known place in workgroup memory. Whole aligned
// vectors can then be read and written there, which the compiler keeps in registers.
static bool is_known_place(const Emitter *out, const MemoryPlace *place, const Scalar *index) {
    return place->root->space == SPACE_LOCAL && out->lanes.exact && has_step(index, 1) &&
           index->base->constant && kind_bits(stored_kind(place)) == 32;
}

static uint32_t misalignment(const Emitter *out, const MemoryPlace *place, const Scalar *index) {
    return (uint32_t)(place->offset / 4 + index->base->bits) % out->code->lanes;
}

static const char *transposer_for(Emitter *out, const MemoryPlace *place, const Address *address) {
    Code *code = out->code;
    Stream wanted = {place->root, place->terms->next ? NULL : place->terms->index->anchor,
                     stored_kind(place)};
    for (uint32_t i = 0; wanted.anchor && i < out->transposers.count; i++) {
        const Stream *made = &out->transposers.items[i];
        if (made->root == wanted.root && made->anchor == wanted.anchor && made->kind == wanted.kind)
            return made->name;
    }
    wanted.name = arena_format(code->arena, "%s%s", code_label(code, "square"),
                               code_marks(code, true, code_is_per_row(address->index)));
    uint64_t size = 64 + (uint64_t)code->lanes * code->lanes * kind_bits(wanted.kind) / 8;
    code_place(code, &out->variables, wanted.name,
               arena_format(code->arena, "(Transposer_%s *)", address->type), &code->shared, size);
    PUSH(code->arena, out->transposers, wanted);
    c_charge(out, 0, 4);
    out->cost.transposed++;
    return wanted.name;
}

// Lanes that lie far apart most often go on to the scalars that follow theirs: along a row each, or
// through a struct each. So a whole square is loaded and transposed, and kept for the next loads.
static const char *load_transposed(Emitter *out, const MemoryPlace *place, const Address *address) {
    Code *code = out->code;
    uint32_t size = kind_bits(stored_kind(place)) / 8;
    const char *step = code_use(address->index->step);
    const char *first = arena_format(code->arena, "%s + %lluu", code_use(address->index->base),
                                     (unsigned long long)(place->offset / size));
    if (code->columns > 1)
        first = arena_format(code->arena, "%s + %s * %uu * " COLUMN, first, step, code->lanes);
    return arena_format(
        code->arena, "load_transposed_%s(%s, (const void *)%s, dispatch->sizes[%u] / %u, %s, %s)",
        address->type, transposer_for(out, place, address), place->root->name, place->root->slot,
        size, first, step);
}

// Whether all lanes are active, and their elements lie in a few vectors, forward or backward.
static bool is_close(const Emitter *out, const MemoryPlace *place, const Scalar *index) {
    if (!c_all_active(out) || !index->base || !index->step->constant ||
        kind_bits(stored_kind(place)) < 32)
        return false;
    return index->step->bits == UINT32_MAX ||
           index->step->bits <= MIN(MAX_CLOSE_STEP, out->code->lanes);
}

static bool can_transpose(const Emitter *out, const MemoryPlace *place, const Scalar *index) {
    bool backward = index->base && index->step->constant && index->step->bits > INT32_MAX;
    return index->base && !backward && place->root->space == SPACE_GLOBAL &&
           place->root->read_only && out->transposers.count < MAX_TRANSPOSERS;
}

const char *c_host_load(Emitter *out, const MemoryPlace *place) {
    Arena *arena = out->code->arena;
    if (place->is_volatile && !place->root->per_lane)
        return NULL;
    Address address = address_of(out, place);
    if (is_known_place(out, place, address.index))
        return arena_format(arena, "load_shifted_%s(%s, %u)", address.type,
                            first_lane(out, &address), misalignment(out, place, address.index));
    if (has_step(address.index, 1)) {
        c_charge(out, 6, 1);
        prefetch(out, place, &address);
        return arena_format(arena, "load_adjacent_%s(%s, %s)", address.type,
                            first_lane(out, &address), lanes_of(out));
    }
    bool transposes = can_transpose(out, place, address.index);
    if (is_close(out, place, address.index) &&
        !(transposes && step_of(&address) > MAX_CLOSE_STEP / 2)) {
        // A load that overlaps a masked store must wait for that to reach the cache.
        c_charge(out, 6,
                 (place->root->read_only || step_of(&address) < 0 ? 1.5 : 6) *
                     abs(step_of(&address)));
        return arena_format(arena, "load_close_%s(%s, %d)", address.type, first_lane(out, &address),
                            step_of(&address));
    }
    if (transposes) {
        c_charge(out, 6, 3);
        return load_transposed(out, place, &address);
    }
    bool gathers = address.index->irregular || place->root->per_lane;
    c_charge(out, 6, gathers ? 24 : 3);
    return arena_format(arena, "%s_%s(%s, %s, %s)", gathers ? "gather" : "load_maybe_adjacent",
                        address.type, address.base, code_use_as(out->code, address.index, true),
                        lanes_of(out));
}

bool c_host_store(Emitter *out, const MemoryPlace *place, const char *value) {
    Code *code = out->code;
    if (place->is_volatile && !place->root->per_lane)
        return false;
    Address address = address_of(out, place);
    if (has_step(address.index, 1)) {
        c_charge(out, 6, 2);
        prefetch(out, place, &address);
        code_line(code, "%s_%s(%s, %s, %s);",
                  is_known_place(out, place, address.index) ? "store_blended" : "store_adjacent",
                  address.type, first_lane(out, &address), lanes_of(out), value);
        return true;
    }
    if (is_close(out, place, address.index)) {
        c_charge(out, 6, 3 * abs(step_of(&address)));
        code_line(code, "store_close_%s(%s, %d, %s);", address.type, first_lane(out, &address),
                  step_of(&address), value);
        return true;
    }
    bool scatters = address.index->irregular || place->root->per_lane;
    c_charge(out, 6, scatters ? 24 : 4);
    code_line(code, "%s_%s(%s, %s, %s, %s);", scatters ? "scatter" : "store_maybe_adjacent",
              address.type, address.base, code_use_as(code, address.index, true), lanes_of(out),
              value);
    return true;
}

const char *c_host_run(Emitter *out, const char *verb, const MemoryPlace *place, uint32_t width) {
    if (out->code->lanes == 1 || !place->terms || place->root->per_lane)
        return NULL;
    Address address = address_of(out, place);
    if (!has_step(address.index, width))
        return NULL;
    c_charge(out, 3 * width, 2 * width);
    return arena_format(out->code->arena, "%s_run_%s(%s, %u, %s", verb, address.type,
                        first_lane(out, &address), width, lanes_of(out));
}
