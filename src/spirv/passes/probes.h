// A texture's coordinates are checked as indices are, by way of stand-in arrays called probes.
//
// A probe is an array of `true`, as long as the texture is along one axis. Reading it at a
// coordinate tells whether that is inside, since a read outside gives zero. So the passes that
// prove, hoist and report the checks of arrays do the same for textures, and know nothing of them.
#pragma once

#include "spirv/analysis/values.h"

enum { PROBE_LEVEL = 3, PROBE_AXES }; // a texture has one level

typedef struct Probe {
    uint32_t param, axis;
    bool writes; // the access that it guards
} Probe;

// No other uniform variable has this decoration.
#define PROBE_DECORATION SpvDecorationComponent

static inline Inst *probe_new(Module *module, Probe probe) {
    Inst *type = type_array(module, type_bool(module), NULL, 0);
    Inst *variable = global_variable(module, SpvStorageClassUniform, type, NULL);
    variable->name = "inside";
    decorate(module, variable, PROBE_DECORATION,
             (probe.param * PROBE_AXES + probe.axis) * 2 + probe.writes);
    return variable;
}

// False unless the instruction reads a probe.
static inline bool probe_of(const Inst *inst, Probe *probe) {
    const Decoration *mark =
        is_access_to(inst, SpvStorageClassUniform)
            ? find_decoration(access_variable(inst), NO_MEMBER, PROBE_DECORATION)
            : NULL;
    if (mark)
        *probe =
            (Probe){mark->value / 2 / PROBE_AXES, mark->value / 2 % PROBE_AXES, mark->value % 2};
    return mark;
}
