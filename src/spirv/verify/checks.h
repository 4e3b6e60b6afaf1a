// The parts of the verifier. Each may assume that those above it here have found no flaw.
#pragma once

#include "spirv/analysis/cfg.h"
#include "spirv/opcodes.h"
#include "spirv/verify/verify.h"

// Returns a flaw from the calling function unless the condition holds.
#define REQUIRE(condition, where, what) \
    do { \
        if (!(condition)) \
            return (Flaw){what, where}; \
    } while (0)
// Returns from the calling function any flaw that the call finds.
#define CHECK(call) \
    do { \
        Flaw found = (call); \
        if (found.what) \
            return found; \
    } while (0)

// The tree, the operands and the use lists.
Flaw check_links(Module *module);
// The order within blocks, then constructs, phis and dominance.
// `defined` has a flag for each id, and starts as zeros.
Flaw check_flow(Module *module, Inst *function, bool *defined);
Flaw check_types(const Inst *inst);
Flaw check_promises(Module *module, uint32_t promises);
