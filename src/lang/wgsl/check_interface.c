// Entry points. Those of other stages are never run, so their inputs and outputs are left alone.
#include "lang/wgsl/check.h"

#include <string.h>

static const BuiltinValue builtin_values[] = {
    {"local_invocation_id", SpvBuiltInLocalInvocationId, 3},
    {"local_invocation_index", SpvBuiltInLocalInvocationIndex, 1},
    {"global_invocation_id", SpvBuiltInGlobalInvocationId, 3},
    {"global_invocation_index", SpvBuiltInGlobalInvocationId, 1, true},
    {"workgroup_id", SpvBuiltInWorkgroupId, 3, false, {true, true}},
    {"workgroup_index", SpvBuiltInWorkgroupId, 1, true, {true, true}},
    {"num_workgroups", SpvBuiltInNumWorkgroups, 3, false, {true, true}},
    {"subgroup_invocation_id", SpvBuiltInSubgroupLocalInvocationId, 1},
    {"subgroup_size", SpvBuiltInSubgroupSize, 1, false, {true, true}},
    {"subgroup_id", SpvBuiltInSubgroupId, 1, false, {[SCOPE_SUBGROUP] = true}},
    {"num_subgroups", SpvBuiltInNumSubgroups, 1, false, {true, true}},
};

const BuiltinValue *wgsl_builtin_value(const Attribute *attributes) {
    const Attribute *attribute = find_attribute(attributes, ATTRIBUTE_BUILTIN);
    for (size_t i = 0; attribute && attribute->count == 1 && i < COUNT_OF(builtin_values); i++)
        if (strcmp(builtin_values[i].name, attribute->word) == 0)
            return &builtin_values[i];
    return NULL;
}

void wgsl_check_io_attributes(Compiler *c, const Attribute *attributes) {
    for (; attributes; attributes = attributes->next)
        if (attributes->kind == ATTRIBUTE_LOCATION || attributes->kind == ATTRIBUTE_BLEND_SRC)
            wgsl_check_count(c, attributes->arguments, PHASE_CONSTANT, 0, "a location");
}

// `seen` has a bit for each built-in value that the entry point already takes.
static void check_input(Compiler *c, Position at, const Member *input, uint32_t *seen) {
    const BuiltinValue *value = wgsl_builtin_value(input->attributes);
    if (!value) {
        Text names = text_new(c->arena);
        for (size_t i = 0; i < COUNT_OF(builtin_values); i++)
            text_format(&names, i ? ", %s" : "%s", builtin_values[i].name);
        wgsl_fail(c, at,
                  "'%s' is an input of a compute shader, so it needs @builtin with one of %s",
                  input->name, names.data);
    }
    for (const Attribute *other = input->attributes; other; other = other->next)
        if (other->kind != ATTRIBUTE_BUILTIN && other->kind != ATTRIBUTE_SIZE &&
            other->kind != ATTRIBUTE_ALIGN)
            wgsl_fail(c, other->at, "this attribute does not apply to a compute shader's input");
    Type *type = wgsl_vector(c, SCALAR_U32, value->rows);
    if (input->type != type)
        wgsl_fail(c, at, "%s must be %s, but is %s", value->name, wgsl_type_name(c, type),
                  wgsl_type_name(c, input->type));
    uint32_t bit = 1u << (value - builtin_values);
    if (*seen & bit)
        wgsl_fail(c, at, "the entry point already takes %s", value->name);
    *seen |= bit;
}

static void check_inputs(Compiler *c, const Function *function) {
    uint32_t seen = 0;
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Decl *parameter = function->parameters.items[i];
        Member whole = {parameter->name->text, parameter->type, parameter->attributes};
        bool grouped = whole.type->kind == TYPE_STRUCT && !whole.attributes;
        for (uint32_t j = 0; j < (grouped ? whole.type->count : 1); j++)
            check_input(c, parameter->at, grouped ? &whole.type->members[j] : &whole, &seen);
    }
}

static void check_workgroup_size(Compiler *c, Function *function, const Attribute *size) {
    for (uint32_t i = 0; i < size->count; i++) {
        wgsl_check_count(c, &size->arguments[i], PHASE_OVERRIDE, 1, "a workgroup size");
        function->workgroup_size[i] = size->arguments[i];
    }
}

