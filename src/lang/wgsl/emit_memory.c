// Places, loads and stores, and the first values of variables.
#include "lang/wgsl/emit.h"

// A longer array is copied between layouts by a loop.
enum { MAX_UNROLLED_COPY = 16 };

// for (index = first; index < end; index += step)
typedef struct Range {
    Inst *index, *step, *continuing, *merge;
} Range;

static Range begin_range(Emitter *e, Inst *first, Inst *end, Inst *step) {
    Builder *b = &e->builder;
    Inst *before = b->block, *header = block_new(e->module), *test = block_new(e->module);
    Inst *body = block_new(e->module);
    Range range = {NULL, step, block_new(e->module), block_new(e->module)};
    build_branch(b, header);
    build_block(b, header);
    range.index = BUILD(b, SpvOpPhi, first->type, first, before);
    build_loop_header(b, test, range.continuing, range.merge);
    build_block(b, test);
    Inst *within = BUILD(b, SpvOpULessThan, type_bool(e->module), range.index, end);
    BUILD(b, SpvOpBranchConditional, NULL, within, body, range.merge);
    build_block(b, body);
    return range;
}

static void end_range(Emitter *e, Range range) {
    Builder *b = &e->builder;
    build_branch(b, range.continuing);
    build_block(b, range.continuing);
    inst_add_operand(e->module, range.index,
                     BUILD(b, SpvOpIAdd, range.index->type, range.index, range.step));
    inst_add_operand(e->module, range.index, range.continuing);
    build_branch(b, range.index->parent);
    build_block(b, range.merge);
}

static Place descend(Emitter *e, Place place, Inst *index) {
    Inst **indices = NEW_ARRAY(e->c->arena, Inst *, place.count + 1);
    for (uint32_t i = 0; i < place.count; i++)
        indices[i] = place.indices[i];
    indices[place.count] = index;
    return (Place){place.base, indices, place.count + 1};
}

Inst *wgsl_emit_pointer(Emitter *e, Place place) {
    return place.count ? build_access(&e->builder, place.base, place.indices, place.count)
                       : place.base;
}

Place wgsl_emit_local(Emitter *e, Inst *value) {
    Inst *variable = build_variable(&e->builder, value->type);
    build_store(&e->builder, variable, value);
    return (Place){variable};
}

