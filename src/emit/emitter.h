// What the parts of the emitter share.
#pragma once

#include "emit/code.h"
#include "emit/structure.h"
#include "spirv/analysis/range.h"

// A value with more scalars than this is large: it is held in memory.
enum { MAX_SCALARS = 32 };
// Of the conditions that are taken apart. They may share parts, so the work doubles at each level.
enum { MAX_TEST_DEPTH = 8 };

// Bytes on each side of a CPU's workgroup memory, so that whole vectors can be read at its ends.
enum { SHARED_MARGIN = 256 };

// How the threads that run together are kept in step.
typedef enum Stepping {
    STEP_ALONE, // each is plain C
    STEP_LANES, // they are the lanes of vectors
    STEP_WARP   // they vote on each branch, so that subgroup operations know who takes part
} Stepping;

// A type's scalars, and its layout where the module gives none.
typedef struct Shape {
    uint32_t scalars; // at most MAX_SCALARS + 1
    uint32_t kinds;   // a bit for each stored kind in it
    uint32_t alignment;
    uint64_t size;
    uint64_t *offsets; // of a struct's members
} Shape;

// A variable in memory, declared as an array of one kind of scalar.
typedef struct Root {
    const char *name;
    Space space;
    Kind unit;
    uint32_t alignment;
    bool explicit_layout, read_only, is_volatile;
    bool per_lane; // each element is a vector, with a lane for each invocation
    uint32_t slot; // of a buffer
} Root;

typedef struct Term {
    const struct Term *next;
    Scalar *index;
    uint64_t stride;
} Term;

// Part of a root, at a byte offset that is a sum of terms. With no root, it reads as zeros.
typedef struct MemoryPlace {
    const Root *root;
    Inst *type;
    uint64_t offset;
    const Term *terms;
    uint32_t column_stride, row_stride; // of a matrix in it; 0 when its scalars are adjacent
    bool is_volatile;
    const char *member; // the name of the struct member that it is in
} MemoryPlace;

typedef struct Value {
    Scalar **parts;
    uint32_t count;
    const MemoryPlace *place; // of a large value, which has no parts
} Value;

// A guess at whether lanes pay, in cycles for 16 invocations.
typedef struct Cost {
    double alone, in_lanes;
    double rounds;  // how often the code in hand runs
    double idling;  // how much more often it runs in lanes, as they wait for one another
    uint32_t forks; // tests of masks and indices, which slow the compiler more the more there are
    // What decides how many vectors run in step.
    uint32_t carried;                   // the most vectors that a loop keeps from round to round
    uint32_t row_shared, column_shared; // loads in loops that rows, or columns, have in common
    uint32_t transposed;                // loads that walk along a row for each lane
    bool diverges, strides;             // some loop is masked; some loop strides
} Cost;

// The lanes, counted through all columns, that hold every active one.
typedef struct Lanes {
    uint32_t first, end;
    bool exact; // all of them are active
} Lanes;

// The threads that one call of the emitted code runs, on a CPU; see turns.c.
typedef struct Turns {
    uint32_t threads[3];  // a block of a workgroup, or zeros where the driver runs the threads
    uint32_t most_groups; // if not 1, it runs `groups` whole workgroups along x
    bool interleaved;     // a turn may stop part of the way through
    bool spinning;        // threads may wait for one another in loops
    uint32_t stops, dispatch_line, top_depth;
    Text resumes;
} Turns;

typedef struct Speculation {
    bool wanted, allowed; // in this function, and at this point of it
    bool repeats_stores;  // running a thread twice does no harm
    uint32_t count;       // of the tests so far
    uint32_t settled;     // those that every turn has passed before any gets this far
    uint32_t most;        // that may be made
} Speculation;

// The accesses to a buffer at indices that are a constant apart.
typedef struct Stream {
    const Root *root;
    const Scalar *anchor;
    Kind kind;
    const char *name; // of the square of transposed scalars that they share
} Stream;

