// Writes the code of a slice, for all the copies that one of the device's threads stands for.
#pragma once

#include "spirv/passes/sharing/numbering.h"
#include "spirv/passes/sharing/plan.h"
#include "spirv/passes/sharing/walk.h"

// What holds throughout the code of one tile.
typedef struct TileCode {
    Lowering *lowering;
    const TilePlan *plan;
    Place origin;
    Inst *thread;                    // the device's, in its workgroup
    Inst *lane[DIRECTIONS];          // likewise
    Inst *needed[MAX_SLICE_LOOPS];   // by outermost loop; see find_needed_loops
    Inst *rounds[MAX_SLICE_LOOPS];   // of the loops that are being written
    Inst *in_chunk[MAX_SLICE_LOOPS]; // likewise, counted from the start of the workgroup's arrays
} TileCode;

// The state of code whose loops are all unrolled.
typedef struct Unrolling {
    Numbering numbering;
    Inst *holds;     // whether all that it takes for granted does
    Map assumed;     // the conditions in that
    InstList clamps; // of indices, which are needless if that does
    uint32_t work;
    bool failed; // a count is no constant, or the code is too long
} Unrolling;

// The code of one loop's round, or what is outside the loops. A value is written in the outermost
// frame that it can be, and then has an array of its copies: row by row, if it differs both ways.
typedef struct Frame {
    TileCode *code;
    struct Frame *outer;
    const SliceLoop *loop;
    Builder builder;
    uint32_t copies[DIRECTIONS];
    Inst **at[DIRECTIONS]; // the column or row of each copy
    bool reads_staged;     // it does not compute those values
    Unrolling *unrolling;  // or NULL
    Map values;
} Frame;

Inst **evaluate(Frame *frame, Inst *value);
// The copy of `part` that goes with that copy of `whole`; and those for all of its copies.
Inst *matching_copy(Frame *frame, const Inst *whole, uint32_t copy, Inst *part);
Inst **evaluate_for(Frame *frame, const Inst *whole, Inst *part);
// Writes that copy of the instruction, which is `whole` or its access chain.
Inst *build_copy(Frame *frame, const Inst *inst, const Inst *whole, uint32_t number);
Inst **set_copies(Frame *frame, const Inst *value, Inst **copies);
uint32_t copy_count(const Frame *frame, const Inst *value);
// A frame for the code outside all loops, with one copy, at the tile's origin.
Frame frame_new(TileCode *code, Builder builder);
Frame frame_within(Frame *outside, const SliceLoop *loop, Builder builder);
// Gives the frame copies at `first`, and from there on each `step` columns or rows.
void frame_spread(Frame *frame, uint32_t way, Inst *first, uint32_t count, uint32_t step);

// The code that takes the rounds of the jammed loop a row at a time.
typedef struct Jam {
    Frame together; // with a copy for each of those rounds
    Counter steps;
    Inst *left; // the rounds from the first of those on, which may be fewer
} Jam;

// What is built between these two runs for each such row.
Jam begin_jam(Frame *outside, Builder *builder);
void end_jam(Jam *jam, Builder *builder);

// tiles.c
// The code of one of the user's threads: a function outside the module, with one return.
typedef struct Body {
    Inst *function;
    uint32_t size; // in instructions
} Body;

typedef struct Bodies {
    Body rest;      // what is left without the loops
    Inst **results; // the stand-ins that it has for the slice's
    Body original;  // for where the slice does not hold; it has no function if that is nowhere
} Bodies;

// The kernel's own function must be empty.
void write_tiles(Lowering *lowering, const TilePlan *plan, const Bodies *bodies);

// windows.c
// The same copies as a frame outside all loops has, for code that is unrolled. That is kept apart
// until the next two calls have moved it to a cursor.
Frame begin_unrolling(const Frame *plain, Unrolling *unrolling);
// Whether all that the code takes for granted holds.
Inst *write_assumptions(Frame *frame, Builder *builder);
// The code may run only if it does.
void end_unrolling(Frame *frame, Builder *builder);
Inst *write_unrolled_copy(Frame *frame, const Inst *inst, uint32_t copy);
// Sets the copies of each carried value, in the frame outside the loop, to its last.
void write_unrolled(Frame *outside, const SliceLoop *loop);

// staging.c
typedef LIST(Inst *) Fetched; // variables that hold the thread's part of a chunk

void declare_staged(Module *module, TilePlan *plan);
// Computes the thread's part of the chunk that starts at round `first`.
void fetch_chunk(TileCode *code, Builder *builder, const SliceLoop *loop, Inst *first,
                 Fetched *fetched);
// Puts that in workgroup memory, at the place of the round that is numbered `start` there.
void store_chunk(TileCode *code, Builder *builder, const SliceLoop *loop, Inst *start,
                 const Fetched *fetched);
Inst **read_staged(Frame *frame, const Staged *staged);
