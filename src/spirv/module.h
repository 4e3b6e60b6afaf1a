// The one intermediate form: a SPIR-V module as editable SSA. It lives in an arena.
//
// Everything is an Inst, with SPIR-V's own opcode and operands (less result type and result id).
// Instructions form a tree: a function holds its parameters and then its blocks (OpLabel), and a
// block holds its instructions. Names, decorations and source lines hang on what they describe.
#pragma once

#include "base/debug.h"
#include "base/map.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/spirv.h>

typedef struct Inst Inst;

// A reference to another instruction, or one literal word (then `def` is NULL).
typedef struct Operand {
    Inst *def;
    uint32_t literal;
    Inst *user;
    struct Operand *next_use, **previous_use;
} Operand;

#define NO_MEMBER UINT32_MAX

typedef struct Decoration {
    struct Decoration *next;
    SpvDecoration kind;
    uint32_t member; // of a struct type, or NO_MEMBER
    uint32_t value;
    const char *text; // for the decorations that take a string
} Decoration;

typedef struct SourceLine {
    const char *file; // NULL when unknown
    uint32_t line, column;
} SourceLine;

struct Inst {
    SpvOp op;
    uint32_t id; // unique and below Module.bound: an index for side tables
    Inst *type;  // not counted among the type's uses
    Operand *operands;
    uint32_t count, capacity;
    Operand *uses;
    Inst *parent, *previous, *next;
    Inst *first, *last; // children
    const char *name;
    const char **member_names; // of a struct type; NULL, or one for each member
    Decoration *decorations;
    SourceLine line;
    Inst *scratch; // for a pass's own use; NULL between passes
};

typedef struct EntryPoint {
    SpvExecutionModel model;
    const char *name;
    Inst *function;
    Inst *local_size[3]; // 32-bit integer constants or specialization constants
    LIST(Inst *) modes;  // other OpExecutionMode instructions, outside the tree
} EntryPoint;

typedef struct Module {
    Arena *arena;
    uint32_t bound;
    Inst *globals;   // parent of types, constants and variables, each after what it refers to
    Inst *functions; // parent of the functions
    LIST(EntryPoint *) entries;
    LIST(SpvCapability) capabilities;
    LIST(const char *) extensions;
    SpvMemoryModel memory_model;
    Inst *glsl_std; // the first operand of every OpExtInst
    Map interned;
    const char *debug; // the settings that it is lowered under (see base/debug.h), or NULL
} Module;

// Whether the settings switch off the pass, or the optimisation within one, that has this name.
static inline bool is_skipped(const Module *module, const char *name) {
    return module->debug && debug_has(module->debug, "skip", name);
}

// Shoal's own opcodes, which are too large for a SPIR-V word. Only lowering deals in these two.
#define OP_THREAD_ID ((SpvOp)0x10000)    // literals: those of a ThreadId (see analysis/values.h)
#define OP_LAUNCH_FIELD ((SpvOp)0x10001) // literal: an index into Lowering.fields
// Debugging information may use it. It is newer than some systems' headers.
#define OP_EXT_INST_WITH_FORWARD_REFS ((SpvOp)4433)
// These three are extended instructions in a module's words; see prints.h.
#define OP_PRINT ((SpvOp)0x10002)  // the values; its `name` is a format as printf takes, or NULL
#define OP_ASSERT ((SpvOp)0x10003) // a condition
#define OP_SUBGROUP_SIZE ((SpvOp)0x10004) // the constant size that an entry point asks for

