// The module: its overrides, variables and entry points.
#include "lang/wgsl/emit.h"

#include "spirv/memory_model.h"
#include "spirv/reflect.h"

#include <math.h>
#include <string.h>

void wgsl_check_size(Emitter *e) {
    if (e->module->bound > MAX_INSTRUCTIONS)
        wgsl_fail_limit(e->c, e->at, "instructions in a module", MAX_INSTRUCTIONS);
}

void wgsl_emit_at(Emitter *e, Position at) {
    e->at = at;
    e->builder.line = (SourceLine){e->c->source->name, at.line, at.column};
    wgsl_check_size(e);
}

static bool is_compute(const Decl *decl) {
    return decl->kind == DECL_FUNCTION && decl->function->is_compute;
}

static Decl *find_global(const Compiler *c, const char *text) {
    const Name *name = map_get(&c->names, text, strlen(text));
    return name ? name->global : NULL;
}

static void give_overrides(Compiler *c, const WgslPipeline *pipeline) {
    for (uint32_t i = 0; i < pipeline->override_count; i++) {
        const WgslOverride *given = &pipeline->overrides[i];
        Decl *decl = find_global(c, given->name);
        if (!decl || decl->kind != DECL_OVERRIDE)
            arena_fail(c->arena, SHOAL_ERROR_ARGUMENT, "%s has no override named '%s'",
                       c->source->name, given->name);
        decl->value = wgsl_zero(c, decl->type);
        decl->value->lanes[0] = wgsl_from_bits(decl->type->scalar, given->bits);
        if (is_float(decl->type->scalar) && !isfinite(decl->value->lanes[0].f))
            arena_fail(c->arena, SHOAL_ERROR_ARGUMENT,
                       "the override '%s' must be finite; pass an infinity or NaN in a uniform",
                       given->name);
    }
}

// One that has no value is an error only where it is used.
static void evaluate_overrides(Emitter *e) {
    for (uint32_t i = 0; i < e->c->ordered.count; i++) {
        Decl *decl = e->c->ordered.items[i];
        if (decl->kind == DECL_OVERRIDE && !decl->value && decl->initializer)
            decl->value = wgsl_try_evaluate(e, decl->initializer);
    }
}

static void emit_override(Emitter *e, Decl *decl, uint32_t *next_id) {
    Module *module = e->module;
    ScalarKind scalar = decl->type->scalar;
    // A placeholder of 1 is valid as a size too.
    uint64_t bits = decl->value ? wgsl_to_bits(scalar, decl->value->lanes[0]) : is_integer(scalar);
    SpvOp op = scalar != SCALAR_BOOL ? SpvOpSpecConstant
               : bits                ? SpvOpSpecConstantTrue
                                     : SpvOpSpecConstantFalse;
    Inst *inst = decl->emitted = inst_new(module, op, wgsl_emit_type(e, decl->type, LAYOUT_NONE));
    for (uint32_t low = 0; op == SpvOpSpecConstant && low < scalar_bits(scalar); low += 32)
        inst_add_literal(module, inst, bits >> low);
    inst_move(inst, module->globals, NULL);
    inst->name = decl->name->text;
    if (!find_attribute(decl->attributes, ATTRIBUTE_ID)) {
        while (map_get(&e->c->override_ids, next_id, sizeof *next_id))
            ++*next_id;
        decl->id = (*next_id)++;
    }
    decorate(module, inst, SpvDecorationSpecId, decl->id);
    if (!decl->initializer)
        decorate_text(module, inst, SpvDecorationUserSemantic, SEMANTIC_NO_DEFAULT);
}

static SpvStorageClass storage_class(const Decl *decl) {
    static const SpvStorageClass classes[] = {
        [SPACE_PRIVATE] = SpvStorageClassPrivate,
        [SPACE_WORKGROUP] = SpvStorageClassWorkgroup,
        [SPACE_UNIFORM] = SpvStorageClassUniform,
        [SPACE_STORAGE] = SpvStorageClassStorageBuffer,
        [SPACE_IMMEDIATE] = SpvStorageClassPushConstant,
        [SPACE_HANDLE] = SpvStorageClassUniformConstant,
    };
    // Not every device takes a uniform buffer whose layout is not std140's.
    bool loose = decl->space == SPACE_UNIFORM && decl->type->holds & HOLDS_LOOSE_LAYOUT;
    return classes[loose ? SPACE_STORAGE : decl->space];
}

