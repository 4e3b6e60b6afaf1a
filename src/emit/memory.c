// Loads and stores. Only a value's own scalars are touched, never the padding between them.
#include "emit/emitter.h"

#include <string.h>

// An access whose address differs between lanes: each reaches base[index * stride].
typedef struct Spread {
    const char *base;
    Scalar *index;
    uint64_t stride;
} Spread;

static const char *const space_names[] = {"global", "local", "private", "constant"};

static Kind stored_kind(const MemoryPlace *place) {
    return c_stored_kind(kind_of(place->type));
}

static uint32_t scalar_size(const MemoryPlace *place) {
    return kind_bits(stored_kind(place)) / 8;
}

static const char *stored_type(Emitter *out, const MemoryPlace *place, uint32_t lanes) {
    return code_expand(out->code, "$T", c_stored_type(stored_kind(place), lanes));
}

static bool has_varying_index(const MemoryPlace *place) {
    for (const Term *term = place->terms; term; term = term->next)
        if (term->index->varying)
            return true;
    return false;
}

// Leaves out the terms that are varying.
static const char *element(Emitter *out, const MemoryPlace *place) {
    Arena *arena = out->code->arena;
    const Root *root = place->root;
    uint32_t size = scalar_size(place);
    const char *index = NULL;
    if (place->offset)
        index = arena_format(arena, "%llu", (unsigned long long)(place->offset / size));
    for (const Term *term = place->terms; term; term = term->next) {
        if (term->index->varying)
            continue;
        // Arithmetic that cannot wrap lets the compiler fold constants into the address.
        const char *text = code_use(term->index);
        if (index || term->next || term->stride != size)
            text = arena_format(arena, "(u64)%s", text);
        if (term->stride != size)
            text =
                arena_format(arena, "%s * %llu", text, (unsigned long long)(term->stride / size));
        index = index ? arena_format(arena, "%s + %s", text, index) : text;
    }
    if (stored_kind(place) == root->unit && !place->is_volatile)
        return arena_format(arena, "%s[%s]", root->name, index ? index : "0");
    return arena_format(arena, "((%s%s%s%s *)%s)[%s]", c_qualifier(out, root->space),
                        root->read_only ? "const " : "", place->is_volatile ? "volatile " : "",
                        stored_type(out, place, root->per_lane ? out->code->lanes : 1), root->name,
                        index ? index : "0");
}

const char *c_pointer(Emitter *out, MemoryPlace place, const char *type, bool is_volatile) {
    place.is_volatile = false;
    return arena_format(out->code->arena, "(%s%s%s%s *)&%s", c_qualifier(out, place.root->space),
                        place.root->read_only ? "const " : "", is_volatile ? "volatile " : "", type,
                        element(out, &place));
}

void c_open_lanes(Emitter *out, bool brief) {
    Code *code = out->code;
    const char *active = code_use(out->active), *marks = code_marks(code, true, true);
    if (!c_is_host(out))
        code_open(code,
                  arena_format(code->arena, "EACH(lane, %u) if (%s[lane])", code->lanes, active));
    else if (brief && !strcmp(c_whole_vector(out), "true"))
        code_open(code, arena_format(code->arena, "EACH(lane, %u) /* %s */", code->lanes, marks));
    else
        code_open(code, arena_format(code->arena, "EACH_ACTIVE(lane, mask_bits_%s(%s))",
                                     code_type(code, KIND_BOOL, true), active));
}

Scalar *c_lane(Emitter *out, Scalar *scalar) {
    if (!scalar->varying)
        return scalar;
    return code_term(out->code, scalar->kind, false,
                     arena_format(out->code->arena, "%s[lane]", code_use(scalar)));
}

MemoryPlace c_lane_place(Emitter *out, MemoryPlace place) {
    for (const Term **link = &place.terms; *link;) {
        Term *term = arena_copy(out->code->arena, *link, sizeof *term);
        term->index = c_lane(out, term->index);
        *link = term;
        link = &term->next;
    }
    return place;
}

