// The library's own kernels: WGSL files from kernels/, put together with the constants and the
// user's expressions that one call needs. Each combination is compiled once.
//
// A file uses the names that it is given as constants and aliases. A line that starts with
// `@if(FLAG)` or `@if(!FLAG)` is kept only where that holds. A kernel's own bindings are in
// group 1.
#pragma once

#include "base/text.h"
#include "core/kernel/kernel.h"

typedef enum DefineKind { DEFINES_NUMBER, DEFINES_FLAG, DEFINES_TYPE } DefineKind;

typedef struct Define {
    const char *name;
    uint32_t kind, value;
} Define;

#define DEFINE_NUMBER(name, number) \
    { #name, DEFINES_NUMBER, (uint32_t)(number) }
#define DEFINE_FLAG(name, flag) \
    { #name, DEFINES_FLAG, (flag) ? 1 : 0 }
#define DEFINE_TYPE(name, type) \
    { #name, DEFINES_TYPE, (type) }

typedef struct BuiltIn {
    // These three are told apart by their addresses, so their strings must be constants.
    const char *name;
    const char *files[4];
    Define defines[16];
    // If given, the kernel has `fn element(i: u32) -> Element`, with its arrays in group 0.
    // With an expression it also has `first_array(i)`, the element of its first array.
    const struct Elements *elements;
    // If given, WGSL in a and b, which becomes `fn operate(a: Number, b: Number) -> Number`.
    const char *operate;
    // Each workgroup is one thread with a long loop, which would only lose by running in vectors.
    bool is_serial;
} BuiltIn;

// A new reference. Unless a user's expression has indices of its own, the kernel is trusted: its
// indices are not checked, and its workgroup memory does not start as zeros.
shoal_kernel *built_in_kernel(Arena *arena, shoal_context *context, const BuiltIn *built_in);

// A kernel's text, with the places of the user's expressions in it.
typedef struct KernelText {
    Text text;
    struct Composed *composed;
} KernelText;

KernelText kernel_text_new(shoal_kernel *kernel);
// Adds the user's expression, in brackets, so that errors in it are reported under `name`.
void add_users_text(KernelText *out, const char *name, const char *expression);
// As kernel_compile.
void kernel_text_compile(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                         const KernelText *source);