// The same value in a type that differs only in its layout.
static Inst *change_layout(Emitter *e, Inst *value, Inst *type) {
    if (value->type == type)
        return value;
    if (value->op == SpvOpConstantNull)
        return constant_null(e->module, type);
    Builder *b = &e->builder;
    uint32_t count = type_child_count(type);
    wgsl_check_size(e);
    if (type->op == SpvOpTypeArray && count > MAX_UNROLLED_COPY) {
        Inst *from = wgsl_emit_local(e, value).base, *to = build_variable(b, type);
        Range range = begin_range(e, constant_u32(e->module, 0), constant_u32(e->module, count),
                                  constant_u32(e->module, 1));
        Inst *element = build_load(b, build_access(b, from, &range.index, 1));
        wgsl_emit_store(e, (Place){to, &range.index, 1}, element);
        end_range(e, range);
        return build_load(b, to);
    }
    Inst **parts = NEW_ARRAY(e->c->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = change_layout(e, build_extract(b, value, i), type_child(type, i));
    return build(b, SpvOpCompositeConstruct, type, parts, count);
}

Inst *wgsl_emit_load(Emitter *e, Place place, Type *type) {
    Inst *loaded = build_load(&e->builder, wgsl_emit_pointer(e, place));
    return change_layout(e, loaded, wgsl_emit_type(e, type, LAYOUT_NONE));
}

void wgsl_emit_store(Emitter *e, Place place, Inst *value) {
    Inst *pointer = wgsl_emit_pointer(e, place);
    build_store(&e->builder, pointer, change_layout(e, value, type_child(pointer->type, 0)));
}

void wgsl_bind_place(Emitter *e, Decl *decl, Place place) {
    decl->place = arena_copy(e->c->arena, &place, sizeof place);
}

void wgsl_bind(Emitter *e, Decl *decl, Inst *value) {
    decl->emitted = value;
    if (!value->name && value->parent != e->module->globals)
        value->name = decl->name->text;
    if (!decl->indexed)
        return;
    wgsl_bind_place(e, decl, wgsl_emit_local(e, value));
    decl->place->base->name = decl->name->text;
}

static Place constant_place(Emitter *e, Constant *value, const Expr *expr) {
    if (!value->table) {
        Inst *initial = wgsl_emit_constant(e, value);
        value->table = global_variable(e->module, SpvStorageClassPrivate, initial->type, initial);
        value->table->name = expr->kind == EXPR_NAME ? expr->name->text : NULL;
    }
    return (Place){value->table};
}

static Place index_place(Emitter *e, const Expr *expr) {
    Place base = wgsl_emit_place(e, expr->operands[0]);
    Constant *known[] = {NULL, wgsl_known(e, expr->operands[1])};
    wgsl_check_known_operands(e->c, expr, known);
    return descend(e, base, wgsl_emit_value(e, expr->operands[1]));
}

Place wgsl_emit_place(Emitter *e, const Expr *expr) {
    Constant *known = wgsl_known(e, expr);
    if (known)
        return constant_place(e, known, expr);
    switch (expr->kind) {
    case EXPR_NAME:
        return *expr->decl->place;
    case EXPR_TARGET:
        return e->target;
    case EXPR_ADDRESS:
    case EXPR_DEREFERENCE:
        return wgsl_emit_place(e, expr->operands[0]);
    case EXPR_INDEX:
        return index_place(e, expr);
    case EXPR_MEMBER: {
        Place base = wgsl_emit_place(e, expr->operands[0]);
        return descend(e, base, constant_u32(e->module, expr->member));
    }
    default:
        return wgsl_emit_local(e, wgsl_emit_value(e, expr));
    }
}

// The workgroup's threads share the zeroing of a variable.
typedef struct Zeroing {
    Inst *thread, *threads;
    Inst *variable;
    Inst *path[MAX_TYPE_DEPTH];    // NULL for an array's index
    Inst *lengths[MAX_TYPE_DEPTH]; // of those arrays
} Zeroing;

static Inst *unsigned_size(Emitter *e, Inst *size) {
    Inst *u32 = type_u32(e->module);
    return size->type == u32 ? size : BUILD(&e->builder, SpvOpBitcast, u32, size);
}

static Inst *multiply_sizes(Emitter *e, Inst *a, Inst *b) {
    uint64_t left, right;
    if (constant_value(a, &left) && constant_value(b, &right))
        return constant_u32(e->module, MIN(left * right, UINT32_MAX));
    return BUILD(&e->builder, SpvOpIMul, a->type, a, unsigned_size(e, b));
}

// Zeroes the element that `number` stands for, counting through all the arrays on the path.
static void zero_element(Emitter *e, const Zeroing *zeroing, uint32_t depth, Inst *number) {
    Inst **indices = arena_copy(e->c->arena, zeroing->path, depth * sizeof *indices);
    uint32_t outermost = 0;
    while (outermost < depth && indices[outermost])
        outermost++;
    for (uint32_t i = depth; i-- > outermost;) {
        if (indices[i])
            continue;
        indices[i] = number;
        if (i == outermost)
            break;
        indices[i] = BUILD(&e->builder, SpvOpUMod, number->type, number, zeroing->lengths[i]);
        number = BUILD(&e->builder, SpvOpUDiv, number->type, number, zeroing->lengths[i]);
    }
    Inst *pointer = wgsl_emit_pointer(e, (Place){zeroing->variable, indices, depth});
    build_store(&e->builder, pointer, constant_null(e->module, type_child(pointer->type, 0)));
}

static void zero_leaves(Emitter *e, const Zeroing *zeroing, uint32_t depth, Inst *total) {
    uint64_t count, threads;
    if (!constant_value(total, &count) || !constant_value(zeroing->threads, &threads) ||
        count > threads) {
        Range range = begin_range(e, zeroing->thread, total, zeroing->threads);
        zero_element(e, zeroing, depth, range.index);
        end_range(e, range);
    } else if (count == threads) {
        zero_element(e, zeroing, depth, zeroing->thread);
    } else {
        Conditional guard =
            build_if(&e->builder, BUILD(&e->builder, SpvOpULessThan, type_bool(e->module),
                                        zeroing->thread, total));
        zero_element(e, zeroing, depth, zeroing->thread);
        build_end_if(&e->builder, guard, NULL);
    }
}

// `total` is the product of the lengths on the path so far.
static void zero_part(Emitter *e, Zeroing *zeroing, uint32_t depth, Type *type, Inst *total) {
    wgsl_check_size(e);
    if (type->kind == TYPE_ARRAY) {
        zeroing->path[depth] = NULL;
        zeroing->lengths[depth] = operand(wgsl_emit_type(e, type, LAYOUT_NONE), 1);
        zero_part(e, zeroing, depth + 1, type->element,
                  multiply_sizes(e, total, zeroing->lengths[depth]));
    } else if (type->holds & HOLDS_ARRAY) {
        for (uint32_t i = 0; i < type->count; i++) {
            zeroing->path[depth] = constant_u32(e->module, i);
            zero_part(e, zeroing, depth + 1, type->members[i].type, total);
        }
    } else {
        zero_leaves(e, zeroing, depth, total);
    }
}

static bool is_variable_in(const Decl *decl, Space space) {
    return decl->kind == DECL_VAR && decl->space == space;
}

static Inst *emit_zeroing_function(Emitter *e, const EntryPoint *entry, DeclList used) {
    Builder *b = &e->builder;
    Inst *function = build_function(b, type_function(e->module, type_void(e->module), NULL, 0));
    function->name = WGSL_ZEROING_FUNCTION;
    Inst *one = constant_u32(e->module, 1);
    Zeroing zeroing = {
        build_load(b, builtin_variable(e->module, SpvBuiltInLocalInvocationIndex, one->type)), one};
    for (int axis = 0; axis < 3; axis++)
        zeroing.threads = multiply_sizes(e, zeroing.threads, entry->local_size[axis]);
    for (uint32_t i = 0; i < used.count; i++) {
        if (!is_variable_in(used.items[i], SPACE_WORKGROUP))
            continue;
        wgsl_emit_at(e, used.items[i]->at);
        zeroing.variable = used.items[i]->place->base;
        zero_part(e, &zeroing, 0, used.items[i]->type, one);
    }
    wgsl_emit_barrier(e, SpvScopeWorkgroup, SpvMemorySemanticsWorkgroupMemoryMask);
    build(b, SpvOpReturn, NULL, NULL, 0);
    return function;
}

void wgsl_emit_initializers(Emitter *e, const EntryPoint *entry, DeclList used) {
    bool shares_memory = false;
    for (uint32_t i = 0; i < used.count; i++)
        shares_memory |= is_variable_in(used.items[i], SPACE_WORKGROUP);
    if (shares_memory) {
        Builder caller = e->builder;
        Inst *function = emit_zeroing_function(e, entry, used);
        e->builder = caller;
        BUILD(&e->builder, SpvOpFunctionCall, function->type, function);
    }
    for (uint32_t i = 0; i < used.count; i++) {
        const Decl *decl = used.items[i];
        if (is_variable_in(decl, SPACE_PRIVATE) && decl->initializer && !decl->value)
            wgsl_emit_store(e, *decl->place, wgsl_emit_value(e, decl->initializer));
    }
}
