// Matching a call's arguments to a kernel's parameters, and checking each against the other.
#pragma once

#include "core/kernel/kernel.h"
#include "core/memory/texture.h"

typedef struct ArgList {
    const shoal_arg *args;
    size_t count, stride;
} ArgList;

shoal_status check_arg_list(ArgList list);
shoal_arg arg_at(ArgList list, size_t index);

// What was given for one parameter.
typedef struct Argument {
    // NONE, IN, OUT, INOUT, VALUE, BUFFER (also for a range or a texture) or PIPE.
    shoal_arg_kind kind;
    HostArray host; // a host array, or a value's bytes in the kernel's layout
    shoal_buffer *buffer;
    const TextureShape *texture;
    const char *pipe;
    uint64_t offset, size; // in bytes on the device; a pipe's size is 0 unless it was declared
    uint64_t stride;       // of a runtime array
    bool *members_given;   // of a struct whose values come one by one
    uint8_t shared;        // in views that one argument serves: 1 + the one that it was matched to
    bool follows;          // it was matched to another view, so it may end within an element
} Argument;

// What a name stands for: a parameter, or a member of one.
typedef struct Named {
    uint32_t param, member; // or NO_MEMBER
    const shoal_layout *layout;
    uint64_t offset;
} Named;

// A value that a sequence sets for each round. Until then it is 0.
typedef struct RoundIndex {
    Named named;
    const char *name;
    uint64_t outer; // repeats to go out from the innermost
    struct RoundIndex *next;
} RoundIndex;

typedef struct Bound {
    Argument *arguments; // one for each parameter
    ParamVariant *params;
    RoundIndex *round_indices;
} Bound;

// Whether the word at that offset of a value holds part of a round's index, and so must not be
// relied on.
bool varies_by_round(Bound bound, uint32_t param, uint64_t offset);

// How many things have that name. `named` receives one of them.
uint32_t find_name(const shoal_kernel *kernel, const char *name, Named *named);
// The one thing that has that name.
Named resolve_name(Arena *arena, const shoal_kernel *kernel, const char *name);

// A value's bytes in the kernel's layout, in the arena. `name` is for messages.
HostArray read_value_arg(Arena *arena, const shoal_kernel *kernel, Named named,
                         const shoal_arg *arg, const char *name);

// Values are copied into the arena; host arrays are not.
Bound bind_args(Arena *arena, const shoal_kernel *kernel, ArgList list, bool pipes);
void bind_constants(Arena *arena, shoal_kernel *kernel, ArgList list);
// Reads each constant's bytes into `params`, as binding does.
void bind_refresh_constants(const shoal_kernel *kernel, Bound bound);

static inline bool is_described(const shoal_arg *arg) {
    return arg->flags & SHOAL_ARG_DESCRIBED;
}

static inline bool is_host_array(shoal_arg_kind kind) {
    return kind == SHOAL_ARG_IN || kind == SHOAL_ARG_OUT || kind == SHOAL_ARG_INOUT;
}

static inline bool is_host_output(shoal_arg_kind kind) {
    return kind == SHOAL_ARG_OUT || kind == SHOAL_ARG_INOUT;
}
