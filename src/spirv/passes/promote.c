// Turns a function's variables into SSA values, and back. Front ends keep every local in a
// variable, and the analyses see only through values.
//
// A struct or array whose indices are all constant is split into a variable for each part. A
// constant that is only indexed becomes a table for all threads. What is then only loaded and
// stored whole is promoted by the algorithm of Cytron et al.: phis go on the dominance frontiers of
// the stores, and a walk down the dominator tree gives each load the last value stored. Simplifying
// may make more indices constant, so all this repeats.
//
//   Store %x 1
//   if %c { Store %x 2 }      =>      if %c { }
//   %y = Load %x                      %y = Phi 2 (if taken) 1 (if not)
#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/passes/general.h"

enum { MAX_SPLIT_PARTS = 256, MAX_ROUNDS = 4 };

void demote_phis(Module *module, Inst *function) {
    EACH_IN_FUNCTION (phi, function) {
        if (phi->op != SpvOpPhi)
            break;
        Builder here = builder_before(module, phi);
        Inst *variable = build_variable(&here, phi->type);
        variable->name = phi->name;
        for (uint32_t i = 0; i < phi->count; i += 2) {
            Builder there = builder_at_end(module, operand(phi, i + 1));
            build_store(&there, variable, operand(phi, i));
        }
        inst_replace(phi, build_load(&here, variable));
    }
}

void repair_dominance(Module *module, Inst *function) {
    Cfg cfg = tidy_blocks(module, function);
    EACH_IN_FUNCTION (inst, function) {
        const Block *home = block_of(&cfg, inst->parent);
        Inst *variable = NULL;
        EACH_USE (use, inst) {
            Inst *user = use->user;
            Inst *place = user->op == SpvOpPhi ? use[1].def : user->parent;
            if (dominates(home, block_of(&cfg, place)))
                continue;
            if (!variable) {
                Builder after = builder_after(module, inst);
                variable = build_variable(&after, inst->type);
                variable->name = inst->name;
                build_store(&after, variable, inst);
            }
            Builder builder =
                user->op == SpvOpPhi ? builder_at_end(module, place) : builder_before(module, user);
            if (is_access(user) && is_access_chain(operand(user, 0)))
                builder.before = operand(user, 0);
            else if (user == place->last)
                builder = builder_at_end(module, place);
            set_use(use, build_load(&builder, variable));
        }
    }
}

typedef struct Usage {
    bool chained, dynamic, read, atomic;
    bool varies;  // it is given anything but one whole constant
    Inst *stored; // that constant
} Usage;

static Usage usage_of(const Inst *variable) {
    Usage usage = {0};
    EACH_USE (use, variable) {
        const Inst *access = access_of(use);
        bool chained = access != use->user;
        uint64_t index = 0;
        usage.chained |= chained;
        usage.dynamic |= chained && (!constant_value(access_index(access, 0), &index) ||
                                     index >= type_child_count(type_child(variable->type, 0)));
        usage.read |= access->op != SpvOpStore;
        usage.atomic |= access->op != SpvOpStore && access->op != SpvOpLoad;
        if (access->op == SpvOpStore) {
            Inst *value = operand(access, 1);
            usage.varies |=
                chained || !is_plain_constant(value) || (usage.stored && usage.stored != value);
            usage.stored = value;
        }
    }
    return usage;
}

// A constant that is copied to a variable only to be indexed becomes one table for all threads.
static void make_table(Module *module, Map *tables, Inst *variable, Inst *value) {
    void **table = map_slot(module->arena, tables, &value->id, sizeof value->id);
    if (!*table) {
        Inst *made = global_variable(module, SpvStorageClassPrivate, value->type, value);
        made->name = variable->name;
        *table = made;
    }
    EACH_USE (use, variable)
        if (use->user->op == SpvOpStore)
            inst_remove(use->user);
    pointer_set_storage(module, variable, SpvStorageClassPrivate);
    inst_replace(variable, *table);
}

static void access_whole_vector(Module *module, Inst *variable) {
    EACH_USE (use, variable) {
        Inst *access = access_of(use);
        if (access == use->user)
            continue;
        Builder builder = builder_before(module, access);
        uint32_t index = literal(access_index(access, 0), 0);
        Inst *whole = build_load(&builder, variable);
        if (access->op == SpvOpLoad) {
            inst_replace_uses(access, build_extract(&builder, whole, index));
        } else {
            whole = BUILD(&builder, SpvOpCompositeInsert, whole->type, operand(access, 1), whole);
            inst_add_literal(module, whole, index);
            build_store(&builder, variable, whole);
        }
        remove_access(access);
    }
}