typedef struct Emitter {
    Code *code;
    Module *module;
    const Lowered *lowered;
    const EmitOptions *options;
    Structure structure;
    const Inst *fault_log; // or NULL
    Ranges *ranges;        // NULL unless optimising
    Stepping stepping;
    uint32_t local_size[3];
    bool flat; // work-items follow the local index, and not x, y and z
    Turns turns;
    Speculation speculation;
    const SpvOp *accumulators; // by slot, as in EmittedForHost
    LIST(Stream) transposers;
    Stream prefetched; // last

    // By id.
    Value *values;
    const Root **roots;
    Shape **shapes;
    uint32_t *varying, *per_row; // of a phi: a bit for each scalar that is
    bool *uneven;                // of a phi: it does not stay affine, or false

    bool stale; // something that was taken to be uniform is not, so emit again
    bool exact; // of the instruction in hand: no fusing or approximating
    bool ever_exact;
    bool parted; // lanes that are not active here may be needed later
    Scalar *active, *members;
    Lanes lanes;
    uint32_t accesses;      // loads and stores so far
    uint32_t polls;         // loads so far that may see another thread's writes
    Text tables, variables; // declarations outside the kernel, and at its top
    uint64_t private_size;
    uint64_t stack_size;     // of workgroup memory that is on a CPU's stack
    uint64_t dynamic_shared; // of that which is in CUDA's dynamic shared memory
    Scalar *stride;          // of the innermost loop, if that strides and this is known
    Cost cost;
} Emitter;

_Noreturn void c_unsupported(Emitter *out, const char *what, uint32_t number);

static inline void c_charge(Emitter *out, double alone, double in_lanes) {
    out->cost.alone += alone * out->cost.rounds;
    out->cost.in_lanes += in_lanes * out->cost.rounds * out->cost.idling;
}

static inline bool c_is_host(const Emitter *out) {
    return out->options->dialect == DIALECT_HOST;
}

// The address space as a prefix of a type.
static inline const char *c_qualifier(const Emitter *out, Space space) {
    return out->code->syntax->qualifiers[space];
}

// Whether the threads that run in step may disagree on it.
static inline bool c_differs(const Scalar *scalar) {
    return scalar->varying || code_is_per_row(scalar);
}

static inline bool c_is_consecutive(const Scalar *scalar) {
    return scalar->base && scalar->step->constant && scalar->step->bits == 1;
}

// emit.c
typedef struct Grid {
    uint32_t lanes, columns, rows;
} Grid;

Emitter c_emitter_new(Module *module, const Lowered *lowered, const EmitOptions *options);
// The variable in each slot, or NULL, and after those the launch block's.
Inst **c_find_parameters(const Emitter *out);
// The buffers, parted by commas.
void c_add_buffers(Emitter *out, Text *text);
// Its tables, its `opening` up to the first brace, and its body. Labels and variables are numbered
// on from `serial`.
Text c_function(Emitter *out, Grid grid, uint32_t serial, Text opening(Emitter *out));
bool c_may_spin(const Emitter *out);

// affine.c
Scalar *c_affine(Emitter *out, Scalar *base, Scalar *step);
// NULL unless the result is affine, or more is known of it than of any other.
Scalar *c_affine_operation(Emitter *out, SpvOp op, Scalar *a, Scalar *b);
// A u32 plus, times, over or modulo a constant.
Scalar *c_integer(Emitter *out, SpvOp op, Scalar *a, uint32_t b);

// condition.c
void c_note_test(Emitter *out, SpvOp op, Scalar *result, Scalar *const *operands, uint32_t count);
// What a logical operation comes to when a constant decides it; else NULL.
Scalar *c_fold_test(Emitter *out, SpvOp op, Scalar *a, Scalar *b);
bool c_is_known_to_vary(Emitter *out, const Scalar *condition);
// A scalar that holds only if every lane, active or not, has that outcome. NULL if none is known.
Scalar *c_in_every_lane(Emitter *out, Scalar *condition, bool outcome);
Lanes c_lanes_where(Emitter *out, const Scalar *condition, bool outcome);
void c_set_lanes(Emitter *out, Lanes lanes);
bool c_all_active(const Emitter *out);
// A constant expression for whether every lane of a vector is active.
const char *c_whole_vector(Emitter *out);

