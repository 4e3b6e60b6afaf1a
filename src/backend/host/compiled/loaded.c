#include "backend/host/compiled/loaded.h"

#include "os/child.h"
#include "spirv/analysis/accumulators.h"

#include <stdlib.h>
#include <string.h>

enum {
    // In a thread's own copies of the buffers that a kernel accumulates into. They fit its L2
    // cache.
    MAX_COPIED_WORDS = 256 << 10,
    // Merging a word of a copy costs about what this many threads' atomics would.
    THREADS_PER_WORD = 2,
    // So few are always copied, since each thread may make any number of atomics in a loop.
    FEW_WORDS = 1024
};

// At the end of a thread's scratch memory.
typedef struct Copies {
    uint64_t owned; // a bit for each slot that has one
    uint8_t *slots[MAX_SLOTS];
    uint32_t words[MAX_COPIED_WORDS];
} Copies;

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

static bool is_too_long(const LibraryHeader *header, const HostDispatch *dispatch) {
    for (uint32_t slot = 0; slot < header->slot_count; slot++)
        if (dispatch->sizes[slot] >= (uint64_t)HOST_MAX_SCALARS * header->slots[slot].scalar_size)
            return true;
    return false;
}

static Copies *copies_in(const HostCode *code, void *scratch) {
    return (Copies *)((uint8_t *)scratch + code->scratch_size - sizeof(Copies));
}

// Gives the thread its own copies of the buffers that the kernel only accumulates into, where that
// pays.
static void make_copies(const HostCode *code, const HostDispatch *dispatch, uint64_t share,
                        void *scratch) {
    const LibraryHeader *header = &((const LoadedKernel *)code)->header;
    Copies *copies = copies_in(code, scratch);
    uint64_t used = 0, worth = multiply_saturating(share, header->threads) / THREADS_PER_WORD;
    copies->owned = 0;
    for (uint32_t slot = 0; slot < header->slot_count; slot++) {
        SpvOp op = header->slots[slot].accumulator;
        uint64_t count = dispatch->sizes[slot] / sizeof(uint32_t);
        copies->slots[slot] = dispatch->slots[slot];
        if (!op || count > MAX_COPIED_WORDS - used || count > MAX(worth, FEW_WORDS))
            continue;
        uint32_t *own = copies->words + used, identity = accumulation_identity(op);
        for (uint64_t i = 0; i < count; i++)
            own[i] = identity;
        copies->slots[slot] = (uint8_t *)own;
        copies->owned |= (uint64_t)1 << slot;
        used += count;
    }
}

static void merge_copies(const HostCode *code, const HostDispatch *dispatch, void *scratch) {
    const LibraryHeader *header = &((const LoadedKernel *)code)->header;
    const Copies *copies = copies_in(code, scratch);
    for (uint32_t slot = 0; slot < header->slot_count; slot++)
        if (copies->slots[slot] != dispatch->slots[slot])
            merge(header->slots[slot].accumulator, (atomic_uint *)dispatch->slots[slot],
                  (const uint32_t *)copies->slots[slot], dispatch->sizes[slot] / sizeof(uint32_t));
}

static void run(const HostCode *code, const HostDispatch *given, uint64_t first, uint64_t end,
                void *scratch) {
    const LoadedKernel *kernel = (const LoadedKernel *)code;
    if (is_too_long(&kernel->header, given)) {
        kernel->fallback->run(kernel->fallback, given, first, end, scratch);
        return;
    }
    const Copies *copies = code->begin ? copies_in(code, scratch) : NULL;
    Dispatch dispatch = {copies ? copies->slots : given->slots,
                         given->sizes,
                         given->block,
                         given->stop,
                         {given->groups[0], given->groups[1], given->groups[2]},
                         copies ? copies->owned : 0};
    kernel->entry(&dispatch, first, end, scratch);
}

LoadedKernel *loaded_kernel_create(Arena *arena, Bytes with_header, const HostCode *fallback) {
    LoadedKernel made = {.fallback = fallback};
    memcpy(&made.header, with_header.data, sizeof made.header);
    made.library = code_load(arena, (Bytes){(const LibraryHeader *)with_header.data + 1,
                                            with_header.size - sizeof made.header});
    made.entry = (Entry *)library_function(made.library, EMITTED_KERNEL);
    size_t scratch_size =
        round_up(MAX(made.header.scratch_size, fallback->scratch_size), HOST_SCRATCH_ALIGNMENT);
    made.code = (HostCode){run, scratch_size, made.header.grain};
    for (uint32_t slot = 0; slot < made.header.slot_count; slot++)
        if (made.header.slots[slot].accumulator)
            made.code = (HostCode){run, scratch_size + sizeof(Copies), made.header.grain,
                                   make_copies, merge_copies};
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
