// What the parts of the emitter share.
#pragma once

#include "lang/wgsl/builtin.h"
#include "spirv/builder.h"

// What a view of a buffer needs at run time: where it starts and how long it is, in bytes, and
// whether it lies within what it was taken from.
enum { VIEW_OFFSET, VIEW_SIZE, VIEW_VALID, VIEW_PARTS };

// Memory, as a variable and a path into it. It becomes an access chain only where it is used.
typedef struct WgslPlace {
    Inst *base;
    Inst **indices;
    uint32_t count;
    Type *viewed; // unless NULL, the path leads to a buffer, and this is the type of a view of it
    Inst *view[VIEW_PARTS];
} WgslPlace;

// SPIR-V can pass a pointer only to a whole variable of the caller's. A function is therefore
// emitted once for each combination of variables and paths that it is called with.
typedef struct Instance {
    Decl *decl;
    Builder builder;
    Inst *function;
    WgslPlace *places; // for each parameter that is a pointer, texture or sampler
} Instance;

// Where `break` and `continue` go.
typedef struct Exits {
    Inst *merge, *continuing;
} Exits;

typedef struct Emitter {
    Compiler *c;
    const WgslPipeline *pipeline;
    Module *module;
    Builder builder;
    Position at;
    Map instances;
    Map imports;   // functions of the math library, by name
    Map exchanges; // the arrays of workgroupAdd and its like, by entry point and type
    LIST(Instance *) pending;
    Exits exits;
    WgslPlace target; // of the assignment in hand
} Emitter;

static inline const EntryPoint *entry_in_hand(const Emitter *e) {
    return e->module->entries.items[e->module->entries.count - 1];
}

// Gives that source position to the instructions that follow.
void wgsl_emit_at(Emitter *e, Position at);
// Fails once the module is too large.
void wgsl_check_size(Emitter *e);

// NULL is void.
Inst *wgsl_emit_type(Emitter *e, Type *type, Layout layout);
// The type of a buffer variable: a struct that is a Block.
Inst *wgsl_emit_block_type(Emitter *e, const Decl *variable);
Inst *wgsl_emit_constant(Emitter *e, Constant *value);
// The value of a constant expression or, in a pipeline, of an override expression; else NULL.
Constant *wgsl_known(Emitter *e, const Expr *expr);
// NULL where the overrides' present values give it none.
Constant *wgsl_try_evaluate(Emitter *e, const Expr *expr);
// The size of an array or a workgroup, as a constant or a specialization constant.
Inst *wgsl_emit_size(Emitter *e, const Expr *size);

// Of a reference, a pointer, a texture, a sampler, or a value that is to be indexed.
WgslPlace wgsl_emit_place(Emitter *e, const Expr *expr);
Inst *wgsl_emit_pointer(Emitter *e, WgslPlace place);
Inst *wgsl_emit_load(Emitter *e, WgslPlace place, Type *type);
// Or a component of a vector.
WgslPlace wgsl_emit_member(Emitter *e, WgslPlace base, uint32_t member);
void wgsl_emit_store(Emitter *e, WgslPlace place, Inst *value);
// A new variable of the function.
WgslPlace wgsl_emit_local(Emitter *e, Inst *value);
// Gives a let or a parameter its value.
void wgsl_bind(Emitter *e, Decl *decl, Inst *value);
void wgsl_bind_place(Emitter *e, Decl *decl, WgslPlace place);

Inst *wgsl_emit_array_length(Emitter *e, WgslPlace place);

// All of a buffer variable; the result of bufferView or bufferArrayView; and parts of those.
WgslPlace wgsl_view_buffer(Emitter *e, const Decl *variable);
WgslPlace wgsl_view(Emitter *e, const Expr *call);
WgslPlace wgsl_view_part(Emitter *e, WgslPlace place, uint32_t index);
WgslPlace wgsl_view_element(Emitter *e, WgslPlace place, Inst *index, ScalarKind kind);
Inst *wgsl_view_length(Emitter *e, WgslPlace place);
Inst *wgsl_view_load(Emitter *e, WgslPlace place);
void wgsl_view_store(Emitter *e, WgslPlace place, Inst *value);

Inst *wgsl_emit_value(Emitter *e, const Expr *expr);
// Repeats a scalar to fill `rows` components.
Inst *wgsl_emit_splat(Emitter *e, Inst *value, uint32_t rows);
Inst *wgsl_emit_conversion(Emitter *e, Inst *value, ScalarKind from, ScalarKind to);
// One instruction, given as in Builtin.codes.
Inst *wgsl_emit_code(Builder *builder, uint32_t code, Inst *type, Inst *const *in, uint32_t count);
Inst *wgsl_emit_builtin(Emitter *e, const Expr *expr);
Inst *wgsl_emit_runtime_builtin(Emitter *e, const Expr *call);
Inst *wgsl_emit_workgroup_call(Emitter *e, const Expr *call);
Inst *wgsl_emit_random_call(Emitter *e, const Expr *call);
Inst *wgsl_emit_texture(Emitter *e, const Expr *expr);
Inst *wgsl_emit_matrix_type(Emitter *e, const Type *type);
Inst *wgsl_emit_matrix_constructor(Emitter *e, const Expr *call);
Inst *wgsl_emit_matrix_call(Emitter *e, const Expr *call);

Inst *wgsl_emit_call(Emitter *e, const Expr *call);
// Its parameters are already bound.
void wgsl_emit_body(Emitter *e, const Decl *decl);
// Emits the functions that have been called so far, and those that they call.
void wgsl_emit_pending(Emitter *e);
