// Finds the stores that threads must not make if they are there only to fill out a workgroup.
//
// Where threads cooperate, a launch of 100 threads in workgroups of 64 runs 128. The added ones may
// help with tiles and sums, and may store what belongs to a workgroup or to another thread. But
//
//     x[id.x] = 2 * tile[local];
//
// would change elements 100 to 127, which the user did not ask for. check_bounds makes it
//
//     if (id.x >= asked_x) fault(); else x[id.x] = 2 * tile[local];
#include "spirv/passes/bounds.h"

enum { MAX_DEPTH = 10 };

// An index as a sum of the ids, each times a constant, and of other terms.
typedef struct IdTerms {
    uint32_t local[3], group[3];
    uint8_t scaled; // the axes of global ids that are in it times a value that all threads share
    bool foreign;   // it depends on the ids in some other way
} IdTerms;

typedef struct Finder {
    const uint32_t *local_size;
    const Dependence *dependence;
} Finder;

static bool varies(const Finder *finder, const Inst *value) {
    return finder->dependence->values[value->id] & (DEPENDS_LOCAL | DEPENDS_GROUP);
}

// The axes whose global id it has, which is size * group + local.
static uint8_t global_axes(const Finder *finder, IdTerms *terms) {
    uint8_t axes = terms->scaled;
    for (uint32_t axis = 0; axis < 3; axis++) {
        terms->foreign |= terms->local[axis] * finder->local_size[axis] != terms->group[axis];
        axes |= (terms->local[axis] != 0) << axis;
    }
    return axes;
}

static void add_terms(const Finder *finder, Inst *value, uint32_t factor, int depth,
                      IdTerms *terms) {
    value = without_casts(value);
    ThreadId id = id_of(value);
    SpvOp op = depth < MAX_DEPTH ? value->op : SpvOpNop;
    if (id.kind) {
        terms->local[id.axis] += id.kind == ID_GROUP ? 0 : factor;
        terms->group[id.axis] +=
            id.kind == ID_LOCAL ? 0 : factor * (id.kind == ID_GROUP ? 1 : id.local_size);
    } else if (!varies(finder, value)) {
        return;
    } else if (op == SpvOpIAdd || op == SpvOpISub) {
        add_terms(finder, operand(value, 0), factor, depth + 1, terms);
        add_terms(finder, operand(value, 1), op == SpvOpIAdd ? factor : -factor, depth + 1, terms);
    } else if (op == SpvOpIMul || op == SpvOpShiftLeftLogical) {
        uint32_t side = op == SpvOpIMul && !varies(finder, operand(value, 0));
        Inst *scaled = operand(value, side), *by = operand(value, !side);
        if (by->op == SpvOpConstant) {
            uint32_t scale = op == SpvOpIMul ? literal(by, 0) : 1U << literal(by, 0) % 32;
            add_terms(finder, scaled, factor * scale, depth + 1, terms);
            return;
        }
        IdTerms inner = {0};
        add_terms(finder, scaled, 1, depth + 1, &inner);
        terms->scaled |= global_axes(finder, &inner);
        terms->foreign |= inner.foreign || varies(finder, by);
    } else {
        terms->foreign = true;
    }
}

uint8_t rounded_own_axes(const Lowering *lowering, const Dependence *dependence, const Inst *inst) {
    Probe probe;
    bool stores = probe_of(inst, &probe)
                      ? probe.writes
                      : is_access_to(inst, SpvStorageClassStorageBuffer) && access_writes(inst);
    Finder finder = {lowering->lowered->local_size, dependence};
    uint8_t axes = 0;
    for (uint32_t i = 0; stores && lowering->variant->rounded && i < access_depth(inst); i++) {
        IdTerms terms = {0};
        add_terms(&finder, access_index(inst, i), 1, 0, &terms);
        axes |= global_axes(&finder, &terms);
        if (terms.foreign)
            return 0;
    }
    return axes & lowering->variant->rounded;
}

Inst *is_added_thread(Lowering *lowering, Builder *builder, uint8_t axes) {
    Module *module = lowering->module;
    Inst *added = constant_bits(module, type_bool(module), false);
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (!(axes >> axis & 1))
            continue;
        Inst *asked = axis_field(lowering, lowering->lowered->asked, "asked", axis);
        added = build_binary(builder, SpvOpLogicalOr, added,
                             build_binary(builder, SpvOpUGreaterThanEqual,
                                          thread_id(lowering, ID_GLOBAL, axis), asked));
    }
    return added;
}
