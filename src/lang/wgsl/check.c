// Declarations, in the order of their dependencies.
#include "lang/wgsl/check.h"

enum { MAX_OVERRIDE_ID = 65535 };

static uint32_t attribute_count(Compiler *c, const Attribute *attribute, uint32_t least,
                                const char *what) {
    return attribute ? wgsl_check_count(c, attribute->arguments, PHASE_CONSTANT, least, what) : 0;
}

static void check_binding(Compiler *c, Decl *decl) {
    const Attribute *group = find_attribute(decl->attributes, ATTRIBUTE_GROUP);
    const Attribute *binding = find_attribute(decl->attributes, ATTRIBUTE_BINDING);
    if (is_resource(decl) && (!group || !binding))
        wgsl_fail(c, decl->at, "'%s' needs @group and @binding, as in @group(0) @binding(0)",
                  decl->name->text);
    if (!is_resource(decl) && (group || binding))
        wgsl_fail(c, decl->at, "%s variables take no @group or @binding",
                  wgsl_space_names[decl->space]);
    decl->group = attribute_count(c, group, 0, "a group");
    decl->binding = attribute_count(c, binding, 0, "a binding");
}

static void check_variable(Compiler *c, Decl *decl) {
    ExprList qualifiers = decl->qualifiers;
    if (qualifiers.count > 2)
        wgsl_fail(c, qualifiers.items[2]->at, "'var' takes an address space and an access mode");
    decl->space = qualifiers.count ? wgsl_check_space(c, qualifiers.items[0])
                  : decl->scope    ? SPACE_FUNCTION
                                   : SPACE_HANDLE;
    decl->access =
        wgsl_check_access(c, qualifiers.count > 1 ? qualifiers.items[1] : NULL, decl->space);
    if (decl->scope && decl->space != SPACE_FUNCTION)
        wgsl_fail(c, decl->at, "%s variables are declared outside any function",
                  wgsl_space_names[decl->space]);
    if (!decl->scope &&
        (decl->space == SPACE_FUNCTION || (decl->space == SPACE_HANDLE && !is_handle(decl->type))))
        wgsl_fail(c, decl->at,
                  "outside a function, a variable is var<storage>, var<uniform>, var<workgroup> or "
                  "var<private>");
    if (decl->adaptive && decl->access != ACCESS_READ)
        wgsl_fail(c, decl->at, "an adaptive number must be read-only");
    if (decl->space != SPACE_HANDLE)
        wgsl_check_storable(c, decl->at, decl->type, decl->space, decl->access);
    if (decl->space <= SPACE_PRIVATE && decl->type->size > MAX_VALUE_SIZE)
        wgsl_fail_limit(c, decl->at, "bytes in a thread's own variable", MAX_VALUE_SIZE);
    if (decl->initializer && decl->space > SPACE_PRIVATE)
        wgsl_fail(c, decl->initializer->at, "%s variables cannot have an initial value",
                  wgsl_space_names[decl->space]);
    if (decl->initializer && !decl->scope)
        wgsl_require_phase(c, decl->initializer, PHASE_OVERRIDE, "this initial value");
    check_binding(c, decl);
}

static void check_override(Compiler *c, Decl *decl) {
    if (decl->type->kind != TYPE_SCALAR)
        wgsl_fail(c, decl->at, "an override must be a number or a bool, but this is %s",
                  wgsl_type_name(c, decl->type));
    if (decl->initializer)
        wgsl_require_phase(c, decl->initializer, PHASE_OVERRIDE, "an override's default");
    const Attribute *id = find_attribute(decl->attributes, ATTRIBUTE_ID);
    if (!id)
        return;
    decl->id = attribute_count(c, id, 0, "an id");
    if (decl->id > MAX_OVERRIDE_ID)
        wgsl_fail(c, id->at, "an id must be from 0 to %d", MAX_OVERRIDE_ID);
    Decl **owner = (Decl **)map_slot(c->arena, &c->override_ids, &decl->id, sizeof decl->id);
    if (*owner)
        wgsl_fail(c, id->at, "'%s' has the same id", (*owner)->name->text);
    *owner = decl;
}

static void check_assertion(Compiler *c, Decl *decl) {
    wgsl_check_value_of(c, &decl->initializer, wgsl_scalar(c, SCALAR_BOOL), "an assertion");
    wgsl_require_phase(c, decl->initializer, PHASE_CONSTANT, "an assertion");
    if (!decl->initializer->value->lanes[0].u)
        wgsl_fail(c, decl->at, "this assertion is false");
}