// Lowering checks a size that comes from an override.
static void check_subgroup_size(Compiler *c, Function *function, const Attribute *size) {
    if (!function->is_compute)
        wgsl_fail(c, size->at, "a function with @subgroup_size also needs @compute");
    if (!c->subgroup_size_enabled)
        wgsl_fail(c, size->at, "@subgroup_size needs 'enable subgroup_size_control;' at the top");
    uint32_t threads = wgsl_check_count(c, size->arguments, PHASE_OVERRIDE, 1, "a subgroup size");
    if (threads & (threads - 1))
        wgsl_fail(c, size->arguments[0]->at, "a subgroup size must be a power of two");
    function->subgroup_size = size->arguments[0];
}

static void check_resources(Compiler *c, Decl *entry) {
    DeclList used = wgsl_reachable(c, entry);
    Map taken = {0};
    for (uint32_t i = 0; i < used.count; i++) {
        Decl *decl = used.items[i];
        if (decl->kind != DECL_VAR || decl->space < SPACE_UNIFORM)
            continue;
        const uint32_t key[] = {is_resource(decl), decl->group, decl->binding};
        Decl **owner = (Decl **)map_slot(c->arena, &taken, key, sizeof key);
        if (*owner)
            wgsl_fail(c, decl->at, "'%s' uses both '%s' and '%s', which %s", entry->name->text,
                      (*owner)->name->text, decl->name->text,
                      is_resource(decl) ? "have the same group and binding"
                                        : "are both immediate; put them in one struct");
        *owner = decl;
    }
}

static void check_compute(Compiler *c, Decl *decl, const Attribute *size) {
    Function *function = decl->function;
    if (!size)
        wgsl_fail(c, decl->at, "a @compute function needs a size, such as @workgroup_size(64)");
    if (decl->type)
        wgsl_fail(c, decl->specifier->at, "a @compute function returns nothing; write to a buffer");
    if (function->problem)
        wgsl_fail(c, function->problem_at, "%s", function->problem);
    if (++c->entry_count > MAX_ENTRY_POINTS)
        wgsl_fail_limit(c, decl->at, "entry points in a file", MAX_ENTRY_POINTS);
    check_workgroup_size(c, function, size);
    check_inputs(c, function);
    check_resources(c, decl);
}

void wgsl_check_interface(Compiler *c, Decl *decl) {
    Function *function = decl->function;
    const Attribute *size = find_attribute(decl->attributes, ATTRIBUTE_WORKGROUP_SIZE);
    const Attribute *must_use = find_attribute(decl->attributes, ATTRIBUTE_MUST_USE);
    function->is_compute = find_attribute(decl->attributes, ATTRIBUTE_COMPUTE);
    int stages = function->is_compute + !!find_attribute(decl->attributes, ATTRIBUTE_VERTEX) +
                 !!find_attribute(decl->attributes, ATTRIBUTE_FRAGMENT);
    function->is_entry = stages;
    if (stages > 1)
        wgsl_fail(c, decl->at, "a function can be only one of @compute, @vertex and @fragment");
    if (size && !function->is_compute)
        wgsl_fail(c, size->at, "a function with @workgroup_size also needs @compute");
    const Attribute *subgroup_size = find_attribute(decl->attributes, ATTRIBUTE_SUBGROUP_SIZE);
    if (subgroup_size)
        check_subgroup_size(c, function, subgroup_size);
    if (must_use && !decl->type)
        wgsl_fail(c, must_use->at, "@must_use needs a function that returns a value");
    for (uint32_t i = 0; i <= function->parameters.count; i++) {
        const Attribute *attributes = i < function->parameters.count
                                          ? function->parameters.items[i]->attributes
                                          : function->result_attributes;
        if (attributes && !function->is_entry)
            wgsl_fail(c, attributes->at, "only an entry point takes this; does '%s' need @compute?",
                      decl->name->text);
        wgsl_check_io_attributes(c, attributes);
    }
    if (function->is_compute)
        check_compute(c, decl, size);
}
