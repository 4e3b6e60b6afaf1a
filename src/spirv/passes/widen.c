// Carries out the tiling, so that each thread sees the ids that it would have seen as written.
//
// At the top of the function it works out the user's ids from the device's, and replaces each
// ThreadId. Threads past the end of the launch return. Where threads cooperate they must still
// reach the barriers, so there they repeat the last workgroup without its stores, and each packed
// workgroup gets its own copy of workgroup memory. With four workgroups of 64 packed into one:
//
//   %global_x = ThreadId global x    =>    %thread = WorkgroupId.x * 256 + LocalInvocationId.x
//                                          if %thread >= %span_x { return }
//                                          %global_x = %base_group_x * 64 + %thread
#include "spirv/passes/lowering.h"

// Where a thread stands along one of the user's axes.
typedef struct Position {
    Inst *local;  // its local id
    Inst *packed; // which of the workgroups in this physical one it belongs to
    Inst *group;  // counted from the start of the dispatch
    Inst *thread; // likewise
} Position;

typedef struct Widener {
    Lowering *lowering;
    const Tiling *tiling;
    Builder builder;
    Inst *which; // copy this is; a constant 0 where a thread runs one
} Widener;

Inst *span_field(Lowering *lowering, uint32_t axis) {
    return axis_field(lowering, lowering->lowered->span, "span", axis);
}

static uint32_t copies_along(const Tiling *tiling, uint32_t axis) {
    return axis == tiling->copy_axis ? tiling->copies : 1;
}

// Written so that what the copies have in common does not seem to depend on `which`.
static Position locate(Widener *widener, uint32_t axis, uint32_t physical_axis) {
    Builder *builder = &widener->builder;
    Lowering *lowering = widener->lowering;
    Inst *zero = constant_u32(builder->module, 0);
    uint32_t size = lowering->lowered->local_size[axis];
    uint32_t packing = lowering->lowered->packing[axis];
    uint32_t threads = widener->tiling->threads[axis];
    uint32_t copies = copies_along(widener->tiling, axis);
    bool adjacent = copies > 1 && widener->tiling->adjacent;
    Inst *which = copies > 1 ? widener->which : zero;
    Inst *lane =
        threads > 1 ? physical_id(builder, SpvBuiltInLocalInvocationId, physical_axis) : zero;
    Inst *tile = axis < lowering->variant->dimensions
                     ? physical_id(builder, SpvBuiltInWorkgroupId, axis)
                     : zero;

    if (lowering->lowered->tile[axis] < size) {
        Inst *thread = build_multiply_add(builder, tile, threads, lane);
        Position part = {build_with(builder, SpvOpUMod, thread, size), zero, .thread = thread};
        part.group = build_with(builder, SpvOpUDiv, thread, size);
        return part;
    }

    Inst *offset = build_with(builder, SpvOpIMul, which, adjacent ? 1 : threads);
    Inst *first = build_with(builder, SpvOpIMul, lane, adjacent ? copies : 1);
    Position position = {build_binary(builder, SpvOpIAdd, first, offset), zero};
    if (packing > 1 && threads == size && !adjacent) {
        position = (Position){lane, which};
    } else if (packing > 1 && threads % size == 0 && !adjacent) {
        position.local = build_with(builder, SpvOpUMod, lane, size);
        position.packed = build_multiply_add(builder, which, threads / size,
                                             build_with(builder, SpvOpUDiv, lane, size));
    } else if (packing > 1) {
        position.packed = build_with(builder, SpvOpUDiv, position.local, size);
        position.local = build_with(builder, SpvOpUMod, position.local, size);
    }
    position.group = build_multiply_add(builder, tile, packing, position.packed);
    position.thread = build_binary(
        builder, SpvOpIAdd, build_multiply_add(builder, tile, size * packing, first), offset);
    return position;
}

// Copies that are whole rows apart have the same column. Taking it from the device's own id shows
// that, so that they share what they load by it.
static void share_columns(Widener *widener, uint32_t threads) {
    Inst *lane = NULL;
    EACH_IN_FUNCTION (inst, widener->lowering->function) {
        uint32_t width = column_count(inst);
        if (!width || threads % width)
            continue;
        lane = lane ? lane : physical_id(&widener->builder, SpvBuiltInLocalInvocationId, 0);
        inst_set_operand(inst, 0, build_cast(&widener->builder, operand(inst, 0)->type, lane));
    }
}

static void replace_ids(Widener *widener, uint32_t axis, Position position) {
    Lowering *lowering = widener->lowering;
    Builder *builder = &widener->builder;
    Inst *base = axis_field(lowering, lowering->lowered->base_group, "base_group", axis);
    replace_thread_id(lowering, ID_LOCAL, axis, position.local);
    replace_thread_id(lowering, ID_GROUP, axis,
                      build_binary(builder, SpvOpIAdd, base, position.group));
    replace_thread_id(
        lowering, ID_GLOBAL, axis,
        build_multiply_add(builder, base, lowering->lowered->local_size[axis], position.thread));
}

