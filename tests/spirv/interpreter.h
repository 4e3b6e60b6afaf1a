// Runs a module of 32-bit values on the host, a workgroup at a time. It takes a module as written,
// as the reference, or as lowered. Unlike a device, it sees every access.
#pragma once

#include "spirv/module.h"

typedef struct Memory {
    uint32_t *words;
    uint32_t count;
} Memory;

typedef struct Machine {
    Module *module;
    Memory bindings[8], push_constants;
    uint32_t group_count[3]; // what NumWorkgroups gives
    uint64_t threads[3];     // those past this do not run; zeros to run them all
    bool bounded;            // an access outside an array is an error, not a zero
    // Called for each access to a binding, with the global id in x.
    void (*watch)(void *state, uint32_t binding, uint32_t word, uint32_t thread);
    void *state;
    uint8_t outside_byte; // what a load outside gives in each byte
    uint64_t outside;     // accesses that fell outside so far
} Machine;

// Fails through the arena on what no valid kernel does.
void interpret(Machine *machine);
