#include "lang/glsl/adapt.h"

#include "lang/glsl/arguments.h"
#include "lang/glsl/gather.h"
#include "lang/glsl/report.h"
#include "spirv/builder.h"
#include "spirv/reflect.h"
#include "spirv/type_layout.h"

#include <stdlib.h>
#include <string.h>

typedef struct Declared {
    Inst *inst;
    Declaration declaration; // zeros for a built-in
} Declared;

typedef LIST(Declared) DeclaredList;

static int compare_order(const void *first, const void *second) {
    const Declared *a = first, *b = second;
    if (a->declaration.order != b->declaration.order)
        return a->declaration.order < b->declaration.order ? -1 : 1;
    return a->inst->id < b->inst->id ? -1 : 1;
}

// glslang writes each variable where it is first used.
static DeclaredList put_in_order(Module *module, const Declarations *declarations) {
    DeclaredList list = {0};
    EACH_CHILD (global, module->globals) {
        if (global->op != SpvOpVariable && !find_decoration(global, NO_MEMBER, SpvDecorationSpecId))
            continue;
        const char *name = global->name;
        if (global->op == SpvOpVariable && (!name || !*name))
            name = type_child(global->type, 0)->name;
        const Declaration *found = name ? map_get(&declarations->names, name, strlen(name)) : NULL;
        PUSH(module->arena, list, (Declared){global, found ? *found : (Declaration){0}});
    }
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_order);
    for (uint32_t i = 0; i < list.count; i++)
        inst_move(list.items[i].inst, module->globals, NULL);
    return list;
}

// What has no binding follows, as declared, the highest that was given.
static void number_bindings(DeclaredList list) {
    uint32_t next = 0;
    for (int assign = 0; assign < 2; assign++) {
        for (uint32_t i = 0; i < list.count; i++) {
            Decoration *binding =
                find_decoration(list.items[i].inst, NO_MEMBER, SpvDecorationBinding);
            bool given = list.items[i].declaration.has_binding;
            if (binding && given && !assign)
                next = MAX(next, binding->value + 1);
            if (binding && !given && assign)
                binding->value = next++;
        }
    }
}

static uint32_t locations_taken(Module *module, Inst *variable) {
    Layouts layouts = {module->arena, module, PACKING_STD430};
    return (uint32_t)layout_stride_of(&layouts, type_child(variable->type, 0)) / 4 + 1;
}

// Nothing depends on locations, but SPIR-V must have them, and they must not overlap.
static void number_locations(Module *module, DeclaredList list, SpvStorageClass storage) {
    uint32_t next = 0;
    for (int assign = 0; assign < 2; assign++) {
        for (uint32_t i = 0; i < list.count; i++) {
            Inst *inst = list.items[i].inst;
            if (inst->op != SpvOpVariable || pointer_storage(inst) != storage || is_builtin(inst) ||
                find_decoration(type_child(inst->type, 0), 0, SpvDecorationLocation))
                continue;
            if (assign && !find_decoration(inst, NO_MEMBER, SpvDecorationLocation))
                decorate(module, inst, SpvDecorationLocation, next);
            const Decoration *location = find_decoration(inst, NO_MEMBER, SpvDecorationLocation);
            if (location)
                next = MAX(next, location->value + locations_taken(module, inst));
        }
    }
}

static void adapt_variable(Module *module, Declared declared) {
    Inst *variable = declared.inst;
    if (declared.declaration.is_input && pointer_storage(variable) == SpvStorageClassPrivate)
        pointer_set_storage(module, variable, SpvStorageClassInput);
    if (pointer_storage(variable) == SpvStorageClassUniformConstant)
        remove_decoration(variable, NO_MEMBER, SpvDecorationLocation);
    Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
    if (builtin && builtin->value == SpvBuiltInVertexId)
        builtin->value = SpvBuiltInVertexIndex;
    if (builtin && builtin->value == SpvBuiltInInstanceId)
        builtin->value = SpvBuiltInInstanceIndex;
}

static void retype_operand(Module *module, Inst *inst, uint32_t index, Inst *type) {
    Builder builder = builder_before(module, inst);
    inst_set_operand(inst, index, build_copy_logical(&builder, type, operand(inst, index)));
}

// A struct or array has one type in a buffer and another outside. glslang forgets to convert it in
// places, such as an arm of ?:, and drivers then crash or read garbage.
static void convert_laid_out_values(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        if (inst->op == SpvOpStore)
            retype_operand(module, inst, 1, type_child(operand(inst, 0)->type, 0));
        else if (inst->op == SpvOpReturnValue)
            retype_operand(module, inst, 0, function->type);
        else if (inst->op == SpvOpCompositeConstruct &&
                 (inst->type->op == SpvOpTypeArray || inst->type->op == SpvOpTypeStruct))
            for (uint32_t i = 0; i < inst->count; i++)
                retype_operand(module, inst, i, type_child(inst->type, i));
    }
}

// A compute shader that declares no workgroup size leaves it to the launch. It gets a constant for
// each axis, as if it had said local_size_x_id and so on, with the default of 1 that GLSL gives.
static void open_local_size(Module *module, EntryPoint *entry) {
    uint32_t next_id = 0;
    EACH_CHILD (global, module->globals) {
        const Decoration *id = find_decoration(global, NO_MEMBER, SpvDecorationSpecId);
        next_id = id ? MAX(next_id, id->value + 1) : next_id;
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        Inst *size = entry->local_size[axis] =
            inst_new(module, SpvOpSpecConstant, type_u32(module));
        inst_add_literal(module, size, 1);
        inst_move(size, module->globals, NULL);
        decorate(module, size, SpvDecorationSpecId, next_id + axis);
    }
}

static void restore_name(Arena *arena, const char **name) {
    if (*name && strstr(*name, RENAMED))
        *name = restore_names(arena, *name);
}

void adapt_module(Module *module, const Declarations *declarations) {
    settle_out_arguments(module);
    EACH_CHILD (function, module->functions)
        convert_laid_out_values(module, function);
    DeclaredList list = put_in_order(module, declarations);
    for (uint32_t i = 0; i < list.count; i++)
        if (list.items[i].inst->op == SpvOpVariable)
            adapt_variable(module, list.items[i]);
    EACH_CHILD (global, module->globals) {
        restore_name(module->arena, &global->name);
        for (uint32_t i = 0; global->member_names && i < global->count; i++)
            restore_name(module->arena, &global->member_names[i]);
    }
    number_locations(module, list, SpvStorageClassInput);
    number_locations(module, list, SpvStorageClassOutput);
    gather_loose_uniforms(module);
    number_bindings(list);
    gather_atomic_counters(module);
    EntryPoint *entry = module->entries.items[0];
    if (entry->model == SpvExecutionModelGLCompute && !declarations->has_local_size)
        open_local_size(module, entry);
}
