// What an instruction is, in a function whose pointers are in the form that lower.h describes.
#pragma once

#include "spirv/module.h"

// Until a kernel is widened, its ids are OP_THREAD_ID instructions, as the user counts them.
typedef enum IdKind { ID_NONE, ID_GLOBAL, ID_LOCAL, ID_GROUP, ID_KINDS } IdKind;

typedef struct ThreadId {
    IdKind kind;
    uint32_t axis;
    uint32_t local_size; // along that axis
} ThreadId;

// It is in no block yet.
Inst *id_new(Module *module, ThreadId id);
// Of kind ID_NONE unless `value` is an OP_THREAD_ID.
ThreadId id_of(const Inst *value);
// The constant W, if `value` is the remainder of a thread's id in x by a W that divides the
// workgroup; else 0. A flat workgroup that stands for a tile finds its column so.
uint32_t column_count(const Inst *value);

// The same bits, before any change of signedness.
Inst *without_casts(Inst *value);
bool is_int32(const Inst *type);

// A 32-bit integer as base + constant. The base is without_casts.
typedef struct Offset {
    Inst *base;
    int32_t constant;
} Offset;

Offset split_offset(Inst *value);

// Whether it is a load, store or atomic, whose first operand is then its pointer.
bool is_access(const Inst *inst);
bool access_writes(const Inst *access);
Inst *access_variable(const Inst *access);
// The indices of its pointer.
uint32_t access_depth(const Inst *access);
Inst *access_index(const Inst *access, uint32_t position);
// The type that the index at `position` selects from.
Inst *access_container(const Inst *access, uint32_t position);
// The position of the index into a runtime array, or access_depth where there is none.
uint32_t runtime_index_position(const Inst *access);
bool is_access_to(const Inst *inst, SpvStorageClass storage);
// The instruction that a use of a variable comes to, through its chain if it has one.
Inst *access_of(const Operand *use);
// Any atomic counts.
bool is_written(const Inst *variable);
bool is_variable_in(const Inst *inst, SpvStorageClass storage);

// A load of memory that does not change while the kernel runs.
bool is_stable_load(const Inst *inst);
// Whether it may run where it would not have, and in any order. An access chain may not.
bool is_speculable(const Inst *inst);
// A barrier, or a subgroup operation.
bool is_collective(const Inst *inst);