// False if each lane's offset from the base may not fit in 32 bits.
static bool find_spread(Emitter *out, const MemoryPlace *place, Spread *spread) {
    Code *code = out->code;
    uint32_t size = scalar_size(place), count = 0;
    for (const Term *term = place->terms; term; term = term->next)
        if (term->index->varying) {
            *spread = (Spread){.index = term->index, .stride = term->stride / size};
            count++;
        }
    if (c_is_host(out) || place->is_volatile || !count ||
        (count > 1 && place->root->space == SPACE_GLOBAL))
        return false;
    spread->base = place->root->per_lane ? c_pointer(out, *place, stored_type(out, place, 1), false)
                                         : arena_format(code->arena, "&%s", element(out, place));
    if (count == 1 && !place->root->per_lane)
        return true;
    uint32_t scale = place->root->per_lane ? code->lanes : 1;
    Scalar *sum = NULL;
    if (place->root->per_lane)
        sum = APPLY(code, KIND_U32, "lane_numbers_$T()", spread->index);
    for (const Term *term = place->terms; term; term = term->next)
        if (term->index->varying) {
            Scalar *step = code_constant(code, KIND_U32, term->stride / size * scale);
            Scalar *part = APPLY(code, KIND_U32, "$0 * $1", term->index, step);
            sum = sum ? APPLY(code, KIND_U32, "$0 + $1", part, sum) : part;
        }
    spread->index = sum;
    spread->stride = 1;
    return true;
}

// The name and the first arguments of a call to one of the prelude's accesses.
static const char *spread_call(Emitter *out, const char *verb, const MemoryPlace *place,
                               const Spread *spread) {
    bool run = strchr(verb, '_'), loads = *verb == 'l';
    out->cost.forks++;
    double count = run ? (double)spread->stride : 1;
    bool adjacent = !spread->index->irregular && (run || spread->stride == 1);
    // Lanes that are a page or more apart also compete for the same few lines of the cache.
    const Scalar *step = spread->index->step;
    bool far = step && step->constant && step->bits >= 1024 && step->bits <= INT32_MAX;
    c_charge(out, 6 * count, (adjacent ? 3 : far ? 64 : loads ? 16 : 24) * count);
    return arena_format(out->code->arena, "%s_%s_%s(%s, %s, %llu, %s", verb,
                        space_names[place->root->space], stored_type(out, place, out->code->lanes),
                        spread->base, code_use(spread->index), (unsigned long long)spread->stride,
                        code_use(out->active));
}

static void count_load(Emitter *out, const MemoryPlace *place, const Scalar *value) {
    out->polls += place->is_volatile;
    if (out->cost.rounds == 1 || !place->terms || place->root->per_lane)
        return;
    out->cost.row_shared += !code_is_per_row(value);
    out->cost.column_shared += !value->varying;
}

static Scalar *from_stored(Emitter *out, const MemoryPlace *place, bool varying, const char *text) {
    Code *code = out->code;
    Kind kind = kind_of(place->type), stored = stored_kind(place);
    if (varying && kind_bits(stored) < 32)
        text = arena_format(code->arena, "to_%s(%s)", code_type(code, stored, true), text);
    Scalar *scalar = code_define(code, stored, varying, text);
    scalar->irregular = varying;
    scalar->loaded = place->terms || place->root->space != SPACE_PRIVATE || place->root->per_lane;
    count_load(out, place, scalar);
    return kind == KIND_BOOL ? APPLY(code, kind, "$0 != 0", scalar)
                             : code_reinterpret(code, scalar, kind);
}

static Scalar *to_stored(Emitter *out, Scalar *scalar) {
    Code *code = out->code;
    if (scalar->kind != KIND_BOOL)
        return code_reinterpret(code, scalar, c_stored_kind(scalar->kind));
    return code_choose(code, scalar, code_constant(code, KIND_U32, 1),
                       code_constant(code, KIND_U32, 0));
}

static const char *stored_text(Emitter *out, const MemoryPlace *place, Scalar *stored,
                               bool varying) {
    const char *text = code_use_as(out->code, stored, varying);
    if (scalar_size(place) >= 4)
        return text;
    return arena_format(out->code->arena, "to_%s(%s)",
                        stored_type(out, place, varying ? out->code->lanes : 1), text);
}

// Whether it may be the place of a row that has no active lane, and so outside its array.
static bool may_be_idle(const Emitter *out, const MemoryPlace *place) {
    for (const Term *term = place->terms; term; term = term->next)
        if (code_is_per_row(term->index))
            return !out->lanes.exact;
    return false;
}

static const char *row_is_active(Emitter *out) {
    Code *code = out->code;
    Text any = text_new(code->arena);
    for (uint32_t column = code->first_column; column < code->end_column; column++) {
        const char *active = code_use(out->active);
        int stem = (int)strcspn(active, COLUMN);
        text_format(&any, "%s%.*s", any.size ? " | " : "", stem, active);
        if (active[stem])
            text_format(&any, "%u%s", column, active + stem + 1);
    }
    return arena_format(code->arena, "any_%s(%s)", code_type(code, KIND_BOOL, true), any.data);
}