// Returns the declaration's type.
static Type *check_initializer(Compiler *c, Decl *decl) {
    if (decl->specifier)
        wgsl_check_value_of(c, &decl->initializer, wgsl_check_type(c, decl->specifier),
                            "the initial value");
    else
        wgsl_check_value(c, &decl->initializer);
    Expr *value = decl->initializer;
    if (decl->kind == DECL_CONST) {
        wgsl_require_phase(c, value, PHASE_CONSTANT, "the value of a 'const'");
        decl->value = value->value;
    } else {
        wgsl_convert(c, value, wgsl_concrete(c, value->type), "this");
    }
    return value->type;
}

void wgsl_check_value_declaration(Compiler *c, Decl *decl) {
    if (decl->kind == DECL_ASSERT) {
        check_assertion(c, decl);
        return;
    }
    decl->type = decl->initializer ? check_initializer(c, decl) : wgsl_check_adaptive_type(c, decl);
    if (!decl->type)
        decl->type = wgsl_check_type(c, decl->specifier);
    if (decl->kind == DECL_VAR)
        check_variable(c, decl);
    else if (decl->kind == DECL_OVERRIDE)
        check_override(c, decl);
}

static void check_member(Compiler *c, Type *owner, const Decl *member, bool last) {
    Type *type = wgsl_check_type(c, member->specifier);
    if (!is_plain(type) || type->holds & HOLDS_OVERRIDE_ARRAY ||
        (type->holds & HOLDS_RUNTIME_ARRAY && type->kind == TYPE_STRUCT))
        wgsl_fail(c, member->specifier->at, "a struct cannot hold %s", wgsl_type_name(c, type));
    if (type->holds & HOLDS_RUNTIME_ARRAY && !last)
        wgsl_fail(c, member->at, "an array with no size must be the last member");

    const Attribute *sized = find_attribute(member->attributes, ATTRIBUTE_SIZE);
    const Attribute *aligned = find_attribute(member->attributes, ATTRIBUTE_ALIGN);
    if (sized && type->holds & HOLDS_RUNTIME_ARRAY)
        wgsl_fail(c, sized->at, "an array with no size takes no @size");
    uint32_t size = attribute_count(c, sized, type->size, "this member's size");
    uint32_t align = attribute_count(c, aligned, type->align, "this member's alignment");
    if (align & (align - 1))
        wgsl_fail(c, aligned->at, "an alignment must be a power of two");
    wgsl_check_io_attributes(c, member->attributes);
    wgsl_add_member(c, member->at, owner, (Member){member->name->text, type, member->attributes},
                    size, align);
}

static void check_struct(Compiler *c, Decl *decl) {
    decl->type = wgsl_struct(c, decl->name->text, decl->members.count);
    for (uint32_t i = 0; i < decl->members.count; i++)
        check_member(c, decl->type, decl->members.items[i], i + 1 == decl->members.count);
}

static void check_function(Compiler *c, Decl *decl) {
    Function *function = decl->function;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        Decl *parameter = function->parameters.items[i];
        Type *type = parameter->type = wgsl_check_type(c, parameter->specifier);
        if (type->kind < TYPE_POINTER && !is_constructible(type))
            wgsl_fail(c, parameter->specifier->at, "%s cannot be copied; pass a pointer to it",
                      wgsl_type_name(c, type));
        parameter->space = type->space;
        parameter->access = type->access;
    }
    decl->type = decl->specifier ? wgsl_check_type(c, decl->specifier) : NULL;
    if (decl->type && !is_constructible(decl->type))
        wgsl_fail(c, decl->specifier->at, "a function cannot return %s",
                  wgsl_type_name(c, decl->type));
    c->function = function;
    uint32_t behavior = wgsl_check_statement(c, function->body);
    c->function = NULL;
    if (decl->type && behavior & ENDS_NEXT)
        wgsl_fail(c, decl->at, "'%s' can reach its end without a 'return'", decl->name->text);
    wgsl_check_interface(c, decl);
}

void wgsl_check(Compiler *c) {
    for (uint32_t i = 0; i < c->ordered.count; i++) {
        Decl *decl = c->ordered.items[i];
        if (decl->kind == DECL_FUNCTION)
            check_function(c, decl);
        else if (decl->kind == DECL_STRUCT)
            check_struct(c, decl);
        else if (decl->kind == DECL_ALIAS)
            decl->type = wgsl_check_type(c, decl->specifier);
        else
            wgsl_check_value_declaration(c, decl);
    }
    wgsl_finish_adaptive(c);
}