static void decorate_resource(Emitter *e, const Decl *decl, Inst *variable) {
    decorate(e->module, variable, SpvDecorationDescriptorSet, decl->group);
    decorate(e->module, variable, SpvDecorationBinding, decl->binding);
    if (pointer_storage(variable) != SpvStorageClassStorageBuffer && !decl->type->format)
        return;
    Access access = decl->type->format ? decl->type->access : decl->access;
    if (access != ACCESS_READ_WRITE)
        decorate(e->module, variable,
                 access == ACCESS_READ ? SpvDecorationNonWritable : SpvDecorationNonReadable, 0);
    else if (e->c->has_memory_barrier)
        decorate(e->module, variable, SpvDecorationCoherent, 0);
}

// Where the last scalar of a type of fixed size ends.
static uint64_t end_of_scalars(const Type *type) {
    if (type->kind == TYPE_STRUCT)
        return type->members[type->count - 1].offset +
               end_of_scalars(type->members[type->count - 1].type);
    if (type->kind == TYPE_ARRAY && type->count)
        return (uint64_t)(type->count - 1) * element_stride(type) + end_of_scalars(type->element);
    return type->size;
}

static void emit_variable(Emitter *e, Decl *decl) {
    bool block = decl->space >= SPACE_UNIFORM && decl->space != SPACE_HANDLE;
    Inst *type = block ? wgsl_emit_block_type(e, decl) : wgsl_emit_type(e, decl->type, LAYOUT_NONE);
    Inst *initial = NULL;
    if (decl->space == SPACE_WORKGROUP) {
        // Vulkan takes only this form of zero here, even for a scalar.
        initial = inst_new(e->module, SpvOpConstantNull, type);
        inst_move(initial, e->module->globals, NULL);
    } else if (decl->space == SPACE_PRIVATE) {
        decl->value = decl->initializer ? wgsl_known(e, decl->initializer) : NULL;
        initial = decl->value ? wgsl_emit_constant(e, decl->value) : constant_null(e->module, type);
    }
    WgslPlace place = {global_variable(e->module, storage_class(decl), type, initial)};
    place.base->name = decl->name->text;
    wgsl_emit_at(e, decl->at);
    place.base->line = e->builder.line;
    if (is_resource(decl))
        decorate_resource(e, decl, place.base);
    if (block && decl->type->size > round_up(end_of_scalars(decl->type), 16))
        decorate_text(e->module, place.base, SpvDecorationUserSemantic,
                      arena_format(e->module->arena, SEMANTIC_SIZE "%u", decl->type->size));
    if (block && decl->type->kind != TYPE_STRUCT) {
        place.indices = NEW(e->c->arena, Inst *);
        place.indices[place.count++] = constant_u32(e->module, 0);
    }
    wgsl_bind_place(e, decl, place);
}

static Inst *load_builtin(Emitter *e, SpvBuiltIn builtin, uint32_t rows) {
    Inst *type = type_vector(e->module, type_u32(e->module), rows);
    return build_load(&e->builder, builtin_variable(e->module, builtin, type));
}

static Inst *emit_input(Emitter *e, const EntryPoint *entry, const BuiltinValue *value) {
    if (!value->linear)
        return load_builtin(e, value->builtin, value->rows);
    Builder *b = &e->builder;
    Inst *id = load_builtin(e, value->builtin, 3);
    Inst *groups = load_builtin(e, SpvBuiltInNumWorkgroups, 3), *index = build_extract(b, id, 2);
    for (int axis = 1; axis >= 0; axis--) {
        index = BUILD(b, SpvOpIMul, index->type, index, build_extract(b, groups, axis));
        if (value->builtin == SpvBuiltInGlobalInvocationId)
            index = BUILD(b, SpvOpIMul, index->type, index, entry->local_size[axis]);
        index = BUILD(b, SpvOpIAdd, index->type, index, build_extract(b, id, axis));
    }
    return index;
}

