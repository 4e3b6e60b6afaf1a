// GLSL cannot name a whole block as a value, and drivers mistranslate whole copies to and from
// buffers, and of arrays of arrays anywhere. This pass moves such values a part at a time:
//
//     pair = Pair(pair.high, pair.low);    =>    high = pair.high; low = pair.low;
//                                                pair.low = high; pair.high = low;
#include "backend/opengl/forms.h"

#include "spirv/analysis/values.h"
#include "spirv/passes/general.h"

// Each part costs the driver's compiler time, and this many take it some seconds.
enum { MAX_PARTS = 1 << 16 };

typedef struct Splitter {
    Builder builder;
    uint32_t parts; // of the copy in hand
} Splitter;

static bool is_aggregate(const Inst *type) {
    return type->op == SpvOpTypeArray || type->op == SpvOpTypeStruct;
}

// With `lone`, only an array whose one element is an array counts. NVIDIA takes its constructor
// for a cast.
static bool holds_nested_array(const Inst *type, bool lone) {
    if (type->op == SpvOpTypeArray) {
        const Inst *element = type_child(type, 0);
        return (element->op == SpvOpTypeArray && (!lone || type_child_count(type) == 1)) ||
               holds_nested_array(element, lone);
    }
    for (uint32_t i = 0; type->op == SpvOpTypeStruct && i < type->count; i++)
        if (holds_nested_array(operand(type, i), lone))
            return true;
    return false;
}

static bool is_in_block(const Inst *pointer) {
    SpvStorageClass storage = pointer_storage(pointer);
    return storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform ||
           storage == SpvStorageClassPushConstant;
}

static bool must_split(const Inst *pointer) {
    const Inst *type = type_child(pointer->type, 0);
    return is_in_block(pointer) ? is_aggregate(type) : holds_nested_array(type, false);
}

static Inst *part_pointer(Splitter *splitter, Inst *pointer, uint32_t index) {
    Builder *builder = &splitter->builder;
    if (++splitter->parts > MAX_PARTS)
        arena_fail(builder->module->arena, SHOAL_ERROR_LIMIT,
                   "line %u: OpenGL cannot copy a value of more than %d parts at once; copy its "
                   "elements in a loop, or choose another back end",
                   builder->line.line, MAX_PARTS);
    return build_access(builder, pointer, INSTS(constant_u32(builder->module, index)));
}

static Inst *load_parts(Splitter *splitter, Inst *pointer) {
    Builder *builder = &splitter->builder;
    if (!must_split(pointer))
        return build_load(builder, pointer);
    Inst *type = type_child(pointer->type, 0);
    InstList parts = {0};
    for (uint32_t i = 0; i < type_child_count(type); i++) {
        Inst *part = load_parts(splitter, part_pointer(splitter, pointer, i));
        PUSH(builder->module->arena, parts, part);
    }
    return build(builder, SpvOpCompositeConstruct, type, parts.items, parts.count);
}

static void store_parts(Splitter *splitter, Inst *pointer, Inst *value) {
    Builder *builder = &splitter->builder;
    if (!must_split(pointer)) {
        build_store(builder, pointer, value);
        return;
    }
    for (uint32_t i = 0; i < type_child_count(value->type); i++)
        store_parts(splitter, part_pointer(splitter, pointer, i), build_extract(builder, value, i));
}

// Returns the value that an OpCompositeInsert makes, as a constructor.
static Inst *rebuild(Builder *builder, const Inst *insert, Inst *whole, uint32_t position) {
    if (position == insert->count)
        return operand(insert, 0);
    uint32_t count = type_child_count(whole->type);
    Inst **parts = NEW_ARRAY(builder->module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = build_extract(builder, whole, i);
        if (i == literal(insert, position))
            parts[i] = rebuild(builder, insert, parts[i], position + 1);
    }
    return build(builder, SpvOpCompositeConstruct, whole->type, parts, count);
}

// Gives each block a struct type of its own, so that the old one is left as a plain struct, which
// GLSL can have values of.
static void separate_block_types(Module *module) {
    InstList shared = {0};
    EACH_CHILD (variable, module->globals) {
        if (variable->op != SpvOpVariable || !is_in_block(variable))
            continue;
        Inst *type = type_child(variable->type, 0), *own = inst_clone(module, type);
        inst_move(own, module->globals, variable);
        variable->type = type_pointer(module, pointer_storage(variable), own);
        PUSH(module->arena, shared, type);
    }
    for (uint32_t i = 0; i < shared.count; i++) {
        remove_decoration(shared.items[i], NO_MEMBER, SpvDecorationBlock);
        shared.items[i]->name = NULL;
    }
}

// A constant table that cannot be written as a constructor is filled as the kernel starts.
static bool fill_nested_tables(Module *module, Inst *function) {
    bool filled = false;
    EACH_CHILD (table, module->globals) {
        if (!is_variable_in(table, SpvStorageClassPrivate) || table->count < 2 ||
            !holds_nested_array(operand(table, 1)->type, true))
            continue;
        Builder top = builder_at_top(module, function);
        build_store(&top, table, operand(table, 1));
        inst_erase_operands(table, 1, 1);
        pointer_set_storage(module, table, SpvStorageClassFunction);
        inst_move(table, top.block, top.block->first);
        filled = true;
    }
    return filled;
}

void split_aggregate_copies(Module *module, Inst *function) {
    bool changed = fill_nested_tables(module, function);
    EACH_IN_FUNCTION (inst, function) {
        Splitter splitter = {builder_before(module, inst)};
        if (inst->op == SpvOpLoad && must_split(operand(inst, 0))) {
            inst_replace(inst, load_parts(&splitter, operand(inst, 0)));
        } else if (inst->op == SpvOpStore && must_split(operand(inst, 0))) {
            store_parts(&splitter, operand(inst, 0), operand(inst, 1));
            inst_remove(inst);
        } else if (inst->op == SpvOpCompositeInsert && holds_nested_array(inst->type, false)) {
            inst_replace(inst, rebuild(&splitter.builder, inst, operand(inst, 1), 2));
        } else {
            continue;
        }
        changed = true;
    }
    // Each part that is taken from a constructor folds, and the constructors then go.
    if (changed) {
        flatten_pointers(module, function);
        simplify(module, function);
    }
    separate_block_types(module);
}
