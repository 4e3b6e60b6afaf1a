// Blocks that share a set and binding are views of one buffer. Each is a parameter, and an argument
// that is given for just one of them serves them all.
#pragma once

#include "core/kernel/bind.h"

// The views at a binding form a ring. A parameter that has its binding to itself is its own next.
static inline uint32_t next_view(const Signature *signature, uint32_t param) {
    const shoal_param *next = signature->params[param].info.next_view;
    return next ? (uint32_t)((const Param *)next - signature->params) : param;
}

// The first that was declared.
uint32_t first_view(const Signature *signature, uint32_t param);

// Whether positional arguments come one for each binding, and not one for each block.
bool counts_bindings(Arena *arena, const shoal_kernel *kernel, ArgList list);

// Runs `attempt` with `*param` at each view in turn, until it succeeds. If it never does, the
// failure is that of the view where it began.
void try_each_view(Arena *arena, const Signature *signature, uint32_t *param,
                   void (*attempt)(Arena *arena, void *state), void *state);

// Gives the argument of `param` to the other views that the kernel uses.
void share_among_views(Arena *arena, const shoal_kernel *kernel, Bound bound, uint32_t param);

// Whether two parameters have one argument between them.
static inline bool share_an_argument(const Argument *a, const Argument *b) {
    return a->shared && a->shared == b->shared;
}
