// The decisions that a pass can only guess at, because the best one depends on the device. A pass
// reads them from Lowering.choices, and names the others that are worth timing with offer_choices.
//
// No choice may change a bit of the result, or make a lowering fail: a pass that cannot do as it is
// asked does the nearest thing that it can.
#pragma once

#include "base/arena.h"

// Each is a number from 1 to 255, or 0 to leave it to the pass. SHOAL_DEBUG=NAME=NUMBER forces one.
#define EACH_CHOICE(X) \
    X(as_written)    /* 1: threads, workgroups and loads keep the user's shape */ \
    X(tiles)         /* whether threads share their loads in tiles: TILES_NEVER or TILES_ALWAYS */ \
    X(tile_columns)  /* of the user's threads, that each of the device's stands for */ \
    X(tile_rows)     /* likewise */ \
    X(tile_warps)    /* the device's threads for a tile, in 32s */ \
    X(tile_depth)    /* the rounds of a loop that are staged at once */ \
    X(tile_buffers)  /* 2: they are staged in two arrays by turns */ \
    X(batch)         /* the rounds of a loop whose loads are issued together */ \
    X(occupancy)     /* on CUDA, registers must leave a core room for this many 256s of threads */ \
    X(table_kib)     /* of workgroup memory in which atomics are combined */ \
    X(resident_bits) /* a dispatch that combines atomics has at most 2^this threads */

enum { TILES_NEVER = 1, TILES_ALWAYS };

// These are compared and hashed as bytes.
typedef struct Choices {
#define DECLARE_CHOICE(name) uint8_t name;
    EACH_CHOICE(DECLARE_CHOICE)
#undef DECLARE_CHOICE
} Choices;

// `choices`, with those that are set in `changes` replaced.
Choices choices_with(Choices choices, Choices changes);
bool choices_equal(Choices a, Choices b);
// Those that SHOAL_DEBUG's `settings`, which may be NULL, force.
Choices choices_forced(Arena *arena, const char *settings);
// Whether a setting, of `size` bytes, is NAME=NUMBER for some choice.
bool is_choice_setting(const char *setting, size_t size);
// As SHOAL_DEBUG takes them; "" if none is set.
const char *choices_text(Arena *arena, Choices choices);
