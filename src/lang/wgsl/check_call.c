// Calls of constructors, built-in functions and the user's functions.
#include "lang/wgsl/check.h"

#include "spirv/prints.h"

#include <string.h>

static void require_count(Compiler *c, const Expr *call, uint32_t count, const char *name) {
    if (call->count != count)
        wgsl_fail(c, call->at, "'%s' takes %u argument%s, but is given %u", name, count,
                  count == 1 ? "" : "s", call->count);
}

// A pointer to a buffer may be passed as one to a smaller buffer, or to one of any size.
static bool narrows_buffer(const Type *from, const Type *to) {
    return from->kind == TYPE_POINTER && to->kind == TYPE_POINTER && from->space == to->space &&
           from->access == to->access && from->element->kind == TYPE_BUFFER &&
           to->element->kind == TYPE_BUFFER && !to->element->length &&
           to->element->count <= from->element->count;
}

static void check_user_call(Compiler *c, Expr *call, Decl *callee) {
    const Function *function = callee->function;
    if (function->is_entry)
        wgsl_fail(c, call->at, "'%s' is an entry point, which cannot be called",
                  callee->name->text);
    if (!c->function)
        wgsl_fail(c, call->at, "'%s' can be called only inside a function", callee->name->text);
    require_count(c, call, function->parameters.count, callee->name->text);
    for (uint32_t i = 0; i < call->count; i++) {
        const Decl *parameter = function->parameters.items[i];
        if (!narrows_buffer(call->operands[i]->type, parameter->type))
            wgsl_convert(c, call->operands[i], parameter->type, "this argument");
        if (parameter->type->kind == TYPE_POINTER)
            wgsl_note_access(c, call->operands[i]->root, parameter->accessed);
    }
    wgsl_note_unrunnable(c, function->problem_at, function->problem);
    PUSH(c->arena, c->function->calls, call);
    call->decl = callee;
    call->type = callee->type;
    call->phase = PHASE_RUNTIME;
    call->effects = true;
}

static void check_view(Compiler *c, Expr *call) {
    const Expr *buffer = call->operands[0];
    if (call->callee->count != 1)
        wgsl_fail(c, call->at, "this needs a type, as in %s<array<f32>>(...)", call->builtin->name);
    Type *type = wgsl_check_type(c, call->callee->operands[0]);
    if (!is_plain(type) || type->holds & (HOLDS_BOOL | HOLDS_ATOMIC | HOLDS_OVERRIDE_ARRAY |
                                          HOLDS_PACKED | HOLDS_SUBGROUP_MATRIX))
        wgsl_fail(c, call->at, "a buffer cannot be viewed as %s", wgsl_type_name(c, type));
    if (call->count == 3 && !(type->holds & HOLDS_RUNTIME_ARRAY))
        wgsl_fail(c, call->at, "%s has a fixed size; use bufferView", wgsl_type_name(c, type));
    call->type = wgsl_pointer(c, buffer->type->space, type, buffer->type->access);
    call->root = buffer->root;
}

// It stops counting past the most that a print can show.
static uint32_t scalars_in(const Type *type) {
    uint64_t count = has_lanes(type) ? lane_count(type) : 0;
    if (type->kind == TYPE_ARRAY)
        count = (uint64_t)type->count * scalars_in(type->element);
    for (uint32_t i = 0; type->members && i < type->count && count <= MAX_PRINTED_SCALARS; i++)
        count += scalars_in(type->members[i].type);
    return MIN(count, MAX_PRINTED_SCALARS + 1);
}

static void check_print(Compiler *c, Expr *call) {
    uint32_t scalars = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        Expr *value = call->operands[i];
        if (!is_constructible(value->type) || value->type->holds & HOLDS_SUBGROUP_MATRIX)
            wgsl_fail(c, value->at,
                      "'print' shows numbers, bools, and arrays and structs of them, not %s",
                      wgsl_type_name(c, value->type));
        wgsl_convert(c, value, wgsl_concrete(c, value->type), "this");
        scalars += scalars_in(value->type);
        if (scalars > MAX_PRINTED_SCALARS)
            wgsl_fail(c, value->at,
                      "'print' shows at most %d numbers at once; print the elements in a loop",
                      MAX_PRINTED_SCALARS);
    }
}

