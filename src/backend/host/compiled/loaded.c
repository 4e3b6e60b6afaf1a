#include "backend/host/compiled/loaded.h"

#include "os/child.h"
#include "spirv/analysis/accumulators.h"

#include <stdlib.h>
#include <string.h>

enum {
    // Of a thread's own copies of the buffers that a kernel accumulates into. They fit its L2
    // cache.
    MAX_OWNED = 512 << 10,
    // Merging a word of a copy costs about what this many threads' atomics would.
    THREADS_PER_WORD = 2
};

// As the prelude declares it.
typedef struct Dispatch {
    uint8_t *const *slots;
    const uint64_t *sizes;
    const uint8_t *block;
    const atomic_uint *stop;
    uint32_t groups[3];
    uint64_t owned;
} Dispatch;

typedef void Entry(const Dispatch *dispatch, uint64_t first, uint64_t end, void *scratch);

struct LoadedKernel {
    HostCode code;
    const HostCode *fallback;
    void *library;
    Entry *entry;
    bool accumulates;
    LibraryHeader header;
};

Bytes library_with_header(Arena *arena, const EmittedForHost *emitted, uint32_t slot_count,
                          Bytes library) {
    LibraryHeader *header = arena_alloc(arena, 1, sizeof *header + library.size);
    header->scratch_size = emitted->scratch_size;
    header->grain = emitted->grain;
    header->threads = emitted->threads;
    header->slot_count = slot_count;
    for (uint32_t slot = 0; slot < slot_count; slot++) {
        header->slots[slot].accumulator = (uint16_t)emitted->accumulators[slot];
        header->slots[slot].scalar_size = emitted->scalar_sizes[slot];
    }
    memcpy(header + 1, library.data, library.size);
    return (Bytes){header, sizeof *header + library.size};
}

static uint32_t combine(SpvOp op, uint32_t a, uint32_t b) {
    switch (op) {
    case SpvOpAtomicSMin:
        return (int32_t)a < (int32_t)b ? a : b;
    case SpvOpAtomicSMax:
        return (int32_t)a > (int32_t)b ? a : b;
    case SpvOpAtomicUMin:
        return MIN(a, b);
    case SpvOpAtomicUMax:
        return MAX(a, b);
    case SpvOpAtomicAnd:
        return a & b;
    case SpvOpAtomicOr:
        return a | b;
    default:
        return a ^ b;
    }
}

static void merge(SpvOp op, atomic_uint *shared, const uint32_t *own, uint64_t count) {
    uint32_t identity = accumulation_identity(op);
    for (uint64_t i = 0; i < count; i++) {
        if (own[i] == identity)
            continue;
        if (op == SpvOpAtomicIAdd) {
            atomic_fetch_add_explicit(&shared[i], own[i], memory_order_relaxed);
            continue;
        }
        unsigned old = atomic_load_explicit(&shared[i], memory_order_relaxed);
        while (combine(op, old, own[i]) != old &&
               !atomic_compare_exchange_weak(&shared[i], &old, combine(op, old, own[i]))) {
        }
    }
}

// Gives the code copies of the buffers that it only accumulates into, where that pays.
static void run_on_copies(const LoadedKernel *kernel, Dispatch *dispatch, uint64_t first,
                          uint64_t end, uint8_t *scratch) {
    const LibraryHeader *header = &kernel->header;
    uint8_t *const *shared = dispatch->slots;
    uint8_t *slots[MAX_SLOTS];
    uint64_t used = 0, worth = (end - first) * header->threads / THREADS_PER_WORD;
    for (uint32_t slot = 0; slot < header->slot_count; slot++) {
        SpvOp op = header->slots[slot].accumulator;
        uint64_t size = dispatch->sizes[slot];
        slots[slot] = shared[slot];
        if (!op || size > MAX_OWNED - used || size / 4 > worth)
            continue;
        uint32_t *own = (uint32_t *)(scratch + header->scratch_size + used);
        uint32_t identity = accumulation_identity(op);
        for (uint64_t i = 0; i < size / 4; i++)
            own[i] = identity;
        slots[slot] = (uint8_t *)own;
        dispatch->owned |= (uint64_t)1 << slot;
        used += round_up(size, HOST_SCRATCH_ALIGNMENT);
    }
    dispatch->slots = slots;
    kernel->entry(dispatch, first, end, scratch);
    dispatch->slots = shared;
    for (uint32_t slot = 0; slot < header->slot_count; slot++)
        if (slots[slot] != shared[slot])
            merge(header->slots[slot].accumulator, (atomic_uint *)shared[slot],
                  (const uint32_t *)slots[slot], dispatch->sizes[slot] / 4);
}

static void run(const HostCode *code, const HostDispatch *given, uint64_t first, uint64_t end,
                void *scratch) {
    const LoadedKernel *kernel = (const LoadedKernel *)code;
    for (uint32_t slot = 0; slot < kernel->header.slot_count; slot++)
        if (given->sizes[slot] >=
            (uint64_t)HOST_MAX_SCALARS * kernel->header.slots[slot].scalar_size) {
            kernel->fallback->run(kernel->fallback, given, first, end, scratch);
            return;
        }
    Dispatch dispatch = {given->slots,
                         given->sizes,
                         given->block,
                         given->stop,
                         {given->groups[0], given->groups[1], given->groups[2]}};
    if (kernel->accumulates)
        run_on_copies(kernel, &dispatch, first, end, scratch);
    else
        kernel->entry(&dispatch, first, end, scratch);
}

LoadedKernel *loaded_kernel_create(Arena *arena, Bytes with_header, const HostCode *fallback) {
    LoadedKernel made = {.fallback = fallback};
    memcpy(&made.header, with_header.data, sizeof made.header);
    made.library = code_load(arena, (Bytes){(const LibraryHeader *)with_header.data + 1,
                                            with_header.size - sizeof made.header});
    made.entry = (Entry *)library_function(made.library, EMITTED_KERNEL);
    for (uint32_t slot = 0; slot < made.header.slot_count; slot++)
        made.accumulates |= made.header.slots[slot].accumulator != SpvOpNop;
    size_t scratch_size = made.header.scratch_size + (made.accumulates ? MAX_OWNED : 0);
    made.code = (HostCode){run, MAX(scratch_size, fallback->scratch_size), made.header.grain};
    LoadedKernel *kernel = made.entry ? malloc(sizeof *kernel) : NULL;
    if (!kernel) {
        code_unload(made.library);
        arena_fail(arena, SHOAL_ERROR_COMPILE, "its code cannot be loaded");
    }
    *kernel = made;
    return kernel;
}

const HostCode *loaded_kernel_code(const LoadedKernel *kernel) {
    return &kernel->code;
}

void loaded_kernel_destroy(LoadedKernel *kernel) {
    if (kernel)
        code_unload(kernel->library);
    free(kernel);
}
