#include "spirv/analysis/kernel_stats.h"

#include "spirv/analysis/memory.h"
#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

enum { NEAR = 4, FAR = 1 << 10, LOOP_WEIGHT = 16, MAX_DEPTH = 7, WORK_PER_LOAD = 10 };

typedef struct StatsCollector {
    Module *module;
    Dependence dependence;
    Map sizes;
    uint64_t loop_work, loop_loads;
    KernelStats stats;
} StatsCollector;

// A guess at how far an index moves from one thread to the next along an axis.
static uint32_t stride_of(const Dependence *dependence, Inst *value, uint32_t axis, int depth) {
    value = without_casts(value);
    if (!(dependence->values[value->id] & depends_on_axis(axis)))
        return 0;
    if (id_of(value).kind)
        return id_of(value).kind != ID_GROUP;
    if (value->op == SpvOpPhi)
        return depth < MAX_DEPTH ? stride_of(dependence, operand(value, 0), axis, depth + 2) : 0;
    if (depth >= MAX_DEPTH || inst_effect(value) != EFFECT_NONE)
        return FAR;
    uint64_t stride = 0;
    uint64_t factor = value->op == SpvOpIMul || value->op == SpvOpShiftLeftLogical ? FAR : 1;
    for (uint32_t i = value->op == SpvOpSelect; i < MIN(value->count, 4); i++) {
        Inst *part = operand(value, i);
        if (part && part->op == SpvOpConstant && factor == FAR)
            factor = value->op == SpvOpIMul ? literal(part, 0) : 1U << MIN(literal(part, 0), 31);
        else if (part)
            stride |= stride_of(dependence, part, axis, depth + 1);
    }
    return MIN(stride * factor, FAR);
}

Spacing spacing_along(const Dependence *dependence, const Inst *access, uint32_t axis) {
    uint32_t strides = 0;
    for (uint32_t i = 0; i < access_depth(access); i++) {
        uint32_t stride = stride_of(dependence, access_index(access, i), axis, 0);
        bool outer =
            i + 1 < access_depth(access) && access_container(access, i + 1)->op == SpvOpTypeArray;
        strides |= stride && outer ? FAR : stride;
    }
    return !strides ? SPACING_SAME : strides <= NEAR ? SPACING_NEAR : SPACING_FAR;
}

static void count_access(StatsCollector *collector, const Inst *access, const Block *block) {
    KernelStats *stats = &collector->stats;
    uint8_t flags = collector->dependence.values[operand(access, 0)->id];
    bool of_buffer = is_access_to(access, SpvStorageClassStorageBuffer);
    if (block->loop && access->op == SpvOpLoad && !is_speculable(access) &&
        (of_buffer || is_access_to(access, SpvStorageClassWorkgroup))) {
        collector->loop_loads++;
        stats->loops_read |= of_buffer && flags & (DEPENDS_LOCAL | DEPENDS_GROUP);
        for (uint32_t axis = 0; axis < 3; axis++)
            stats->shares_loads[axis] |= !(flags & depends_on_axis(axis));
    }
    if (!of_buffer)
        return;
    uint64_t size =
        packed_size(collector->module, &collector->sizes, type_child(operand(access, 0)->type, 0));
    stats->widest = MAX(stats->widest, MIN(size, UINT32_MAX));
    Spacing spacings[3];
    bool runs_along_one = false;
    for (uint32_t axis = 0; axis < 3; axis++) {
        spacings[axis] = spacing_along(&collector->dependence, access, axis);
        runs_along_one |= spacings[axis] == SPACING_NEAR;
    }
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (spacings[axis] != SPACING_FAR)
            continue;
        // A cache helps scattered reads more than scattered writes.
        stats->scatter[axis] += (block->loop ? LOOP_WEIGHT : 1) << access_writes(access);
        stats->crossed[axis] |= runs_along_one;
    }
}

bool is_coherent(const Inst *variable) {
    const Inst *holders[] = {variable, type_child(variable->type, 0)};
    for (int i = 0; i < 2; i++)
        for (const Decoration *each = holders[i]->decorations; each; each = each->next)
            if (each->kind == SpvDecorationCoherent || each->kind == SpvDecorationVolatile)
                return true;
    return false;
}

bool is_slow(const Inst *inst) {
    if (inst->op == SpvOpExtInst)
        return glsl_family(literal(inst, 1)) == GLSL_ELEMENTARY ||
               glsl_family(literal(inst, 1)) == GLSL_MATRIX;
    return op_has(inst->op, TRAIT_DIVIDES) && operand(inst, 1)->op != SpvOpConstant;
}

static void count_instruction(StatsCollector *collector, const Inst *inst, const Block *block) {
    KernelStats *stats = &collector->stats;
    bool works = inst_effect(inst) < EFFECT_STRUCTURE && !is_access_chain(inst) &&
                 inst->op != SpvOpCompositeExtract && inst->op != SpvOpBitcast;
    stats->size += works;
    if (block->construct && !block->construct->continuing && is_slow(inst))
        stats->skippable += type_components(inst->type);
    if (works && block->loop && inst->type && inst->op != SpvOpPhi)
        collector->loop_work += type_components(inst->type) * (inst->op == SpvOpExtInst ? 2 : 1);
    stats->uses_subgroups |= op_has(inst->op, TRAIT_SUBGROUP | TRAIT_COOPERATIVE) ||
                             is_access_to(inst, SpvStorageClassInput);
    if (inst->op == SpvOpControlBarrier) {
        stats->barriers |= collector->dependence.control[block->index];
        stats->uses_subgroups |= literal(operand(inst, 0), 0) != SpvScopeWorkgroup;
    }
    if (inst->op == SpvOpSwitch && !is_int32(operand(inst, 0)->type))
        stats->plain_flow = false;
    // Choosing between such values would take them apart.
    if (inst->op == SpvOpPhi && !op_has(inst->type->op, TRAIT_NUMERIC_TYPE))
        stats->plain_flow = false;
    if (!is_access(inst))
        return;
    count_access(collector, inst, block);
    if (block->loop && inst->uses && (op_is_atomic(inst->op) || is_coherent(access_variable(inst))))
        for (const Block *loop = block->loop; loop; loop = loop->loop)
            stats->may_spin |= collector->dependence.exits[loop->index] & DEPENDS_MEMORY;
}

KernelStats find_kernel_stats(Module *module, Inst *function) {
    Cfg cfg = find_cfg(module, function);
    StatsCollector collector = {module, find_dependence(module, &cfg), .stats.plain_flow = true};
    KernelStats *stats = &collector.stats;
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++) {
        if (block->continuing) {
            stats->has_loops = true;
            stats->plain_flow &= loop_sole_exit(&cfg, block) != NULL;
            stats->loops |= collector.dependence.exits[block->index];
        }
        EACH_CHILD (inst, block->label)
            count_instruction(&collector, inst, block);
    }
    stats->loops_wait = collector.loop_work <= WORK_PER_LOAD * collector.loop_loads;
    return *stats;
}
