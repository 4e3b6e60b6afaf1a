// One run of a random program, and its results in a form that does not depend on layouts.
#pragma once

#include "random/generator.h"
#include "shoal.h"

// The last is the GLSL as SPIR-V with every integer type unsigned. That changes nothing, since in
// SPIR-V the opcode decides about signs.
typedef enum Form { FORM_WGSL, FORM_GLSL, FORM_UNSIGNED_SPIRV, FORM_COUNT } Form;

typedef struct Trial {
    Form form;
    shoal_device *device;
    bool unoptimized;
    bool rewritten; // see rewritten.h
} Trial;

typedef struct Outcome {
    bool lacks_feature; // the device does, so nothing ran
    const char *error;  // or NULL
    // Every scalar of the parameters that are written, in order.
    LIST(uint64_t) scalars;
    uint32_t starts[PARAM_COUNT]; // of each parameter among them
} Outcome;

// NULL if the program does not come in that form.
const char *source_for(const Generated *program, Form form);
const char *describe_trial(Arena *arena, Trial trial);
// A store to padding is an error.
Outcome run_trial(Arena *arena, const Generated *program, Trial trial);
// How `actual` differs, or NULL if it does not. `expected` has no error.
const char *find_difference(Arena *arena, const Outcome *actual, const Outcome *expected);
