// Lets a few of the device's workgroups do the work of all, one after another. What a workgroup
// sets up at its start and hands on at its end is then paid for once, not for each.
//
// The kernel's body is put in a loop along each axis of the launch. Lowered.most_groups tells the
// host how many workgroups to start, and any more do no harm.
//
//   body(WorkgroupId.x)    =>    for (g = WorkgroupId.x; g < tiles; g += NumWorkgroups.x) body(g);
#include "spirv/passes/resident.h"

static bool is_load_of_group_id(const Inst *inst) {
    if (!is_access_to(inst, SpvStorageClassInput))
        return false;
    const Decoration *builtin =
        find_decoration(access_variable(inst), NO_MEMBER, SpvDecorationBuiltIn);
    return builtin && builtin->value == SpvBuiltInWorkgroupId;
}

static Inst *build_divide_up(Builder *builder, Inst *value, Inst *divisor) {
    Inst *raised =
        build_with(builder, SpvOpISub, build_binary(builder, SpvOpIAdd, value, divisor), 1);
    return build_binary(builder, SpvOpUDiv, raised, divisor);
}

static Inst *count_tiles(Lowering *lowering, Builder *builder, uint32_t axis) {
    Inst *unit = constant_u32(lowering->module, lowering->lowered->tile[axis]);
    return build_divide_up(builder, span_field(lowering, axis), unit);
}

// The workgroups that limit_groups leaves along an axis. The CPU device has no built-in for that.
static Inst *count_stretches(Lowering *lowering, Builder *builder, uint32_t axis) {
    Inst *room = constant_u32(lowering->module, lowering->lowered->most_groups), *count = NULL;
    for (uint32_t earlier = 0; earlier <= axis; earlier++) {
        room = count ? build_binary(builder, SpvOpUDiv, room, count) : room;
        count = build_glsl(builder, GLSLstd450UMin, room->type,
                           INSTS(count_tiles(lowering, builder, earlier), room));
    }
    return count;
}

// A GPU's workgroups take turns, which shares uneven work out best. A CPU's each take one stretch,
// which its prefetcher can follow.
static Counter open_loop(Lowering *lowering, Builder *builder, uint32_t axis, Inst **step) {
    Inst *end = count_tiles(lowering, builder, axis);
    Inst *first = physical_id(builder, SpvBuiltInWorkgroupId, axis);
    if (lowering->target->cpu_lanes) {
        Inst *share = build_divide_up(builder, end, count_stretches(lowering, builder, axis));
        first = build_binary(builder, SpvOpIMul, first, share);
        end = build_glsl(builder, GLSLstd450UMin, end->type,
                         INSTS(end, build_binary(builder, SpvOpIAdd, first, share)));
    }
    *step = lowering->target->cpu_lanes ? constant_u32(lowering->module, 1)
                                        : physical_id(builder, SpvBuiltInNumWorkgroups, axis);
    Counter counter = build_count(builder, first, end);
    forbid_unrolling(counter.value->parent);
    return counter;
}

Residence make_resident(Lowering *lowering, uint32_t most_groups) {
    Module *module = lowering->module;
    Inst *function = lowering->function;
    uint32_t dimensions = lowering->variant->dimensions;
    lowering->lowered->most_groups = most_groups;
    merge_returns(module, function);
    InstList group_ids = {0};
    EACH_IN_FUNCTION (inst, function)
        if (is_load_of_group_id(inst))
            PUSH(module->arena, group_ids, inst);

    Builder builder = builder_at_top(module, function);
    Inst *body = build_split(&builder);
    Inst *body_end = function->last;
    Inst *loops = block_new(module);
    build_branch(&builder, loops);
    Builder start = builder_at_end(module, builder.block);
    build_block(&builder, loops);
    builder.before = build(&builder, SpvOpReturn, NULL, NULL, 0);
    // The caller's code may use these.
    for (uint32_t i = 0; i < lowering->fields.count; i++)
        if (lowering->fields.items[i].value->parent)
            move_to_top(lowering, lowering->fields.items[i].value);

    Counter counters[3];
    Inst *zero = constant_u32(module, 0), *group[3] = {zero, zero, zero}, *steps[3];
    for (uint32_t axis = dimensions; axis--;) {
        counters[axis] = open_loop(lowering, &builder, axis, &steps[axis]);
        group[axis] = counters[axis].value;
    }
    for (uint32_t i = 0; i < group_ids.count; i++)
        inst_replace(group_ids.items[i],
                     build(&builder, SpvOpCompositeConstruct, group_ids.items[i]->type, group, 3));
    build_branch(&builder, body);
    Inst *again = block_new(module);
    set_branch(module, body_end, again);
    build_block(&builder, again);
    // The next workgroup may not overwrite workgroup memory that this one still reads.
    if (lowering->lowered->whole_workgroups)
        build_workgroup_barrier(&builder);
    for (uint32_t axis = 0; axis < dimensions; axis++)
        build_end_count_by(&builder, counters[axis], steps[axis]);
    return (Residence){start, builder};
}
