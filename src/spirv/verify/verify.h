// Checks that a module is well formed, so that a pass which breaks it is caught at once and by
// name. SPIR-V's own validator cannot do that: it knows neither Shoal's opcodes nor its use lists.
#pragma once

#include "spirv/module.h"

// The promises of lower.h. Each holds from the pass that makes it until lowering ends.
enum {
    PROMISE_ONE_ENTRY = 1 << 0,
    PROMISE_SPECIALIZED = 1 << 1,
    PROMISE_COMPUTE = 1 << 2,
    PROMISE_NORMAL_FORM = 1 << 3, // one function, plain loop headers, flat pointers, 32-bit indices
    PROMISE_CONSTANT_TABLES = 1 << 4, // no private variable is written
    PROMISE_NO_TEXTURES = 1 << 5,
    PROMISE_NO_ARRAY_LENGTH = 1 << 6,
    PROMISE_NO_WORKGROUP_INITIALIZER = 1 << 7,
    PROMISE_NO_THREAD_IDS = 1 << 8,
    PROMISE_LAID_OUT = 1 << 9,  // no launch fields, buffers in slots, one push constant at most
    PROMISE_FINISHED = 1 << 10, // blocks in structured order, and no unused variable
};

typedef struct Flaw {
    const char *what; // NULL when there is none
    const Inst *where;
} Flaw;

// The first flaw that it finds. It changes nothing in the module.
Flaw verify_module(Module *module, uint32_t promises);
