// A row of the table of passes in lower.c, and how one is run.
#pragma once

#include "spirv/passes/lowering.h"
#include "spirv/verify/verify.h"

typedef struct LoweringPass {
    const char *name; // unique; SHOAL_DEBUG and the tests know it by this
    // One of these two. The second is for a pass that knows nothing of launches.
    void (*run)(Lowering *lowering);
    void (*run_on_function)(Module *module, Inst *function);
    bool (*when)(const Lowering *lowering); // NULL to run it always
    bool optional; // the code is still well formed without it, so SHOAL_DEBUG may skip it
    // The optimisations within it that ask is_skipped, with spaces between their names.
    const char *parts;
    uint32_t promises; // PROMISE_ flags, which the verifier checks from here on
} LoweringPass;

// It ends with a row that has no name.
extern const LoweringPass lowering_passes[];

// Refuses a setting that means nothing, or that skips a pass which must run.
void check_debug_settings(Arena *arena, const char *settings, const LoweringPass *passes);
void run_pass(Lowering *lowering, const LoweringPass *pass);
// Verifies and prints the module, as far as the settings ask. `stage` is "input", or a pass's name.
void inspect(Lowering *lowering, const char *stage);
// The module as text, after comments that say what the passes have decided so far.
const char *lowering_text(Arena *arena, const Lowering *lowering, const Inst *marked);
