// Threads that share large copies on the host: one thread cannot fill a GPU's link.
#pragma once

#include "core/memory/host_array.h"
#include "os/os.h"

#include <stdatomic.h>

enum { MAX_COPY_THREADS = 64, COPY_SLOTS = 512 };

#define WORTH_SHARING KIB(96)

// Counts the pieces of some copies that are not done yet.
typedef atomic_uint Outstanding;

typedef struct Piece {
    _Atomic(Outstanding *) outstanding; // NULL when the slot is free
    HostArray array;
    uint8_t *staging;
    Direction direction;
} Piece;

// One caller at a time feeds the ring. Any other copies on its own thread.
typedef struct CopyThreads {
    Mutex owner;
    Mutex lock; // for sleeping
    Condition wake;
    uint32_t wanted;
    atomic_uint started;
    uint32_t helpers;  // that the owner's copies can keep busy
    uint64_t last_use; // when the last owner left
    atomic_bool stopped;
    atomic_uint sleepers;
    Thread threads[MAX_COPY_THREADS];
    Piece ring[COPY_SLOTS];
    atomic_uint published;
    char apart[64]; // the two counters are written by different cores
    atomic_uint claimed;
} CopyThreads;

void copy_threads_init(CopyThreads *copy_threads, uint32_t threads);
void copy_threads_stop(CopyThreads *copy_threads);
void copy_threads_destroy(CopyThreads *copy_threads);

// The threads, if `size` bytes are worth sharing and they are free; else NULL. The calls below take
// either.
CopyThreads *copy_threads_acquire(CopyThreads *copy_threads, uint64_t size);
void copy_threads_release(CopyThreads *copy_threads);
void copy_threads_start(CopyThreads *copy_threads, Outstanding *outstanding, HostArray array,
                        uint8_t *staging, Direction direction);
// Copies one waiting piece, if there is one.
bool copy_threads_help(CopyThreads *copy_threads);
void copy_threads_finish(CopyThreads *copy_threads, const Outstanding *outstanding);

// One whole copy, shared if that pays. The caller may be in the middle of copies of its own.
void copy_threads_move(CopyThreads *copy_threads, HostArray array, uint8_t *staging,
                       Direction direction);
// Likewise, as Copier.copy.
void copy_threads_copy(void *copy_threads, void *to, const void *from, size_t size);
