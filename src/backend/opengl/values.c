// Keeps whole values to those that GLSL can write. A block is not a type there, and NVIDIA takes
// the constructor of an array whose one element is an array for a cast.
//
//     buffer Pair { uint a, b; } pair;      =>    buffer Block { uint a, b; } pair;
//     Pair own = pair;                            struct Pair { uint a, b; };
//                                                 Pair own = Pair(pair.a, pair.b);
#include "backend/opengl/forms.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"
#include "spirv/passes/general.h"
#include "spirv/passes/shader_forms.h"
#include "spirv/passes/words.h"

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

static bool is_wide(Inst *type) {
    return type_bits(type) == 64;
}

// A constant table that cannot stay one is filled as the kernel starts.
static void fill_tables(Module *module, Inst *function) {
    EACH_CHILD (table, module->globals) {
        if (!is_variable_in(table, SpvStorageClassPrivate) || table->count < 2 ||
            !(holds_nested_array(operand(table, 1)->type, true) ||
              type_contains(operand(table, 1)->type, is_wide)))
            continue;
        Builder top = builder_at_top(module, function);
        build_store(&top, table, operand(table, 1));
        inst_erase_operands(table, 1, 1);
        pointer_set_storage(module, table, SpvStorageClassFunction);
        inst_move(table, top.block, top.block->first);
    }
}

static bool has_components(Inst *type) {
    return type_components(type) > 1;
}

// Mesa joins two stores to one vector into the later, though a store in between may go there too.
static bool may_have_stores_reordered(const Inst *variable) {
    Inst *type = type_child(variable->type, 0);
    if (type->op == SpvOpTypeVector || !type_contains(type, has_components))
        return false;
    EACH_USE (use, variable) {
        const Inst *access = access_of(use);
        if (access->op == SpvOpStore && has_varying_index(operand(access, 0)))
            return true;
    }
    return false;
}

// NVIDIA keeps only the low half of a 64-bit integer in a local array, rounds a double there to a
// float, and lets long vectors in workgroup memory overlap. So these become words, as do the
// vectors that Mesa could get wrong.
static void store_as_words(Module *module, Inst *function, bool mesa) {
    InstList variables = {0};
    for (Inst *inst = first_block(function)->first; inst->op == SpvOpVariable; inst = inst->next) {
        Inst *type = type_child(inst->type, 0);
        if ((!op_has(type->op, TRAIT_NUMERIC_TYPE) && type_contains(type, is_wide)) ||
            (mesa && may_have_stores_reordered(inst)))
            PUSH(module->arena, variables, inst);
    }
    EACH_CHILD (global, module->globals)
        if (is_variable_in(global, SpvStorageClassWorkgroup) &&
            type_contains(type_child(global->type, 0), is_long_vector))
            PUSH(module->arena, variables, global);
    for (uint32_t i = 0; i < variables.count; i++)
        block_to_words(module, variables.items[i], WORDS_IN_ARRAY, 0);
    // Whole values of those types are now only constructed and taken apart, which folds.
    if (variables.count)
        simplify(module, function);
}

void simplify_whole_values(Module *module, Inst *function, bool mesa) {
    fill_tables(module, function);
    split_aggregate_copies(module, function);
    store_as_words(module, function, mesa);
    separate_block_types(module);
}
