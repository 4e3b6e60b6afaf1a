// What makes a value, or the path to a block, differ from one thread to another.
#pragma once

#include "spirv/analysis/cfg.h"

enum {
    DEPENDS_LOCAL_X = 1, // shifted left by the axis
    DEPENDS_LOCAL = 7,
    DEPENDS_GROUP_X = 8, // likewise
    DEPENDS_GROUP = 56,
    DEPENDS_MEMORY = 64, // that threads write
    DEPENDS_ALL = 127
};

// With no flag, it is the same for the whole launch.
typedef struct Dependence {
    uint8_t *values;  // by Inst.id: among the threads that compute it together
    uint8_t *control; // by Block.index: whether a thread gets there
    uint8_t *exits;   // by a header's index: where and when a thread leaves its construct
} Dependence;

Dependence find_dependence(Module *module, const Cfg *cfg);

// The flags of the global id along an axis.
static inline uint8_t depends_on_axis(uint32_t axis) {
    return (uint8_t)((DEPENDS_LOCAL_X | DEPENDS_GROUP_X) << axis);
}
