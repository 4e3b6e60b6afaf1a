// What an entry point reaches, and what it does to each global variable.
#pragma once

#include "spirv/capabilities.h"

enum {
    ACCESS_USED = 1, // even if only for its length or size
    ACCESS_READ = 2,
    ACCESS_WRITTEN = 4,
    ACCESS_ATOMIC = 8
};

typedef struct Accesses {
    uint8_t *flags; // by Inst.id
    uint32_t bound;
    InstList functions; // that are reached, the entry point's first
} Accesses;

// The result is in the module's arena, and knows nothing of later instructions.
Accesses find_accesses(Module *module, const EntryPoint *entry);

// ACCESS_ flags. Whatever is reached is used. A pointer or texture also has what is done through
// it, here or in the functions that it is given to.
static inline uint8_t access_to(const Accesses *accesses, const Inst *inst) {
    return inst->id < accesses->bound ? accesses->flags[inst->id] : 0;
}