static void split_whole_access(Module *module, Inst *access, Inst *const *parts, uint32_t count) {
    Builder builder = builder_before(module, access);
    Inst **values = NEW_ARRAY(module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        if (access->op == SpvOpLoad) {
            values[i] = build_load(&builder, parts[i]);
            continue;
        }
        Inst *whole = operand(access, 1);
        build_store(&builder, parts[i],
                    is_plain_constant(whole) ? constant_part(module, whole, i)
                                             : build_extract(&builder, whole, i));
    }
    if (access->op == SpvOpLoad)
        inst_replace_uses(access,
                          build(&builder, SpvOpCompositeConstruct, access->type, values, count));
    inst_remove(access);
}

static void split_variable(Module *module, Inst *variable, InstList *pending) {
    Inst *type = type_child(variable->type, 0);
    uint32_t count = type_child_count(type);
    Builder builder = builder_before(module, variable);
    Inst **parts = NEW_ARRAY(module->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        parts[i] = build_variable(&builder, type_child(type, i));
        parts[i]->name = type->member_names ? type->member_names[i] : variable->name;
        PUSH(module->arena, *pending, parts[i]);
    }
    EACH_USE (use, variable) {
        Inst *chain = use->user;
        if (!is_access_chain(chain)) {
            split_whole_access(module, chain, parts, count);
            continue;
        }
        Inst *part = parts[literal(operand(chain, 1), 0)];
        inst_set_operand(chain, 0, part);
        inst_erase_operands(chain, 1, 1);
        if (chain->count == 1)
            inst_replace(chain, part);
    }
    inst_remove(variable);
}

// Returns the variables that are now only loaded and stored whole.
static InstList break_up_variables(Module *module, Inst *function, Map *tables) {
    InstList pending = {0};
    InstList whole = {0};
    for (Inst *inst = first_block(function)->first; inst->op == SpvOpVariable; inst = inst->next)
        PUSH(module->arena, pending, inst);
    while (pending.count) {
        Inst *variable = pending.items[--pending.count];
        Inst *type = type_child(variable->type, 0);
        Usage usage = usage_of(variable);
        if (!usage.read) {
            while (variable->uses)
                remove_access(access_of(variable->uses));
            inst_remove(variable);
        } else if (usage.atomic) {
            continue;
        } else if (usage.chained && !usage.varies && !is_skipped(module, "make_tables")) {
            make_table(module, tables, variable,
                       usage.stored ? usage.stored : constant_null(module, type));
        } else if (!usage.chained || (!usage.dynamic && type->op == SpvOpTypeVector)) {
            access_whole_vector(module, variable);
            PUSH(module->arena, whole, variable);
        } else if (!usage.dynamic && !is_skipped(module, "split_variables") &&
                   (type->op == SpvOpTypeStruct || type_child_count(type) <= MAX_SPLIT_PARTS)) {
            split_variable(module, variable, &pending);
        }
    }
    return whole;
}

// A value that a variable takes, from a block on.
typedef struct Definition {
    const struct Definition *earlier;
    const Block *block;
    Inst *value;
} Definition;

typedef LIST(const Block *) BlockList;

typedef struct Promoter {
    Module *module;
    Cfg cfg;
    BlockList *frontiers;       // by Block.index
    const Inst **has_phi;       // by Block.index: the last variable to be given one there
    const Definition **current; // by a variable's id
} Promoter;

static void find_frontiers(Promoter *promoter) {
    const Cfg *cfg = &promoter->cfg;
    for (const Block *join = cfg->blocks; join < cfg->blocks + cfg->count; join++) {
        EACH_USE (use, join->label) {
            const Block *runner = is_branch(use->user) ? block_of(cfg, use->user->parent) : NULL;
            for (; runner && runner != join->dominator; runner = runner->dominator) {
                BlockList *frontier = &promoter->frontiers[runner->index];
                if (frontier->count && frontier->items[frontier->count - 1] == join)
                    break;
                PUSH(promoter->module->arena, *frontier, join);
            }
        }
    }
}

