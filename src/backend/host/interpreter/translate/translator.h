// From a lowered module to the interpreter's instructions.
//
// Each value is taken apart into its scalars, and each scalar gets a register of its own.
// Afterwards allocate.c lets registers that are never needed at once share memory, so that they
// stay in cache.
#pragma once

#include "backend/host/interpreter/races.h"
#include "spirv/analysis/dependence.h"
#include "spirv/opcodes.h"
#include "spirv/type_layout.h"

// A larger value is kept in private memory, and copied by a loop.
enum { MAX_VALUE_SCALARS = 64 };

typedef uint32_t Register; // an index into Translator.registers; 0 is none
typedef int32_t Label;     // an index into Translator.labels

typedef struct RegisterInfo {
    bool wide, varying;
    bool constant;
    bool pinned;   // it keeps its memory from the start of the code to its end
    bool is_phi;   // moves write it, perhaps several
    uint64_t bits; // of a constant
} RegisterInfo;

// Where something lies in memory: offset + index * scale bytes into the base.
typedef struct Place {
    const shoal_layout *layout;
    Inst *type;
    uint16_t base;
    bool zeros; // it is a constant of zeros, which needs no memory
    uint64_t offset, scale;
    Register index;
} Place;

typedef struct Value {
    Register *parts;
    uint32_t count;
    const Place *place; // instead, of a large value or a variable
} Value;

// The instructions from `first` to `last`, which may run again.
typedef struct LoopSpan {
    uint32_t first, last;
} LoopSpan;

// What is gathered for the race detector.
typedef struct Watching {
    const Program *program;
    LIST(Site) sites;
    uint32_t site;   // of the access in hand, or 0 if that needs no watching
    uint32_t fences; // the memory semantics of all the kernel's
    bool publishes;  // as in WatchPlan
} Watching;

typedef struct Translator {
    Arena *arena;
    Module *module;
    const Lowered *lowered;
    Bytecode *code;
    Cfg cfg;
    Dependence dependence;
    bool cooperates;       // so a batch must hold one whole workgroup
    uint8_t varying_flags; // the DEPENDS_ flags that make lanes differ
    bool *spins;           // by a loop header's index: it may wait for another thread
    // Some loop may, so lanes can run ahead of others; see control.c. No value is then uniform
    // unless all lanes compute it together, before they can part.
    bool runs_ahead;
    bool lanes_may_have_parted;

    LIST(Op) ops;
    LIST(RegisterInfo) registers;
    LIST(uint32_t) labels; // the position of each
    LIST(LoopSpan) loops;  // inner ones first
    Map constants;
    Register inputs[INPUT_COUNT];
    Value *values;           // by Inst.id
    uint32_t *scalar_counts; // by a type's id
    Layouts decorated, tight;
    uint64_t private_size, workgroup_size;
    LIST(uint8_t) tables;
    Watching *watching; // or NULL
} Translator;

// instructions.c
static inline const RegisterInfo *info_of(const Translator *t, Register reg) {
    return &t->registers.items[reg];
}

static inline bool has_targets(const Op *op) {
    return op->code >= OP_JUMP && op->code <= OP_REPEAT_SPINNING;
}

Register new_register(Translator *t, bool wide, bool varying);
Register constant(Translator *t, bool wide, uint64_t bits);
Register input(Translator *t, int which);
// The instruction stays in place only until the next is added.
Op *add_op(Translator *t, Opcode code, Register result, Register a, Register b, Register c);
// An instruction that works lane by lane, with a new register for its result.
Register compute_3(Translator *t, Opcode code, Register a, Register b, Register c);

static inline Register compute(Translator *t, Opcode code, Register a, Register b) {
    return compute_3(t, code, a, b, 0);
}

// With a constant of the same width as `a`.
Register compute_with(Translator *t, Opcode code, Register a, uint64_t b);
Register choose(Translator *t, Register condition, Register if_true, Register if_false);
Register logical_not(Translator *t, Register condition);
// An unsigned integer, extended or truncated.
Register resize(Translator *t, Register value, bool wide);
// Gives the active lanes of a register that has several writers their value.
void move_to_phi(Translator *t, Register phi, Register value);
Label new_label(Translator *t);
void place_label(Translator *t, Label label);
void add_jump(Translator *t, Opcode code, Label target);
void add_branch(Translator *t, Register condition, Label if_true, Label if_false);
_Noreturn void fail_unsupported(Translator *t, const char *what, uint32_t number);

// values.c
// No more than MAX_VALUE_SCALARS + 1.
uint32_t scalar_count(Translator *t, const Inst *type);
// The type of a composite's scalar at that position.
Inst *scalar_type_at(Translator *t, Inst *type, uint32_t position);
Value new_value(Translator *t, uint32_t count);
Value single(Translator *t, Register reg);
Value value_of(Translator *t, Inst *inst);
Register scalar_of(Translator *t, Inst *inst);
// Instructions that only arrange their operands' scalars. False for any other.
bool translate_composite(Translator *t, Inst *inst, Value *result);
// The part of `parts` that an index chooses.
Register pick(Translator *t, Value parts, Register index);

static inline bool is_large(Translator *t, const Inst *type) {
    return scalar_count(t, type) > MAX_VALUE_SCALARS;
}

static inline bool is_wide(Inst *type) {
    return type_bits(type) == 64;
}

// numbers.c
Value translate_arithmetic(Translator *t, Inst *inst);
// One scalar of an operation with two operands of that type.
Register binary_operation(Translator *t, SpvOp op, Inst *type, Register a, Register b);
Register extended_operation(Translator *t, enum GLSLstd450 op, Inst *type, Register a, Register b,
                            Register c);
// The register's form of a scalar's bits, and back.
Register from_bits(Translator *t, Inst *type, Register bits);
Register to_bits(Translator *t, Inst *type, Register value);
Register scalar_constant(Translator *t, Inst *type, uint64_t bits);
Register sign_extend(Translator *t, Inst *type, Register value);

// packing.c
Value translate_bitcast(Translator *t, Inst *from, Inst *type);
Value translate_packing(Translator *t, Inst *inst);

// memory.c
Place new_private(Translator *t, Inst *type);
Place constant_table(Translator *t, Inst *constant);
Place child_place(Place place, uint32_t index);
Value value_at(Translator *t, Place place);
Value load_value(Translator *t, Place place);
void store_value(Translator *t, Place place, Value value);
void translate_variable(Translator *t, Inst *variable);
Value translate_access(Translator *t, Inst *inst);

// subgroups.c
Value translate_builtin(Translator *t, Inst *pointer);
Value translate_subgroup(Translator *t, Inst *inst);
void translate_barrier(Translator *t, Inst *inst);

static inline bool reaches_other_workgroups(uint64_t scope) {
    return scope < SpvScopeWorkgroup || scope == SpvScopeQueueFamily;
}

// watch.c
void watch_begin(Translator *t, const Program *program);
// Sets Watching.site.
void watch_access(Translator *t, Inst *access);
void watch_barrier(Translator *t, Inst *barrier);
// The result of some arithmetic, with the NaNs that it made marked as its own.
Value watch_for_nans(Translator *t, Inst *inst, Value value);
void watch_end(Translator *t, Arena *lasting);

// flow.c
void translate_blocks(Translator *t);

// translate.c
void translate_instruction(Translator *t, Inst *inst);

// tidy.c. Removes needless instructions, and makes targets distances.
void tidy_ops(Translator *t);

// allocate.c. Lays out the scratch memory, and finishes `code`.
void allocate_registers(Translator *t, Arena *lasting);
