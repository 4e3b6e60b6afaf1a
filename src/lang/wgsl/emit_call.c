// Calls of the user's functions, and the instances of those that they need.
#include "lang/wgsl/emit.h"

// A call's arguments as SPIR-V passes them, and what tells its instance from the others.
typedef struct Arguments {
    LIST(Inst *) values;
    LIST(const void *) key;
    WgslPlace *places; // with NULL for each base and index that is among `values`
} Arguments;

static Inst *pass(Emitter *e, Arguments *arguments, Inst *value, bool fixed) {
    PUSH(e->c->arena, arguments->key, fixed ? value : value->type);
    if (!fixed)
        PUSH(e->c->arena, arguments->values, value);
    return fixed ? value : NULL;
}

// A module-scope variable and the members on a path are fixed in the instance.
static WgslPlace pass_place(Emitter *e, Arguments *arguments, WgslPlace place,
                            const Type *parameter) {
    if (place.viewed && parameter->element->kind == TYPE_BUFFER && parameter->element->count)
        place.view[VIEW_SIZE] = constant_u32(e->module, parameter->element->count);
    WgslPlace fixed = {pass(e, arguments, place.base, place.base->parent == e->module->globals),
                       NEW_ARRAY(e->c->arena, Inst *, place.count), place.count, place.viewed};
    const Inst *type = type_child(place.base->type, 0);
    for (uint32_t i = 0; i < place.count; i++) {
        uint64_t member = 0;
        fixed.indices[i] =
            pass(e, arguments, place.indices[i],
                 type->op == SpvOpTypeStruct && constant_value(place.indices[i], &member));
        type = type_child(type, member);
    }
    for (int i = 0; place.viewed && i < VIEW_PARTS; i++)
        pass(e, arguments, place.view[i], false);
    PUSH(e->c->arena, arguments->key, place.viewed);
    return fixed;
}

static Instance *new_instance(Emitter *e, Decl *decl, const Arguments *arguments) {
    uint32_t count = arguments->values.count;
    if (count > MAX_FUNCTION_PARAMETERS)
        wgsl_fail_limit(e->c, e->at, "arguments and indices in their pointers",
                        MAX_FUNCTION_PARAMETERS);
    Inst **types = NEW_ARRAY(e->c->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        types[i] = arguments->values.items[i]->type;
    Instance *instance = NEW(e->c->arena, Instance);
    *instance = (Instance){decl, {e->module}, .places = arguments->places};
    Inst *result = wgsl_emit_type(e, decl->type, LAYOUT_NONE);
    instance->function =
        build_function(&instance->builder, type_function(e->module, result, types, count));
    instance->function->name = decl->name->text;
    PUSH(e->c->arena, e->pending, instance);
    return instance;
}

Inst *wgsl_emit_call(Emitter *e, const Expr *call) {
    Arguments arguments = {.places = NEW_ARRAY(e->c->arena, WgslPlace, call->count)};
    PUSH(e->c->arena, arguments.key, call->decl);
    if (e->c->has_workgroup_call)
        PUSH(e->c->arena, arguments.key, entry_in_hand(e));
    for (uint32_t i = 0; i < call->count; i++) {
        const Expr *argument = call->operands[i];
        if (is_plain(argument->type))
            pass(e, &arguments, wgsl_emit_value(e, argument), false);
        else
            arguments.places[i] = pass_place(e, &arguments, wgsl_emit_place(e, argument),
                                             call->decl->function->parameters.items[i]->type);
    }
    wgsl_emit_at(e, call->at);
    Instance **instance = (Instance **)map_slot(e->c->arena, &e->instances, arguments.key.items,
                                                arguments.key.count * sizeof *arguments.key.items);
    if (!*instance)
        *instance = new_instance(e, call->decl, &arguments);
    Inst *function = (*instance)->function;
    Inst *result = BUILD(&e->builder, SpvOpFunctionCall, function->type, function);
    for (uint32_t i = 0; i < arguments.values.count; i++)
        inst_add_operand(e->module, result, arguments.values.items[i]);
    return result;
}

// Fills an empty slot with the next parameter.
static void receive(Inst **slot, Inst **next) {
    if (*slot)
        return;
    *slot = *next;
    *next = (*next)->next;
}

static void emit_instance(Emitter *e, const Instance *instance) {
    DeclList parameters = instance->decl->function->parameters;
    Inst *next = instance->function->first;
    e->builder = instance->builder;
    wgsl_emit_at(e, instance->decl->at);
    instance->function->line = e->builder.line;
    for (uint32_t i = 0; i < parameters.count; i++) {
        Decl *parameter = parameters.items[i];
        WgslPlace *place = &instance->places[i];
        if (!place->base)
            next->name = parameter->name->text;
        receive(&place->base, &next);
        for (uint32_t j = 0; j < place->count; j++)
            receive(&place->indices[j], &next);
        for (int j = 0; place->viewed && j < VIEW_PARTS; j++)
            receive(&place->view[j], &next);
        if (is_plain(parameter->type))
            wgsl_bind(e, parameter, place->base);
        else
            parameter->place = place;
    }
    wgsl_emit_body(e, instance->decl);
}

void wgsl_emit_pending(Emitter *e) {
    while (e->pending.count)
        emit_instance(e, e->pending.items[--e->pending.count]);
}