// A new phi's `scratch` is its variable.
static void place_phis(Promoter *promoter, Inst *variable, BlockList *pending) {
    Module *module = promoter->module;
    EACH_USE (use, variable)
        if (use->user->op == SpvOpStore)
            PUSH(module->arena, *pending, block_of(&promoter->cfg, use->user->parent));
    while (pending->count) {
        const BlockList *frontier = &promoter->frontiers[pending->items[--pending->count]->index];
        for (uint32_t i = 0; i < frontier->count; i++) {
            const Block *join = frontier->items[i];
            if (promoter->has_phi[join->index] == variable)
                continue;
            promoter->has_phi[join->index] = variable;
            Builder builder = {module, join->label, join->label->first};
            Inst *phi = build(&builder, SpvOpPhi, type_child(variable->type, 0), NULL, 0);
            phi->name = variable->name;
            phi->scratch = variable;
            PUSH(module->arena, *pending, join);
        }
    }
}

static void define(Promoter *promoter, const Inst *variable, const Block *block, Inst *value) {
    Definition definition = {promoter->current[variable->id], block, value};
    promoter->current[variable->id] =
        arena_copy(promoter->module->arena, &definition, sizeof definition);
    if (!value->name && value->parent != promoter->module->globals)
        value->name = variable->name;
}

// Blocks come in order of dominance, so a definition that is out of reach stays so.
static Inst *value_in(Promoter *promoter, const Inst *variable, const Block *block) {
    const Definition **current = &promoter->current[variable->id];
    while (*current && !dominates((*current)->block, block))
        *current = (*current)->earlier;
    return *current ? (*current)->value
                    : constant_null(promoter->module, type_child(variable->type, 0));
}

static void feed_phis(Promoter *promoter, const Block *block) {
    const Inst *branch = block->label->last;
    for (uint32_t i = 0; i < branch->count; i++) {
        const Inst *next = branch_target(branch, i);
        for (Inst *phi = next ? next->first : NULL; phi && phi->op == SpvOpPhi; phi = phi->next) {
            if (!phi->scratch || (phi->count && operand(phi, phi->count - 1) == block->label))
                break;
            inst_add_operand(promoter->module, phi, value_in(promoter, phi->scratch, block));
            inst_add_operand(promoter->module, phi, block->label);
        }
    }
}

static void rename_block(Promoter *promoter, const Block *block) {
    EACH_CHILD (inst, block->label) {
        Inst *variable = is_access(inst) ? operand(inst, 0) : NULL;
        if (inst->op == SpvOpPhi && inst->scratch) {
            define(promoter, inst->scratch, block, inst);
        } else if (variable && variable->scratch) {
            if (inst->op == SpvOpStore)
                define(promoter, variable, block, operand(inst, 1));
            else
                inst_replace_uses(inst, value_in(promoter, variable, block));
            inst_remove(inst);
        }
    }
    feed_phis(promoter, block);
}

static void build_ssa(Module *module, Inst *function, InstList variables) {
    Arena *arena = module->arena;
    Promoter promoter = {module, find_cfg(module, function)};
    const Cfg *cfg = &promoter.cfg;
    promoter.frontiers = NEW_ARRAY(arena, BlockList, cfg->count);
    promoter.has_phi = NEW_ARRAY(arena, const Inst *, cfg->count);
    promoter.current = NEW_ARRAY(arena, const Definition *, module->bound);
    find_frontiers(&promoter);
    BlockList pending = {0};
    for (uint32_t i = 0; i < variables.count; i++) {
        variables.items[i]->scratch = variables.items[i];
        place_phis(&promoter, variables.items[i], &pending);
    }
    for (uint32_t i = 0; i < cfg->reachable_count; i++)
        rename_block(&promoter, cfg->by_dominance[i]);
    for (uint32_t i = 0; i < cfg->count; i++)
        if (!cfg->blocks[i].reachable)
            feed_phis(&promoter, &cfg->blocks[i]);
    EACH_IN_FUNCTION (inst, function)
        inst->scratch = NULL;
    for (uint32_t i = 0; i < variables.count; i++)
        inst_remove(variables.items[i]);
}

// An index may become constant only once other variables are gone.
void promote_variables(Module *module, Inst *function) {
    Map tables = {0};
    tidy_blocks(module, function);
    for (int round = 0; round < MAX_ROUNDS; round++) {
        uint32_t table_count = tables.count;
        InstList whole = break_up_variables(module, function, &tables);
        if (whole.count)
            build_ssa(module, function, whole);
        else if (round && tables.count == table_count)
            break;
        simplify(module, function);
    }
}
