// OpenCL C and CUDA C++, which their own back ends compile. Shoal needs only their signatures.
#pragma once

#include "lang/source.h"
#include "spirv/reflect.h"

// One text that needs no file of the user's: macros are defined and includes are written in, with
// #line directives that keep the file names and line numbers. The -I folders of `build_options`
// join the source's include folders.
Bytes native_expand(Arena *arena, Source *source, shoal_language language,
                    const char *build_options);

// Reads what Backend.inspect wrote, and picks an entry point as find_entry does. `symbol` receives
// the name that the driver knows it by. Fills all of `info` but `language`, `name` and `features`.
// The layout of a parameter passed by value has the size that sizeof gives.
Signature *native_signature(Arena *arena, Bytes description, const char *entry, bool first,
                            const char **symbol);

// The rest is for the back ends.

typedef struct NativeKernel {
    const char *name, *symbol;
    uint32_t local_size[3];
    uint64_t workgroup_memory;
    LIST(Param) params;
} NativeKernel;
typedef LIST(NativeKernel) NativeKernels;

// A type whose layout is deeper than this, or has more parts, is described by its size alone.
enum { NATIVE_MAX_DEPTH = 16, NATIVE_MAX_PARTS = 4096 };

// `size` is what sizeof gives for the element or the value.
Param native_pointer(Arena *arena, const char *name, const shoal_layout *element, uint64_t size,
                     bool constant);
Param native_value(Arena *arena, const char *name, const shoal_layout *layout, uint64_t size);
// What Backend.inspect returns.
Bytes native_describe(Arena *arena, const NativeKernels *kernels);

// The words of a string of options. Double quotes keep spaces in a word.
typedef LIST(const char *) Words;
void native_split_options(Arena *arena, const char *options, Words *words);

// Fails with SHOAL_ERROR_COMPILE and the errors in a compiler's log, each with its line of
// `expanded` and a caret.
_Noreturn void native_fail(Arena *arena, const char *name, const char *expanded, const char *log);
