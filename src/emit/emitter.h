// What the parts of the emitter share.
#pragma once

#include "emit/code.h"
#include "emit/structure.h"
#include "spirv/analysis/range.h"

// A value with more scalars than this is large: it is held in memory.
enum { MAX_SCALARS = 32 };

// How the threads that run together are kept in step.
typedef enum Stepping {
    STEP_ALONE, // each is plain C
    STEP_LANES, // they are the lanes of vectors
    STEP_WARP,  // they vote on each branch, so that subgroup operations know who takes part
    STEP_GROUP  // a whole workgroup takes every way, so that each thread meets each barrier
} Stepping;

typedef enum Space { SPACE_GLOBAL, SPACE_LOCAL, SPACE_PRIVATE, SPACE_CONSTANT } Space;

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
} Cost;

typedef struct Emitter {
    Code *code;
    Module *module;
    const Lowered *lowered;
    const EmitOptions *options;
    Structure structure;
    Ranges *ranges; // NULL unless loops are to be unrolled
    Stepping stepping;
    uint32_t local_size[3];
    bool flat; // work-items follow the local index, and not x, y and z

    bool in_turn; // one work-item runs the whole workgroup, in a loop

    // By id.
    Value *values;
    const Root **roots;
    Shape **shapes;
    uint32_t *varying; // of a phi: a bit for each scalar that is

    bool stale; // something that was taken to be uniform is not, so emit again
    bool exact; // of the instruction in hand: no fusing or approximating
    bool ever_exact;
    bool parted; // lanes that are not active here may be needed later
    Scalar *active, *members;
    Text tables, variables; // declarations outside the kernel, and at its top
    uint64_t private_size;
    Cost cost;
} Emitter;

_Noreturn void c_unsupported(Emitter *out, const char *what, uint32_t number);

static inline void c_charge(Emitter *out, double alone, double in_lanes) {
    out->cost.alone += alone * out->cost.rounds;
    out->cost.in_lanes += in_lanes * out->cost.rounds * out->cost.idling;
}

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
// The address space as a prefix of a type.
const char *c_qualifier(Emitter *out, Space space);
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
// A pointer to a scalar with no varying index.
const char *c_pointer(Emitter *out, MemoryPlace place, const char *type, bool is_volatile);
// Opens a block that runs for each active lane in turn. c_lane gives that lane's own.
void c_open_lanes(Emitter *out);
Scalar *c_lane(Emitter *out, Scalar *scalar);
MemoryPlace c_lane_place(Emitter *out, MemoryPlace place);

// arithmetic.c
Scalar *c_add(Emitter *out, Scalar *a, Scalar *b);
Scalar *c_subtract(Emitter *out, Scalar *a, Scalar *b);
Scalar *c_multiply(Emitter *out, Scalar *a, Scalar *b);
Scalar *c_divide(Emitter *out, Scalar *a, Scalar *b);
// A function of the C library, or a quicker one where the kernel's language allows.
Scalar *c_call(Emitter *out, const char *name, Scalar *const *operands, uint32_t count);
// Whether the prelude has an approximation, quick_NAME, that may serve.
bool c_is_quick(Emitter *out, const char *name, Kind kind);
Scalar *c_inverse_root(Emitter *out, Scalar *x);
Value c_bitcast(Emitter *out, Value from, Kind kind);
// One component of an instruction's result.
Scalar *c_operation(Emitter *out, SpvOp op, Kind kind, Scalar *const *operands, uint32_t count);
typedef Scalar *Componentwise(Emitter *out, const Inst *inst, Scalar *const *operands,
                              uint32_t count);
// Takes the operands from `first` on. One that is a scalar stands for each component.
Value c_each_component(Emitter *out, const Inst *inst, uint32_t first, Componentwise *compute);
Value c_arithmetic(Emitter *out, const Inst *inst);

// algebra.c
Value c_matrix_operation(Emitter *out, const Inst *inst);
Value c_geometry(Emitter *out, const Inst *inst);

// phi.c
// Ahead of a construct: the variables that are assigned in it and read at its end.
void c_declare_phis(Emitter *out, Node *construct);
// After a masked loop, what it computed is what each lane had when it left.
void c_take_exits(Emitter *out, const Node *construct);
void c_assign_phis(Emitter *out, const Inst *block);
void c_assign_back_edge(Emitter *out, const Inst *block, const Inst *header);

// Each in the file of its name.
Value c_extended(Emitter *out, const Inst *inst);
Value c_atomic(Emitter *out, const Inst *inst);
void c_barrier(Emitter *out, const Inst *inst); // with the atomics
Value c_subgroup(Emitter *out, const Inst *inst);
Value c_builtin(Emitter *out, const Inst *pointer);
void c_flow(Emitter *out);

// builtin.c
Scalar *c_local_index(Emitter *out);
uint32_t c_workgroup_threads(const Emitter *out);