// Each packed workgroup gets its own element of an array of the variable.
static void separate_workgroup_memory(Lowering *lowering, Inst *packed, uint32_t packing) {
    Module *module = lowering->module;
    InstList variables = {0};
    EACH_CHILD (variable, module->globals)
        if (is_variable_in(variable, SpvStorageClassWorkgroup) && variable->uses)
            PUSH(module->arena, variables, variable);
    for (uint32_t i = 0; i < variables.count; i++) {
        Inst *one = variables.items[i];
        Inst *type = type_array(module, type_child(one->type, 0), constant_u32(module, packing), 0);
        Inst *all = global_variable(module, SpvStorageClassWorkgroup, type, NULL);
        all->name = one->name;
        EACH_USE (use, one) {
            Builder builder = builder_before(module, use->user);
            set_use(use, build_access(&builder, all, &packed, 1));
        }
    }
    flatten_pointers(module, lowering->function);
    lowering->lowered->workgroup_memory *= packing;
}

// A workgroup past the end must still reach the barriers. It repeats the last, and writes nothing.
static Position pack_cooperating(Widener *widener, uint32_t axis, Position position,
                                 InstList writes) {
    Lowering *lowering = widener->lowering;
    Builder *builder = &widener->builder;
    Lowered *lowered = lowering->lowered;
    uint32_t size = lowered->local_size[axis];
    Inst *groups = build_with(builder, SpvOpUDiv, span_field(lowering, axis), size);
    Inst *real = build_binary(builder, SpvOpULessThan, position.group, groups);
    position.group = build_glsl(builder, GLSLstd450UMin, groups->type,
                                INSTS(position.group, build_with(builder, SpvOpISub, groups, 1)));
    position.thread = build_multiply_add(builder, position.group, size, position.local);
    for (uint32_t i = writes.count; i--;) {
        Builder there = builder_after(lowering->module, writes.items[i]);
        guard_accesses(&there, real, &writes.items[i], 1);
    }
    separate_workgroup_memory(lowering, position.packed, lowered->packing[axis]);
    return position;
}

static InstList find_buffer_writes(Lowering *lowering) {
    InstList writes = {0};
    EACH_IN_FUNCTION (inst, lowering->function)
        if (inst->op == OP_PRINT ||
            (is_access_to(inst, SpvStorageClassStorageBuffer) && access_writes(inst)))
            PUSH(lowering->module->arena, writes, inst);
    return writes;
}

static void set_sizes(Lowering *lowering, const Tiling *tiling) {
    Lowered *lowered = lowering->lowered;
    for (uint32_t axis = 0; axis < 3; axis++) {
        lowered->physical_size[axis] = tiling->threads[tiling->order[axis]];
        lowered->packing[axis] = (uint32_t)divide_up(
            tiling->threads[axis] * copies_along(tiling, axis), lowered->local_size[axis]);
        lowered->tile[axis] = tiling->splits && !axis
                                  ? tiling->threads[0]
                                  : lowered->local_size[axis] * lowered->packing[axis];
        lowering->entry->local_size[axis] =
            constant_u32(lowering->module, lowered->physical_size[axis]);
    }
}

void widen(Lowering *lowering) {
    const Tiling *tiling = &lowering->tiling;
    Module *module = lowering->module;
    Lowered *lowered = lowering->lowered;
    if (tiling->shares_loads)
        return;
    explain_tiling(lowering);
    set_sizes(lowering, tiling);
    Widener widener = {lowering, tiling, builder_at_top(module, lowering->function),
                       constant_u32(module, 0)};
    Builder *builder = &widener.builder;
    Inst *body = build_split(builder);
    build_branch(builder, body);
    Inst *entrance = builder->before = builder->block->last;
    if (tiling->copies > 1)
        widener.which = BUILD(builder, SpvOpCopyObject, type_u32(module), widener.which);

    if (lowered->whole_workgroups && copies_along(tiling, 0) > 1 && lowered->packing[0] == 1)
        share_columns(&widener, tiling->threads[0]);

    Inst *inside = constant_bits(module, type_bool(module), true);
    for (uint32_t physical_axis = 0; physical_axis < 3; physical_axis++) {
        uint32_t axis = tiling->order[physical_axis];
        Position position = locate(&widener, axis, physical_axis);
        bool may_overrun = lowered->local_size[axis] * lowered->packing[axis] > 1 &&
                           axis < lowering->variant->dimensions;
        if (lowered->whole_workgroups && lowered->packing[axis] > 1)
            position = pack_cooperating(&widener, axis, position, find_buffer_writes(lowering));
        else if (!lowered->whole_workgroups && may_overrun)
            inside = build_binary(
                builder, SpvOpLogicalAnd, inside,
                build_binary(builder, SpvOpULessThan, position.thread, span_field(lowering, axis)));
        replace_ids(&widener, axis, position);
    }
    if (inside->op != SpvOpConstantTrue) {
        Inst *leave = block_new(module);
        build_selection(builder, inside, body, leave, body);
        inst_remove(entrance);
        build_block(builder, leave);
        build(builder, SpvOpReturn, NULL, NULL, 0);
    }
    if (tiling->copies > 1)
        coarsen_threads(lowering, widener.which, tiling->copies);
}
