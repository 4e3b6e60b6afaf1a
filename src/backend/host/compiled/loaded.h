// A compiled kernel: as the cache holds it, and ready to run.
#pragma once

#include "backend/backend.h"
#include "backend/host/code.h"
#include "emit/emit.h"

// What running a library takes. In the cache, the library follows it.
typedef struct LibraryHeader {
    uint64_t scratch_size;
    uint32_t grain, threads, slot_count;
    struct {
        uint16_t accumulator; // as in EmittedForHost
        uint16_t scalar_size;
    } slots[MAX_SLOTS];
} LibraryHeader;

Bytes library_with_header(Arena *arena, const EmittedForHost *emitted, uint32_t slot_count,
                          Bytes library);

typedef struct LoadedKernel LoadedKernel;

// `fallback` takes the dispatches whose arrays are too long for compiled code.
LoadedKernel *loaded_kernel_create(Arena *arena, Bytes with_header, const HostCode *fallback);
const HostCode *loaded_kernel_code(const LoadedKernel *kernel);
void loaded_kernel_destroy(LoadedKernel *kernel);