static Scalar *load_scalar(Emitter *out, const MemoryPlace *place) {
    Code *code = out->code;
    Spread spread;
    if (!place->root)
        return code_constant(code, kind_of(place->type), 0);
    if (!has_varying_index(place) && !may_be_idle(out, place))
        return from_stored(out, place, place->root->per_lane, element(out, place));
    if (!has_varying_index(place) && !place->root->per_lane)
        return from_stored(
            out, place, false,
            arena_format(code->arena, "%s ? %s : 0", row_is_active(out), element(out, place)));
    const char *loaded = c_is_host(out) ? c_host_load(out, place) : NULL;
    if (loaded)
        return from_stored(out, place, true, loaded);
    if (find_spread(out, place, &spread))
        return from_stored(
            out, place, true,
            arena_format(code->arena, "%s)", spread_call(out, "load", place, &spread)));
    Scalar *lanes = code_variable(code, stored_kind(place), true, "0");
    c_open_lanes(out, false);
    MemoryPlace own = c_lane_place(out, *place);
    code_line(code, "%s = %s;", c_lane(out, lanes)->text, element(out, &own));
    code_close(code);
    return from_stored(out, place, true, lanes->text);
}

// To a place whose index is the same in every lane.
static void store_directly(Emitter *out, const MemoryPlace *place, Scalar *stored) {
    Code *code = out->code;
    bool per_lane = place->root->per_lane;
    const char *target = element(out, place), *text = stored_text(out, place, stored, per_lane);
    if (!per_lane || !out->parted) {
        code_line(code, "%s = %s;", target, text);
        return;
    }
    const char *mask = code_use(out->active);
    if (scalar_size(place) != 4)
        mask = arena_format(code->arena, "%s(%s)",
                            code_expand(code, "to_$I", c_stored_type(stored->kind, code->lanes)),
                            mask);
    code_line(code, code->syntax->plain_c ? "%s = choose(%s, %s, %s);" : "%s = %s ? %s : %s;",
              target, mask, text, target);
}

static void store_scalar(Emitter *out, const MemoryPlace *place, Scalar *value) {
    Code *code = out->code;
    Scalar *stored = to_stored(out, value);
    bool per_lane = place->root->per_lane;
    Spread spread;
    bool shared = !stored->varying && (out->lanes.exact || !code_is_per_row(stored));
    if (!has_varying_index(place) && !may_be_idle(out, place) && (per_lane || shared)) {
        store_directly(out, place, stored);
    } else if (c_is_host(out) && (has_varying_index(place) || per_lane) &&
               c_host_store(out, place, stored_text(out, place, stored, true))) {
        return;
    } else if (find_spread(out, place, &spread)) {
        code_line(code, "%s, %s);", spread_call(out, "store", place, &spread),
                  stored_text(out, place, stored, true));
    } else {
        code_keep(code, stored);
        c_open_lanes(out, false);
        MemoryPlace own = c_lane_place(out, *place);
        store_directly(out, &own, c_lane(out, stored));
        code_close(code);
    }
}

bool c_is_aligned(const MemoryPlace *place, uint32_t bytes) {
    uint64_t offsets = place->root->alignment | place->offset;
    for (const Term *term = place->terms; term; term = term->next)
        offsets |= term->stride;
    return offsets % bytes == 0;
}

// How many of these scalars can move together: on a GPU in one aligned access, and in lanes as the
// whole of each lane's element.
static uint32_t vector_width(Emitter *out, const MemoryPlace *leaves, uint32_t count) {
    uint32_t size = scalar_size(leaves), run = 0;
    while (run < MIN(count, c_is_host(out) ? 16 : 4) &&
           stored_kind(&leaves[run]) == stored_kind(leaves) &&
           leaves[run].offset == leaves->offset + run * size && !leaves[run].is_volatile)
        run++;
    uint32_t width = run;
    while (width & (width - 1))
        width &= width - 1;
    Spread spread;
    if (!leaves->root || width < 2)
        return 1;
    if (c_is_host(out))
        return c_host_run(out, "load", leaves, width) ? width : 1;
    if (out->options->cpu_lanes)
        return find_spread(out, leaves, &spread) && spread.stride == width ? width : 1;
    while (width > 1 && !c_is_aligned(leaves, width * size))
        width /= 2;
    return width;
}

