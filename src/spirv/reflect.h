// What a kernel takes and needs, read from its module.
#pragma once

#include "spirv/module.h"

enum { MAX_PARAMS = 128, VERTEX_LOCAL_SIZE = 256 };

// The name of the push constant struct that holds GLSL's loose uniforms, each a parameter.
#define LOOSE_UNIFORMS "shoal_uniforms"
// Facts that SPIR-V cannot state travel as UserSemantic decorations with these texts.
// On a specialization constant whose value in the module is only a placeholder.
#define SEMANTIC_NO_DEFAULT "shoal.no_default"
// On an unused private variable that stands for the next member of LOOSE_UNIFORMS, and has the
// uniform's name, place in the order, declared type and default.
#define SEMANTIC_UNIFORM "shoal.uniform"
// On a block's variable, followed by its size in bytes, where WGSL's @size or @align pads its end.
#define SEMANTIC_SIZE "shoal.size="

typedef struct Param {
    shoal_param info;
    const char *member_name; // where `info.layout` is that of a block's single member
    const char *symbol;      // of a __constant__ variable in CUDA C++; otherwise NULL
    // The default of an optional value, in `info.layout`; NULL for a constant.
    const void *default_value;
    uint64_t declared_size;  // see SEMANTIC_SIZE; or 0
    const char *unsupported; // of a texture that no launch can use: what it is, and the cure
    // In the module that was reflected: the variable or specialization constant, and for a loose
    // uniform or gl_Position its member of that variable (else NO_MEMBER).
    Inst *inst;
    uint32_t member;
    bool sized_by_constant; // the length of the array that ends its block is a specialization
                            // constant
    bool any_view_written;  // it is one of several blocks at a binding, and the kernel writes one
} Param;

typedef struct Signature {
    shoal_kernel_info info; // its `params` point into `params`
    Param *params;
    bool has_views; // some blocks share a binding
} Signature;

// The compute or vertex entry point of that name. Given NULL: the sole one, or with `first` the
// first of several. A refusal lists the candidates.
EntryPoint *find_entry(Module *module, const char *name, bool first);
// The same choice among names.
uint32_t choose_entry(Arena *arena, const char *const *names, uint32_t count, const char *name,
                      bool first);

// The array that ends a block, if a specialization constant gives its length; else NULL.
Inst *constant_sized_end(const Inst *block);

// Links the blocks that share a binding, in a language where those are views of one buffer.
void link_views(Signature *signature);

// Whether a variable is a built-in, or a block of them.
bool is_builtin(const Inst *variable);

// Leaves the module as it is. The signature is allocated in `arena` and, but for Param.inst, does
// not point into the module. Fills all of `info` but `language` and `name`.
//
// Parameters come by group and binding, unused ones included, and then the rest as declared. A
// bool is SHOAL_TYPE_BOOL in a layout of 4 bytes.
Signature *reflect(Arena *arena, Module *module, const EntryPoint *entry);