// speculate.c
bool c_can_repeat_stores(const Emitter *out, Inst *function);
void c_note_effect(Emitter *out, const Inst *inst);
// The jumps in a list of statements that lead to `target`. If that is NULL, those that leave
// `construct` other than by returning.
uint32_t c_count_jumps(const Node *node, const Node *construct, const Join *target);
// The one arm that needs to be written, after any test that this has made of that; else negative.
int c_speculate(Emitter *out, const Node *branch, Scalar *condition);
// Makes the value of a bounds check true, having tested that it is.
void c_assume_check(Emitter *out, const Inst *inst, Value *value);
// Of an extended instruction that clamps a thread's place: that place, having tested that it stays
// as it is. Otherwise NULL.
Scalar *c_assume_unclamped(Emitter *out, uint32_t op, Scalar *const *operands);
// Likewise the quotient or remainder of a thread's place, where all lanes have one quotient.
Scalar *c_assume_one_quotient(Emitter *out, SpvOp op, Scalar *value, Scalar *divisor);

// loops.c
// The pragma for a loop of that many operations, or NULL.
const char *c_unroll(Emitter *out, const Node *loop, uint32_t size, bool accesses_memory);
// So that a loop knows from its start how far it strides, and can prefetch.
void c_move_steps_out_of_loops(Module *module);
Inst *c_find_stride(Emitter *out, const Node *loop);
void c_count_carried(Emitter *out, const Node *loop);
// Leaves the kernel if its dispatch has been cancelled.
void c_poll_stop(Emitter *out, const Node *loop);

// turns.c
uint32_t c_turns_along(const Emitter *out, uint32_t axis);
uint32_t c_turn_count(const Emitter *out);
uint32_t c_frame_count(const Emitter *out);
void c_open_turns(Emitter *out);
void c_close_turns(Emitter *out);
void c_wait_for_turns(Emitter *out);
void c_begin_round(Emitter *out, const Node *loop);

// host_memory.c. These take a place with a varying index, and give false or NULL to decline it.
const char *c_host_load(Emitter *out, const MemoryPlace *place);
bool c_host_store(Emitter *out, const MemoryPlace *place, const char *value);
// The call that moves a run of `width` scalars, without its last argument.
const char *c_host_run(Emitter *out, const char *verb, const MemoryPlace *place, uint32_t width);

// lane_subgroup.c
Scalar *c_lanes_ballot(Emitter *out, Scalar *condition);
Scalar *c_lanes_exchange(Emitter *out, Scalar *value, Scalar *source);
// A reduction or scan by the pattern `combine`.
Scalar *c_lanes_reduce(Emitter *out, const char *combine, Scalar *value, Scalar *identity,
                       SpvGroupOperation operation, uint32_t cluster);

// lane_atomic.c
bool c_has_one_address(const MemoryPlace *place);
// A copy in memory, from which single lanes are quicker to take than from a register.
Scalar *c_spill(Emitter *out, Scalar *scalar);
// The active lanes' operands of an atomic instruction as one, by the pattern `update`.
Scalar *c_combine_lanes(Emitter *out, SpvOp op, const char *update, Scalar *value);
// What each lane would have been given, had they added one after another to `old`.
Scalar *c_share_out_sum(Emitter *out, Scalar *old, Scalar *value);

// value.c
Value c_value_new(Emitter *out, uint32_t count);
Value c_single(Emitter *out, Scalar *scalar);
Value c_value(Emitter *out, Inst *inst);
Value c_operand(Emitter *out, const Inst *inst, uint32_t index);
Scalar *c_scalar(Emitter *out, Inst *inst);
Value c_zeros(Emitter *out, Inst *type);
// Gives a value's variables the user's name.
void c_name_value(Emitter *out, Value value, const char *name, const Inst *type);
// The part at a varying index, or some part if there is none there.
Scalar *c_pick(Emitter *out, Value value, Scalar *index);
void c_instruction(Emitter *out, Inst *inst);

// layout.c
const Shape *c_shape(Emitter *out, Inst *type);
bool c_is_large(Emitter *out, Inst *type);
Kind c_stored_kind(Kind kind);
NumberType c_stored_type(Kind kind, uint32_t lanes);
MemoryPlace c_child(Emitter *out, MemoryPlace place, uint32_t index);
MemoryPlace c_element(Emitter *out, MemoryPlace place, Scalar *index);
MemoryPlace c_place(Emitter *out, Inst *pointer);
// The places of a small value's scalars, and their count.
uint32_t c_leaves(Emitter *out, MemoryPlace place, MemoryPlace leaves[MAX_SCALARS]);

