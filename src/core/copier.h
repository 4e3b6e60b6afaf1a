// Threads that share large copies on the host: one thread cannot fill a GPU's link.
#pragma once

#include "core/host_array.h"
#include "os/os.h"

#include <stdatomic.h>

enum { MAX_COPY_THREADS = 64, COPIER_SLOTS = 512 };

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
typedef struct Copier {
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
    Piece ring[COPIER_SLOTS];
    atomic_uint published;
    char apart[64]; // the two counters are written by different cores
    atomic_uint claimed;
} Copier;

void copier_init(Copier *copier, uint32_t threads);
void copier_stop(Copier *copier);
void copier_destroy(Copier *copier);

// The copier, if `size` bytes are worth sharing and it is free; else NULL. The calls below take
// either.
Copier *copier_acquire(Copier *copier, uint64_t size);
void copier_release(Copier *copier);
void copier_start(Copier *copier, Outstanding *outstanding, HostArray array, uint8_t *staging,
                  Direction direction);
// Copies one waiting piece, if there is one.
bool copier_help(Copier *copier);
void copier_finish(Copier *copier, const Outstanding *outstanding);

// One whole copy, shared if that pays.
void copier_move(Copier *copier, HostArray array, uint8_t *staging, Direction direction);