static void check_builtin_call(Compiler *c, Expr *call, const Builtin *builtin) {
    call->builtin = builtin;
    if (builtin->op >= OP_FIRST_RUNTIME) {
        call->phase = PHASE_RUNTIME;
        call->effects = builtin->op != OP_ARRAY_LENGTH;
    }
    if (builtin->op == OP_TEXTURE) {
        wgsl_check_texture_call(c, call);
        return;
    }
    call->kind = EXPR_BUILTIN;
    if (builtin->op == OP_DEBUG_PRINT)
        check_print(c, call);
    else if (builtin->op == OP_SUBGROUP_MATRIX)
        wgsl_check_matrix_call(c, call);
    else
        wgsl_choose_overload(c, call);
    if (builtin->op == OP_VIEW)
        check_view(c, call);
    if (builtin->op == OP_DERIVATIVE)
        wgsl_note_fragment_only(c, call->at, builtin->name);
    if (builtin->op == OP_ATOMIC || builtin->op == OP_UNIFORM_LOAD)
        wgsl_note_access(c, call->operands[0]->root, builtin_access(builtin));
    if (builtin->op == OP_SUBGROUP && builtin->detail & SUBGROUP_CONSTANT_ARGUMENT)
        wgsl_require_phase(c, call->operands[1], PHASE_CONSTANT, "the thread to broadcast from");
    c->has_collective[SCOPE_SUBGROUP] |= builtin->op == OP_SUBGROUP && call->unfiltered;
    c->has_collective[SCOPE_WORKGROUP] |=
        builtin->op == OP_BARRIER || builtin->op == OP_UNIFORM_LOAD || builtin->op == OP_WORKGROUP;
    c->has_workgroup_call |= builtin->op == OP_WORKGROUP;
    c->has_memory_barrier |=
        (builtin->op == OP_BARRIER && builtin->detail != SpvMemorySemanticsWorkgroupMemoryMask) ||
        builtin->codes[0] == SpvOpControlBarrier;
}

static void check_bitcast(Compiler *c, Expr *call) {
    if (call->callee->count != 1)
        wgsl_fail(c, call->at, "this is written like bitcast<u32>(x)");
    require_count(c, call, 1, "bitcast");
    Type *to = wgsl_check_type(c, call->callee->operands[0]), *from = call->operands[0]->type;
    bool literal = from->scalar == SCALAR_ABSTRACT_INT && is_integer(to->scalar) &&
                   from->rows == to->rows && from->kind == to->kind;
    wgsl_convert(c, call->operands[0], literal ? to : wgsl_concrete(c, from), "this");
    from = call->operands[0]->type;
    if (MAX(from->kind, to->kind) > TYPE_VECTOR || (from->holds | to->holds) & HOLDS_BOOL ||
        from->size != to->size)
        wgsl_fail(c, call->at, "bitcast needs numbers or vectors of the same size, not %s and %s",
                  wgsl_type_name(c, from), wgsl_type_name(c, to));
    call->kind = EXPR_BITCAST;
    call->type = to;
}

static void check_lanes(Compiler *c, Expr *call, Type *type) {
    const Type *first = call->operands[0]->type;
    if (call->count == 1 && first->kind == type->kind && first->columns == type->columns &&
        first->rows == type->rows) {
        call->kind = EXPR_CONVERT;
        return;
    }
    uint32_t lanes = 0;
    for (uint32_t i = 0; i < call->count; i++) {
        Type *given = call->operands[i]->type;
        bool fits = given->kind <= TYPE_VECTOR && type->kind != TYPE_SCALAR;
        if (type->kind == TYPE_MATRIX)
            fits &= given->kind == first->kind && (given->rows == 1 || given->rows == type->rows);
        if (!fits)
            wgsl_fail(c, call->operands[i]->at, "%s cannot be made from %s here",
                      wgsl_type_name(c, type), wgsl_type_name(c, given));
        wgsl_convert(c, call->operands[i], wgsl_with_scalar(c, given, type->scalar),
                     "this component");
        lanes += given->rows;
    }
    if (lanes != lane_count(type) && (lanes > 1 || type->kind == TYPE_MATRIX))
        wgsl_fail(c, call->at, "%s has %u components, but is given %u", wgsl_type_name(c, type),
                  lane_count(type), lanes);
}