// The call that moves a run of scalars for each lane; NULL if the place is the same in all.
static const char *run_call(Emitter *out, const char *verb, const MemoryPlace *leaves,
                            uint32_t width) {
    Spread spread;
    if (c_is_host(out))
        return c_host_run(out, verb, leaves, width);
    if (!find_spread(out, leaves, &spread))
        return NULL;
    return spread_call(out, arena_format(out->code->arena, "%s_run", verb), leaves, &spread);
}

void c_load_vector(Emitter *out, const MemoryPlace *leaves, uint32_t width, Scalar **parts) {
    Code *code = out->code;
    const char *call = run_call(out, "load", leaves, width);
    bool varying = call;
    const char *name = arena_format(code->arena, "%s%s", code_label(code, "t"),
                                    code_marks(code, varying, call && strchr(call, *ROW)));
    const char *type = stored_type(out, leaves, varying ? code->lanes : width);
    if (varying) {
        code_line(code, "%s %s[%u];", type, name, width);
        code_line(code, "%s, %s);", call, name);
    } else {
        code_line(code, "%s %s = *%s;", type, name, c_pointer(out, *leaves, type, false));
    }
    const char *format = varying ? "%s[%u]" : code->dialect == DIALECT_CUDA ? "%s.s[%u]" : "%s.s%u";
    for (uint32_t i = 0; i < width; i++)
        parts[i] =
            from_stored(out, &leaves[i], varying, arena_format(code->arena, format, name, i));
}

void c_store_vector(Emitter *out, const MemoryPlace *leaves, uint32_t width, Scalar **parts) {
    Code *code = out->code;
    const char *call = run_call(out, "store", leaves, width);
    bool varying = call;
    const char *type = stored_type(out, leaves, varying ? code->lanes : width);
    Text list = text_new(code->arena);
    for (uint32_t i = 0; i < width; i++)
        text_format(&list, "%s%s", i ? ", " : "",
                    stored_text(out, leaves, to_stored(out, parts[i]), varying));
    if (!varying) {
        code_line(code, code->dialect == DIALECT_CUDA ? "*%s = %s{%s};" : "*%s = (%s)(%s);",
                  c_pointer(out, *leaves, type, false), type, list.data);
        return;
    }
    const char *name =
        arena_format(code->arena, "%s%s", code_label(code, "t"), code_marks(code, true, true));
    code_line(code, "%s %s[] = {%s};", type, name, list.data);
    code_line(code, "%s, %s);", call, name);
}

static void copy(Emitter *out, MemoryPlace to, MemoryPlace from) {
    Code *code = out->code;
    uint32_t count = type_child_count(to.type);
    if (!c_is_large(out, to.type)) {
        c_store(out, to, c_load(out, from));
    } else if (to.type->op == SpvOpTypeStruct) {
        for (uint32_t i = 0; i < count; i++)
            copy(out, c_child(out, to, i), c_child(out, from, i));
    } else {
        const char *name = code_label(code, "k");
        Scalar *index = code_term(code, KIND_U32, false, name);
        code_open(code, arena_format(code->arena, "for (u32 %s = 0; %s < %uu; %s++)", name, name,
                                     count, name));
        copy(out, c_element(out, to, index), c_element(out, from, index));
        code_close(code);
    }
}

Value c_load(Emitter *out, MemoryPlace place) {
    if (c_is_large(out, place.type)) {
        if (!place.root || (place.root->read_only && !place.terms))
            return (Value){.place = arena_copy(out->code->arena, &place, sizeof place)};
        Value value = {.place = c_temporary(out, place.type)};
        copy(out, *value.place, place);
        return value;
    }
    MemoryPlace leaves[MAX_SCALARS];
    Value value = c_value_new(out, c_leaves(out, place, leaves));
    for (uint32_t i = 0, width = 0; i < value.count; i += width) {
        width = vector_width(out, leaves + i, value.count - i);
        if (width > 1)
            c_load_vector(out, leaves + i, width, value.parts + i);
        else
            value.parts[i] = load_scalar(out, leaves + i);
    }
    return value;
}

void c_store(Emitter *out, MemoryPlace place, Value value) {
    if (value.place) {
        copy(out, place, *value.place);
        return;
    }
    MemoryPlace leaves[MAX_SCALARS];
    uint32_t count = c_leaves(out, place, leaves);
    for (uint32_t i = 0, width = 0; i < count; i += width) {
        width = vector_width(out, leaves + i, count - i);
        if (width > 1)
            c_store_vector(out, leaves + i, width, value.parts + i);
        else
            store_scalar(out, leaves + i, value.parts[i]);
    }
}
