// Gives specialization constants their values, so that later passes can fold them and need know
// only plain constants. Each takes the launch's value or its default, and expressions of them are
// worked out in order. Then the array lengths and the workgroup size that they decide are checked.
//
//   %n: u32 = SpecConstant #8 @SpecId(0)      with n = 32
//   %m: u32 = SpecConstantOp IMul %n 2   =>
//   Store %p %m                               Store %p 64
#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"
#include "spirv/type_layout.h"

#include <inttypes.h>

static bool is_specializable(const Inst *inst) {
    return op_has(inst->op, TRAIT_SPEC_CONSTANT);
}

// Several constants may share an id.
static uint32_t param_of_constant(const Lowering *lowering, const Inst *constant) {
    const Decoration *id = find_decoration(constant, NO_MEMBER, SpvDecorationSpecId);
    for (uint32_t i = 0; id && i < lowering->signature->info.param_count; i++) {
        const shoal_param *info = &lowering->signature->params[i].info;
        if (info->kind == SHOAL_PARAM_CONSTANT && (uint32_t)info->binding == id->value)
            return i;
    }
    return param_of(lowering, constant);
}

static Inst *value_of(Lowering *lowering, Inst *constant) {
    uint32_t index = param_of_constant(lowering, constant);
    if (index == NOWHERE)
        return constant_default(lowering->module, constant);
    const shoal_param *info = &lowering->signature->params[index].info;
    if (lowering->params[index].given)
        return constant_bits(lowering->module, constant->type, lowering->params[index].constant);
    if (info->used && !info->optional)
        arena_fail(lowering->module->arena, SHOAL_ERROR_ARGUMENT,
                   "the constant '%s' has no default; give it a value", info->name);
    return constant_default(lowering->module, constant);
}

static int64_t integer_value(const Inst *constant) {
    uint64_t bits = 0;
    constant_value(constant, &bits);
    return literal(constant->type, 1) ? sign_extend(bits, type_bits(constant->type))
                                      : (int64_t)MIN(bits, INT64_MAX);
}

enum { LENGTH_GREW = 1, LENGTH_EMPTY = 2 };

// A block's offsets and strides stay as the defaults gave them, so only its last array has room to
// grow.
static bool outgrows_layout(const Param *param, const uint8_t *flags) {
    const Inst *block = type_child(param->inst->type, 0);
    if (!param->sized_by_constant)
        return flags[block->id];
    for (uint32_t i = 0; i + 1 < block->count; i++)
        if (flags[operand(block, i)->id])
            return true;
    return flags[operand(operand(block, block->count - 1), 0)->id];
}

static void measure_blocks(Lowering *lowering) {
    Layouts layouts = {lowering->module->arena, lowering->module, PACKING_DECORATED};
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        const Param *param = &lowering->signature->params[i];
        if (param->sized_by_constant && param->info.used)
            lowering->lowered->params[i].least_size =
                layout_of(&layouts, type_child(param->inst->type, 0))->size;
    }
}

static void check_lengths(Lowering *lowering, uint8_t *flags, uint32_t bound) {
    Module *module = lowering->module;
    EACH_CHILD (type, module->globals)
        for (uint32_t i = 0; !type->type && type->id < bound && i < type->count; i++)
            if (operand(type, i) && operand(type, i)->id < bound)
                flags[type->id] |= flags[operand(type, i)->id];
    InstList reached = reachable_from(module, lowering->entry->function);
    for (uint32_t i = 0; i < reached.count; i++) {
        const Inst *variable = reached.items[i];
        uint8_t found = variable->op == SpvOpVariable ? flags[variable->type->id] : 0;
        EACH_IN_FUNCTION (inst, variable)
            if (inst->type && inst->type->id < bound)
                found |= flags[inst->type->id] & LENGTH_EMPTY;
        if (found & LENGTH_EMPTY)
            arena_fail(module->arena, SHOAL_ERROR_ARGUMENT,
                       "a constant gives an array in '%s' no elements; make it at least 1",
                       name_of(lowering, variable));
        uint32_t param = found ? param_of(lowering, variable) : NOWHERE;
        if (param != NOWHERE && outgrows_layout(&lowering->signature->params[param], flags))
            arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
                       "a specialization constant makes an array in '%s' longer than its default, "
                       "which only the last array of a buffer can be; "
                       "move it there, or raise the default",
                       name_of(lowering, variable));
    }
}

void specialize_constants(Lowering *lowering) {
    Module *module = lowering->module;
    uint32_t bound = module->bound;
    int64_t *defaults = NEW_ARRAY(module->arena, int64_t, bound);
    uint8_t *flags = NEW_ARRAY(module->arena, uint8_t, bound);
    InstList arrays = {0};
    EACH_CHILD (global, module->globals) {
        if (global->id < bound && global->op == SpvOpTypeArray &&
            is_specializable(operand(global, 1))) {
            defaults[global->id] = integer_value(constant_default(module, operand(global, 1)));
            PUSH(module->arena, arrays, global);
        }
    }
    EACH_CHILD (global, module->globals) {
        if (!is_specializable(global))
            continue;
        Inst *value = value_of(lowering, global);
        for (int axis = 0; axis < 3; axis++)
            if (lowering->entry->local_size[axis] == global)
                lowering->entry->local_size[axis] = value;
        inst_replace(global, value);
    }
    for (uint32_t i = 0; i < arrays.count; i++) {
        const Inst *array = arrays.items[i];
        int64_t length = integer_value(operand(array, 1));
        flags[array->id] = length < 1                     ? LENGTH_EMPTY
                           : length > defaults[array->id] ? LENGTH_GREW
                                                          : 0;
    }
    if (arrays.count)
        check_lengths(lowering, flags, bound);
    measure_blocks(lowering);
}

void settle_local_size(Lowering *lowering) {
    const Target *target = lowering->target;
    Arena *arena = lowering->module->arena;
    uint64_t threads = 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t size = integer_value(lowering->entry->local_size[axis]);
        if (size < 1)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                       "the workgroup's size in %c is %" PRId64 "; make it at least 1", 'x' + axis,
                       size);
        if (size > target->max_workgroup_size[axis])
            arena_fail(arena, SHOAL_ERROR_LIMIT,
                       "the workgroup's size in %c is %" PRId64
                       ", and the device allows %u; make it smaller",
                       'x' + axis, size, target->max_workgroup_size[axis]);
        lowering->lowered->local_size[axis] = (uint32_t)size;
        threads = multiply_saturating(threads, (uint64_t)size);
    }
    if (threads > target->max_workgroup_threads)
        arena_fail(arena, SHOAL_ERROR_LIMIT,
                   "the workgroup has %" PRIu64
                   " threads, and the device allows %u; make it smaller",
                   threads, target->max_workgroup_threads);
}
