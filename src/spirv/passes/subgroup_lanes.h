// Builds the operations by which a pass reaches the other threads of a subgroup.
#pragma once

#include "spirv/passes/edit.h"

static inline Inst *subgroup_scope(Module *module) {
    return constant_u32(module, SpvScopeSubgroup);
}

// Four words, with a bit for each active lane that passes `condition`.
static inline Inst *build_ballot(Builder *builder, Inst *condition) {
    Module *module = builder->module;
    return BUILD(builder, SpvOpGroupNonUniformBallot, type_vector(module, type_u32(module), 4),
                 subgroup_scope(module), condition);
}

static inline Inst *build_shuffle(Builder *builder, Inst *value, Inst *lane) {
    return BUILD(builder, SpvOpGroupNonUniformShuffle, value->type, subgroup_scope(builder->module),
                 value, lane);
}
