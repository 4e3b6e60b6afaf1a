#include "spirv/analysis/dependence.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

typedef struct Analysis {
    Dependence found;
    const Cfg *cfg;
    uint8_t *joins;    // by Block.index: which edge a thread arrives by
    uint8_t *departed; // by a header's index, then the function: who has left it so far
    bool changed;
} Analysis;

static void add(Analysis *analysis, uint8_t *flags, uint8_t more) {
    analysis->changed |= more & ~*flags;
    *flags |= more;
}

// Threads that leave a loop in different rounds take different values out of it.
static uint8_t value_at(const Analysis *analysis, const Inst *value, const Block *at) {
    const Block *home = value->parent ? block_of(analysis->cfg, value->parent) : NULL;
    uint8_t flags = analysis->found.values[value->id];
    for (const Block *loop = !home              ? NULL
                             : home->continuing ? home
                                                : home->loop;
         loop && !construct_holds(loop, at); loop = loop->loop)
        flags |= analysis->found.exits[loop->index];
    return flags;
}

static uint8_t source_flags(const Inst *inst) {
    ThreadId id = id_of(inst);
    if (id.kind)
        return depends_on_axis(id.axis) & (id.kind == ID_LOCAL   ? DEPENDS_LOCAL
                                           : id.kind == ID_GROUP ? DEPENDS_GROUP
                                                                 : DEPENDS_ALL);
    if (is_access_to(inst, SpvStorageClassInput)) {
        const Decoration *builtin =
            find_decoration(access_variable(inst), NO_MEMBER, SpvDecorationBuiltIn);
        if (builtin &&
            (builtin->value == SpvBuiltInWorkgroupId || builtin->value == SpvBuiltInNumWorkgroups))
            return DEPENDS_GROUP;
    }
    if (is_access_to(inst, SpvStorageClassInput) || is_access_to(inst, SpvStorageClassFunction) ||
        op_has(inst->op, TRAIT_ATOMIC | TRAIT_SUBGROUP | TRAIT_COOPERATIVE))
        return DEPENDS_ALL;
    if (is_access_to(inst, SpvStorageClassWorkgroup))
        return DEPENDS_MEMORY | DEPENDS_GROUP;
    return inst->op == SpvOpLoad && !is_stable_load(inst) ? DEPENDS_MEMORY : 0;
}

static uint8_t condition_flags(const Analysis *analysis, const Block *block) {
    const Inst *branch = block->label->last;
    bool chooses = branch->op == SpvOpBranchConditional || branch->op == SpvOpSwitch;
    return chooses ? value_at(analysis, operand(branch, 0), block) : 0;
}

// Follows an edge, or a return if `target` is NULL, out through the constructs that it leaves.
static void follow(Analysis *analysis, const Block *block, const Block *target) {
    uint8_t flags = condition_flags(analysis, block);
    for (const Block *header = block->merge ? block : block->construct; header;
         header = header->construct) {
        flags |= condition_flags(analysis, header) | analysis->departed[header->index];
        bool stays = construct_holds(header, target);
        if (!stays || target == header->continuing) {
            analysis->departed[header->index] |= flags;
            add(analysis, &analysis->found.exits[header->index], flags);
        }
        if (stays || target == header->merge)
            break;
    }
    if (!target)
        analysis->departed[analysis->cfg->count] |= flags;
    else if (!target->continuing)
        add(analysis, &analysis->joins[target->index], flags);
}

static void visit(Analysis *analysis, const Block *block) {
    Dependence *found = &analysis->found;
    const Block *header = block->construct;
    analysis->departed[block->index] = block->continuing ? found->exits[block->index] : 0;
    add(analysis, &found->control[block->index],
        header ? found->control[header->index] | condition_flags(analysis, header) |
                     analysis->departed[header->index]
               : analysis->departed[analysis->cfg->count]);
    EACH_CHILD (inst, block->label) {
        uint8_t flags = inst->op == SpvOpPhi ? analysis->joins[block->index] : source_flags(inst);
        for (uint32_t i = 0; i < inst->count; i++)
            if (operand(inst, i))
                flags |= value_at(analysis, operand(inst, i), block) *
                         (operand(inst, i)->op != SpvOpLabel);
        add(analysis, &found->values[inst->id], flags);
    }
    const Inst *branch = block->label->last;
    if (!is_branch(branch))
        follow(analysis, block, NULL);
    for (uint32_t i = 0; i < branch->count; i++)
        if (branch_target(branch, i))
            follow(analysis, block, block_of(analysis->cfg, operand(branch, i)));
}

Dependence find_dependence(Module *module, const Cfg *cfg) {
    Arena *arena = module->arena;
    Analysis analysis = {{NEW_ARRAY(arena, uint8_t, module->bound),
                          NEW_ARRAY(arena, uint8_t, cfg->count),
                          NEW_ARRAY(arena, uint8_t, cfg->count)},
                         cfg,
                         NEW_ARRAY(arena, uint8_t, cfg->count),
                         NEW_ARRAY(arena, uint8_t, cfg->count + 1)};
    do {
        analysis.changed = false;
        analysis.departed[cfg->count] = 0;
        for (uint32_t i = 0; i < cfg->count; i++)
            if (cfg->blocks[i].reachable)
                visit(&analysis, &cfg->blocks[i]);
    } while (analysis.changed);
    return analysis.found;
}
