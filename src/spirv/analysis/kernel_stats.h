// What kind of work a kernel is, as far as that decides how to lay its threads on a device.
#pragma once

#include "spirv/analysis/dependence.h"

typedef struct KernelStats {
    uint32_t size;      // instructions that compute or access memory
    uint32_t widest;    // bytes in one access to a buffer
    uint32_t skippable; // slow instructions that a branch may pass over
    bool has_loops;
    bool plain_flow; // each loop has one exit, and no switch is on 64 bits
    bool uses_subgroups;
    bool may_spin;   // a loop may wait for another thread
    bool loops_read; // a loop loads from a buffer, differently in each thread
    bool loops_wait; // the loops do little but load
    // DEPENDS_ flags.
    uint8_t loops;    // when a thread leaves a loop
    uint8_t barriers; // whether it reaches a barrier
    // For each axis.
    uint64_t scatter[3]; // how badly neighbours along it would share cache lines
    bool crossed[3]; // an access that they would scatter runs along another axis, as in a transpose
    bool shares_loads[3]; // a loop loads something that neighbours along it load too
} KernelStats;

KernelStats find_kernel_stats(Module *module, Inst *function);

// A guess at how far apart the elements are that neighbouring threads access.
typedef enum Spacing { SPACING_SAME, SPACING_NEAR, SPACING_FAR } Spacing;

Spacing spacing_along(const Dependence *dependence, const Inst *access, uint32_t axis);
// Whether it takes many times as long as a sum does.
bool is_slow(const Inst *inst);
// Whether a buffer is declared to show other threads' writes as they happen.
bool is_coherent(const Inst *variable);
