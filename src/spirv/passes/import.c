#include "spirv/passes/import.h"

#include "spirv/passes/general.h"

static Inst *import_with_parts(Module *module, const Inst *global, Inst *type, Inst **parts) {
    uint64_t bits = 0;
    switch (global->op) {
    case SpvOpExtInstImport:
        return module->glsl_std;
    case SpvOpTypeBool:
        return type_bool(module);
    case SpvOpTypeInt:
        return type_int(module, literal(global, 0), literal(global, 1));
    case SpvOpTypeFloat:
        return type_float(module, literal(global, 0));
    case SpvOpTypeVector:
        return type_vector(module, parts[0], literal(global, 1));
    case SpvOpTypeArray:
        return type_array(module, parts[0], parts[1], 0);
    case SpvOpTypeStruct:
        return type_struct(module, parts, global->count);
    case SpvOpTypePointer:
        return type_pointer(module, (SpvStorageClass)literal(global, 0), parts[1]);
    case SpvOpTypeFunction:
        return type_function(module, parts[0], parts + 1, global->count - 1);
    case SpvOpConstantComposite:
        return constant_composite(module, type, parts, global->count);
    case SpvOpVariable:
        return global_variable(module, SpvStorageClassPrivate, type_child(type, 0), parts[1]);
    default:
        return constant_value(global, &bits) ? constant_bits(module, type, bits)
                                             : constant_null(module, type);
    }
}

// `scratch` holds the copy of all that has one.
static Inst *import_global(Module *module, Inst *global) {
    if (!global || global->scratch)
        return global ? global->scratch : NULL;
    Inst **parts = NEW_ARRAY(module->arena, Inst *, global->count + 1);
    for (uint32_t i = 0; i < global->count; i++)
        parts[i] = import_global(module, operand(global, i));
    Inst *type = import_global(module, global->type);
    return global->scratch = import_with_parts(module, global, type, parts);
}

static Inst *copy_tree(Module *module, Inst *inst) {
    Inst *copy = inst->scratch = inst_new(module, inst->op, import_global(module, inst->type));
    copy->name = inst->name;
    EACH_CHILD (child, inst)
        inst_move(copy_tree(module, child), copy, NULL);
    return copy;
}

// Apart from copy_tree, since branches and phis refer to what follows them.
static void copy_operands(Module *module, const Inst *inst) {
    for (uint32_t i = 0; i < inst->count; i++) {
        if (operand(inst, i))
            inst_add_operand(module, inst->scratch, import_global(module, operand(inst, i)));
        else
            inst_add_literal(module, inst->scratch, literal(inst, i));
    }
    EACH_CHILD (child, inst)
        copy_operands(module, child);
}

Inst *import_function(Module *module, Module *from, Inst *function) {
    merge_returns(from, function);
    inline_calls(from, function);
    promote_variables(from, function);
    Inst *copy = copy_tree(module, function);
    copy_operands(module, function);
    return copy;
}