static void check_constructor(Compiler *c, Expr *call, Type *type) {
    if (!is_constructible(type))
        wgsl_fail(c, call->at, "a value of type %s cannot be constructed", wgsl_type_name(c, type));
    if (call->count > MAX_CONSTRUCTOR_ARGUMENTS)
        wgsl_fail_limit(c, call->at, "arguments", MAX_CONSTRUCTOR_ARGUMENTS);
    call->kind = EXPR_CONSTRUCT;
    call->type = type;
    if (!call->count)
        return;
    if (has_lanes(type)) {
        check_lanes(c, call, type);
        return;
    }
    if (type->kind == TYPE_SUBGROUP_MATRIX) {
        wgsl_check_matrix_constructor(c, call);
        return;
    }
    if (call->count != type->count)
        require_count(c, call, type->count, wgsl_type_name(c, type));
    for (uint32_t i = 0; i < call->count; i++)
        wgsl_convert(c, call->operands[i], part_type(type, i), "this argument");
}

// The type of an array, vector or matrix that is constructed with no template list.
static Type *infer_type(Compiler *c, const Expr *call, const Predeclared *meaning) {
    bool array = meaning->kind == TYPE_ARRAY;
    if (!call->count && meaning->kind != TYPE_VECTOR)
        return wgsl_check_type(c, call->callee);
    Type *common = array ? call->operands[0]->type
                         : wgsl_scalar(c, meaning->kind == TYPE_MATRIX ? SCALAR_ABSTRACT_FLOAT
                                                                       : SCALAR_ABSTRACT_INT);
    for (uint32_t i = 0; i < call->count; i++) {
        Type *given = call->operands[i]->type;
        Type *part = array || !has_lanes(given) ? given : wgsl_scalar(c, given->scalar);
        if (!i && meaning->kind == TYPE_VECTOR && has_lanes(given))
            common = part;
        Type *both = is_constructible(part) ? wgsl_common_type(c, common, part) : NULL;
        if (!both)
            wgsl_fail(c, call->operands[i]->at,
                      "the parts of '%s' need one type, and %s does not fit",
                      call->callee->name->text, wgsl_type_name(c, given));
        common = both;
    }
    return array ? wgsl_array(c, call->at, common, call->count, NULL)
                 : wgsl_matrix(c, common->scalar, meaning->columns, meaning->rows);
}

void wgsl_check_call(Compiler *c, Expr *call) {
    Expr *callee = call->callee;
    Decl *decl = callee->decl;
    const Predeclared *meaning = wgsl_predeclared(c, callee);
    bool bitcast = !decl && !meaning && strcmp(callee->name->text, "bitcast") == 0;
    if (!decl && !meaning && !bitcast)
        wgsl_fail_unknown(c, callee, "function or type");
    if (decl && decl->kind <= DECL_PARAMETER)
        wgsl_fail(c, call->at, "'%s', as declared on line %u, is not a function", decl->name->text,
                  decl->at.line);
    bool function = decl ? decl->kind == DECL_FUNCTION : meaning && meaning->builtin;
    if (function && callee->count &&
        (decl || (meaning->builtin->op != OP_VIEW && meaning->builtin->op != OP_SUBGROUP_MATRIX)))
        wgsl_fail(c, call->at, "'%s' takes no <...>", callee->name->text);
    for (uint32_t i = 0; i < call->count; i++)
        wgsl_check_value(c, &call->operands[i]);

    if (bitcast)
        check_bitcast(c, call);
    else if (function && decl)
        check_user_call(c, call, decl);
    else if (function)
        check_builtin_call(c, call, meaning->builtin);
    else if (meaning && !callee->count && !meaning->scalar && meaning->kind <= TYPE_ARRAY)
        check_constructor(c, call, infer_type(c, call, meaning));
    else
        check_constructor(c, call, wgsl_check_type(c, callee));
}