// Each of these loops may remove the element in hand.
#define EACH_CHILD(child, parent) \
    for (Inst *child = (parent)->first, *child##_next; /* NOLINT(bugprone-macro-parentheses) */ \
         (child) && (child##_next = (child)->next, true); (child) = child##_next)
#define EACH_USE(use, inst) \
    for (Operand *use = (inst)->uses, *use##_next; /* NOLINT(bugprone-macro-parentheses) */ \
         (use) && (use##_next = (use)->next_use, true); (use) = use##_next)
// Every instruction of every block. `break` leaves only the block.
#define EACH_IN_FUNCTION(inst, function) \
    EACH_CHILD (inst##_block, function) \
        EACH_CHILD (inst, inst##_block)

static inline Inst *operand(const Inst *inst, uint32_t index) {
    return inst->operands[index].def;
}

static inline uint32_t literal(const Inst *inst, uint32_t index) {
    return inst->operands[index].literal;
}

Module *module_new(Arena *arena);
// An aligned copy of a module's words, in this machine's byte order.
uint32_t *spirv_host_words(Arena *arena, Bytes bytes);
// Takes any byte order and SPIR-V version. Damaged words fail cleanly, but it is no validator.
// The result is in the forms of SPIR-V 1.3, with no BufferBlock, decoration group or OpUndef.
Module *module_read(Arena *arena, Bytes bytes);
// Writes SPIR-V 1.3 for Vulkan 1.1. It lists each entry point's interface, and adds the
// capabilities and extensions that the module's types and instructions imply.
Bytes module_write(Module *module);
void module_add_capability(Module *module, SpvCapability capability);
void module_add_extension(Module *module, const char *name);
EntryPoint *module_add_entry(Module *module, SpvExecutionModel model, const char *name,
                             Inst *function);

// Editing. A new instruction has no operands and no parent.
Inst *inst_new(Module *module, SpvOp op, Inst *type);
void inst_add_operand(Module *module, Inst *inst, Inst *def);
void inst_add_literal(Module *module, Inst *inst, uint32_t word);
void inst_set_operand(Inst *inst, uint32_t index, Inst *def);
void inst_erase_operands(Inst *inst, uint32_t index, uint32_t count);
// With the same operands, name, decorations and line, but no parent or children.
Inst *inst_clone(Module *module, const Inst *inst);
// Puts `inst` in `parent` ahead of `before`, or last if that is NULL, from wherever it was.
void inst_move(Inst *inst, Inst *parent, Inst *before);
// Takes it and its children out of the tree, and out of their operands' uses.
void inst_remove(Inst *inst);
void inst_replace_uses(Inst *inst, Inst *replacement);
// Both of those.
void inst_replace(Inst *inst, Inst *replacement);
// Retypes a pointer and those derived from it.
void pointer_set_storage(Module *module, Inst *pointer, SpvStorageClass storage);

static inline SpvStorageClass pointer_storage(const Inst *pointer) {
    return (SpvStorageClass)literal(pointer->type, 0);
}

static inline bool is_access_chain(const Inst *inst) {
    return inst->op == SpvOpAccessChain || inst->op == SpvOpInBoundsAccessChain;
}

void decorate(Module *module, Inst *inst, SpvDecoration kind, uint32_t value);
void decorate_member(Module *module, Inst *type, uint32_t member, SpvDecoration kind,
                     uint32_t value);
void decorate_text(Module *module, Inst *inst, SpvDecoration kind, const char *text);
// Keeps their order.
void copy_decorations(Module *module, Inst *to, const Inst *from);
// NULL when it is absent.
Decoration *find_decoration(const Inst *inst, uint32_t member, SpvDecoration kind);
void remove_decoration(Inst *inst, uint32_t member, SpvDecoration kind);

// Types. All but structs are interned, so equal types are the same pointer.
Inst *type_void(Module *module);
Inst *type_bool(Module *module);
Inst *type_int(Module *module, uint32_t bits, bool is_signed);
Inst *type_u32(Module *module);
Inst *type_float(Module *module, uint32_t bits);
// A count of 1 gives the scalar.
Inst *type_vector(Module *module, Inst *scalar, uint32_t count);
Inst *type_matrix(Module *module, Inst *column, uint32_t count);
// A NULL length makes a runtime array; a stride of 0 leaves the layout open.
Inst *type_array(Module *module, Inst *element, Inst *length, uint32_t stride);
Inst *type_struct(Module *module, Inst *const *members, uint32_t count);
Inst *type_pointer(Module *module, SpvStorageClass storage, Inst *pointee);
Inst *type_function(Module *module, Inst *result, Inst *const *parameters, uint32_t count);
Inst *type_image(Module *module, Inst *scalar, SpvDim dim, bool depth, bool arrayed,
                 bool multisampled, bool storage, SpvImageFormat format);
Inst *type_sampler(Module *module);
Inst *type_sampled_image(Module *module, Inst *image);

// What a pointer points to, a composite's member `index`, or its element, column or component.
Inst *type_child(const Inst *type, uint32_t index);
// The scalar of a scalar, vector or matrix.
Inst *type_scalar(Inst *type);
// 1 for a scalar.
uint32_t type_components(const Inst *type);
// The members, elements, columns or components; 0 for other types, or a length not yet known.
uint32_t type_child_count(const Inst *type);
// Of a scalar, or the scalar of a vector or matrix; 1 for a bool.
uint32_t type_bits(Inst *type);
// Of an integer, or of the integers in a vector; 0 for any other type, and for NULL.
uint32_t type_integer_bits(Inst *type);
// Whether any type within it that is neither a struct nor an array passes the test.
bool type_contains(Inst *type, bool (*test)(Inst *type));

// Constants, interned.
// `bits` is the value's own representation: an f16 in the low 16 bits, a bool as 0 or 1. A vector
// type repeats it in each component.
Inst *constant_bits(Module *module, Inst *type, uint64_t bits);
Inst *constant_u32(Module *module, uint32_t value);
Inst *constant_float(Module *module, Inst *type, double value);
Inst *constant_composite(Module *module, Inst *type, Inst *const *parts, uint32_t count);
// For a scalar or vector, the same as constant_bits gives.
Inst *constant_null(Module *module, Inst *type);
// False unless it is a scalar constant that specialization cannot change.
bool constant_value(const Inst *inst, uint64_t *bits);
// The plain constant that a specialization constant, or an expression of them, is by default.
Inst *constant_default(Module *module, Inst *constant);
// A float of that width, as constant_bits takes it.
uint64_t real_bits(double value, uint32_t width);

// `initial` may be NULL.
Inst *global_variable(Module *module, SpvStorageClass storage, Inst *pointee, Inst *initial);
// The Input variable of a built-in, made on first use.
Inst *builtin_variable(Module *module, SpvBuiltIn builtin, Inst *pointee);