// variable.c
Root *c_root_new(Emitter *out, const char *name, Space space, Inst *type);
const Root *c_root(Emitter *out, Inst *variable);
const MemoryPlace *c_temporary(Emitter *out, Inst *type);
const MemoryPlace *c_table(Emitter *out, const char *name, Inst *constant);

// memory.c
Value c_load(Emitter *out, MemoryPlace place);
void c_store(Emitter *out, MemoryPlace place, Value value);
// One access to `width` adjacent scalars.
void c_load_vector(Emitter *out, const MemoryPlace *leaves, uint32_t width, Scalar **parts);
void c_store_vector(Emitter *out, const MemoryPlace *leaves, uint32_t width, Scalar **parts);
// Whatever its indices are.
bool c_is_aligned(const MemoryPlace *place, uint32_t bytes);
// A pointer to a scalar with no varying index.
const char *c_pointer(Emitter *out, MemoryPlace place, const char *type, bool is_volatile);
// Opens a block that runs for each active lane in turn. c_lane gives that lane's own.
// A `brief` one is unrolled.
void c_open_lanes(Emitter *out, bool brief);
Scalar *c_lane(Emitter *out, Scalar *scalar);
MemoryPlace c_lane_place(Emitter *out, MemoryPlace place);

// halves.c
// Makes each phi of f16 one of integers, so that a loop need not convert it in every round.
void c_carry_halves_as_bits(Module *module);
// False if the instruction is not one that the device has for f16.
bool c_compute_halves(Emitter *out, const Inst *inst, Value *result);

// wide_access.c. Whether a load or store is made, by now, as part of a wider one. A load then has
// its value.
bool c_access_widely(Emitter *out, Inst *access);

// arithmetic.c
Scalar *c_multiply(Emitter *out, Scalar *a, Scalar *b);
Scalar *c_divide(Emitter *out, Scalar *a, Scalar *b);
// A function of the C library, or a quicker one in a kernel that is fast.
Scalar *c_call(Emitter *out, const char *name, Scalar *const *operands, uint32_t count);
// Whether the prelude has an approximation, quick_NAME, that may serve.
bool c_is_quick(Emitter *out, const char *name, Kind kind);
Value c_bitcast(Emitter *out, Value from, Kind kind);
// One component of an instruction's result.
Scalar *c_operation(Emitter *out, SpvOp op, Kind kind, Scalar *const *operands, uint32_t count);
typedef Scalar *Componentwise(Emitter *out, const Inst *inst, Scalar *const *operands,
                              uint32_t count);
// Takes the operands from `first` on. One that is a scalar stands for each component.
Value c_each_component(Emitter *out, const Inst *inst, uint32_t first, Componentwise *compute);
Value c_arithmetic(Emitter *out, const Inst *inst);

// phi.c
// Ahead of a construct: the variables that are assigned in it and read at its end.
void c_declare_phis(Emitter *out, Node *construct);
// After a masked loop, what it computed is what each lane had when it left.
void c_take_exits(Emitter *out, const Node *construct);
// After the one arm of a branch that was written, its phis are just what that arm gives them.
void c_take_arm(Emitter *out, const Node *branch, const Node *arm);
void c_assign_phis(Emitter *out, const Inst *block);
void c_assign_back_edge(Emitter *out, const Inst *block, const Inst *header);

// Each in the file of its name.
Value c_extended(Emitter *out, const Inst *inst);
Value c_atomic(Emitter *out, const Inst *inst);
void c_barrier(Emitter *out, const Inst *inst); // with the atomics
Value c_subgroup(Emitter *out, const Inst *inst);
Value c_matrix(Emitter *out, const Inst *inst);
// For EmitOptions.copy_barriers. The first is false, and writes nothing, if the store is no
// such copy.
bool c_copy_in_background(Emitter *out, const Inst *store);
void c_await_copies(Emitter *out);
Value c_builtin(Emitter *out, const Inst *pointer);
void c_flow(Emitter *out);
// Whether a mask holds in any lane of any vector.
Scalar *c_any(Emitter *out, Scalar *mask);

// builtin.c
Scalar *c_local_index(Emitter *out);
Scalar *c_subgroup_lane(Emitter *out);
// A mask of lanes, without the bits past the end of a subgroup.
Scalar *c_within_subgroup(Emitter *out, Scalar *bits);
uint32_t c_workgroup_threads(const Emitter *out);