static Inst *emit_parameter(Emitter *e, const EntryPoint *entry, const Decl *parameter) {
    Type *type = parameter->type;
    if (type->kind != TYPE_STRUCT)
        return emit_input(e, entry, wgsl_builtin_value(parameter->attributes));
    Inst **members = NEW_ARRAY(e->c->arena, Inst *, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        members[i] = emit_input(e, entry, wgsl_builtin_value(type->members[i].attributes));
    return build(&e->builder, SpvOpCompositeConstruct, wgsl_emit_type(e, type, LAYOUT_NONE),
                 members, type->count);
}

// SPIR-V 1.3 can specialize the sizes only if they have one type.
static void emit_workgroup_size(Emitter *e, const Function *function, Inst **sizes) {
    Inst *type = type_u32(e->module);
    for (int axis = 0; axis < 3; axis++) {
        const Expr *size = function->workgroup_size[axis];
        sizes[axis] = size ? wgsl_emit_size(e, size) : constant_u32(e->module, 1);
        type = sizes[axis]->op == SpvOpSpecConstant ? sizes[axis]->type : type;
    }
    uint64_t value;
    for (int axis = 0; axis < 3; axis++)
        if (constant_value(sizes[axis], &value))
            sizes[axis] = constant_bits(e->module, type, value);
}

static void emit_entry(Emitter *e, Decl *decl) {
    const Function *function = decl->function;
    DeclList used = wgsl_reachable(e->c, decl);
    for (uint32_t i = 0; i < used.count; i++)
        if (used.items[i]->kind == DECL_VAR && !used.items[i]->place)
            emit_variable(e, used.items[i]);

    wgsl_emit_at(e, decl->at);
    Inst *emitted =
        build_function(&e->builder, type_function(e->module, type_void(e->module), NULL, 0));
    emitted->name = decl->name->text;
    EntryPoint *entry =
        module_add_entry(e->module, SpvExecutionModelGLCompute, emitted->name, emitted);
    emit_workgroup_size(e, function, entry->local_size);
    if (function->subgroup_size)
        BUILD(&e->builder, OP_SUBGROUP_SIZE, NULL, wgsl_emit_size(e, function->subgroup_size));
    for (uint32_t i = 0; i < used.count; i++) {
        const Decl *variable = used.items[i];
        if (variable->kind == DECL_VAR && variable->initializer && !variable->value)
            wgsl_emit_store(e, *variable->place, wgsl_emit_value(e, variable->initializer));
    }
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        Decl *parameter = function->parameters.items[i];
        wgsl_emit_at(e, parameter->at);
        wgsl_bind(e, parameter, emit_parameter(e, entry, parameter));
    }
    wgsl_emit_body(e, decl);
    wgsl_emit_pending(e);
}

Module *wgsl_emit(Compiler *c, const WgslPipeline *pipeline) {
    Emitter emitter = {c, pipeline, module_new(c->arena)}, *e = &emitter;
    e->builder.module = e->module;
    if (pipeline)
        give_overrides(c, pipeline);
    evaluate_overrides(e);
    uint32_t next_id = 0;
    for (uint32_t i = 0; i < c->globals.count; i++) {
        Decl *decl = c->globals.items[i];
        if (decl->kind == DECL_OVERRIDE)
            emit_override(e, decl, &next_id);
        else if (decl->kind == DECL_VAR && decl->space >= SPACE_UNIFORM)
            emit_variable(e, decl);
    }
    for (uint32_t i = 0; i < c->globals.count; i++) {
        Decl *decl = c->globals.items[i];
        if (is_compute(decl) && (!pipeline || strcmp(pipeline->entry, decl->name->text) == 0))
            emit_entry(e, decl);
    }
    if (pipeline && !e->module->entries.count)
        arena_fail(c->arena, SHOAL_ERROR_ARGUMENT, "%s has no @compute function named '%s'",
                   c->source->name, pipeline->entry);
    if (has_cooperative_type(e->module))
        use_vulkan_memory_model(e->module);
    return e->module;
}
