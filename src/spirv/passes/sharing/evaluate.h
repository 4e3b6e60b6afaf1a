// Writes the code of a slice, for all the copies that one of the device's threads stands for.
#pragma once

#include "spirv/passes/sharing/numbering.h"
#include "spirv/passes/sharing/plan.h"

// What holds throughout the code of one tile.
typedef struct TileCode {
    Lowering *lowering;
    const TilePlan *plan;
    Place origin;
    Inst *thread;                    // the device's, in its workgroup
    Inst *lane[DIRECTIONS];          // likewise
    Inst *needed[MAX_SLICE_LOOPS];   // whether any thread of the tile comes to an outermost loop
    Inst *rounds[MAX_SLICE_LOOPS];   // of the loops that are being written
    Inst *in_chunk[MAX_SLICE_LOOPS]; // likewise, counted from the start of the workgroup's arrays
} TileCode;

// The state of code whose loops are all unrolled.
typedef struct Unrolling {
    Numbering numbering;
    Inst *holds; // whether all that it takes for granted does
    Map assumed; // the conditions in that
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
Inst **set_copies(Frame *frame, const Inst *value, Inst **copies);
uint32_t copy_count(const Frame *frame, const Inst *value);
// A frame for the code outside all loops, with one copy, at the tile's origin.
Frame frame_new(TileCode *code, Builder builder);
Frame frame_within(Frame *outside, const SliceLoop *loop, Builder builder);
// Gives the frame copies at `first`, and from there on each `step` columns or rows.
void frame_spread(Frame *frame, uint32_t way, Inst *first, uint32_t count, uint32_t step);

// tiles.c
// What is left of a kernel: the blocks from `first` to the end, with stand-ins for the results.
typedef struct Rest {
    Inst *first;
    Inst **results;
    uint32_t size; // in instructions
} Rest;

// The function's first block must have nothing but its variables, and no terminator.
void write_tiles(Lowering *lowering, const TilePlan *plan, const Rest *rest);

// windows.c
// The same copies as a frame outside all loops has, for code that is unrolled.
Frame frame_unrolling(const Frame *plain, Unrolling *unrolling);
// Sets the copies of each carried value, in the frame outside the loop, to its last.
void write_unrolled(Frame *outside, const SliceLoop *loop);
// If the instruction chooses by a test for an array's edge, takes it for granted that the thread is
// inside, and gives that arm. Otherwise NULL.
Inst *skip_edge_test(Frame *frame, const Inst *inst, uint32_t copy);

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
