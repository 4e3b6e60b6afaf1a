#include "core/copier.h"

#define SMALLEST_PIECE KIB(32)
#define LARGEST_PIECE KIB(128)
// Sleeping threads come too late for less than this, but they are woken if such copies keep coming.
#define WORTH_WAKING KIB(512)

// A thread stays awake this many nanoseconds for the next copy, as waking costs more than a piece.
#define LINGER 1000000

void copier_init(Copier *copier, uint32_t threads) {
    mutex_init(&copier->owner);
    mutex_init(&copier->lock);
    condition_init(&copier->wake);
    copier->wanted = MIN(threads, MAX_COPY_THREADS) - 1;
}

void copier_stop(Copier *copier) {
    mutex_lock(&copier->lock);
    copier->stopped = true;
    uint32_t running = copier->started;
    copier->started = 0;
    condition_wake_all(&copier->wake);
    mutex_unlock(&copier->lock);
    for (uint32_t i = 0; i < running; i++)
        thread_join(&copier->threads[i]);
}

void copier_destroy(Copier *copier) {
    condition_destroy(&copier->wake);
    mutex_destroy(&copier->lock);
    mutex_destroy(&copier->owner);
}

bool copier_help(Copier *copier) {
    if (!copier)
        return false;
    unsigned index = copier->claimed;
    do {
        if (index == copier->published)
            return false;
    } while (!atomic_compare_exchange_weak(&copier->claimed, &index, index + 1));
    Piece *piece = &copier->ring[index % COPIER_SLOTS];
    host_array_move(piece->array, piece->staging, piece->direction);
    atomic_fetch_sub(atomic_exchange(&piece->outstanding, NULL), 1);
    return true;
}

static void copy_pieces(void *state) {
    Copier *copier = state;
    for (uint64_t last_work = clock_nanoseconds(); !copier->stopped;) {
        if (!copier_help(copier)) {
            if (clock_nanoseconds() - last_work < LINGER) {
                thread_yield();
                continue;
            }
            mutex_lock(&copier->lock);
            copier->sleepers++;
            if (copier->claimed == copier->published && !copier->stopped)
                condition_wait(&copier->wake, &copier->lock, UINT64_MAX);
            copier->sleepers--;
            mutex_unlock(&copier->lock);
        }
        last_work = clock_nanoseconds();
    }
}

Copier *copier_acquire(Copier *copier, uint64_t size) {
    if (size < WORTH_SHARING || !copier->wanted || !mutex_try_lock(&copier->owner))
        return NULL;
    bool lone = size < WORTH_WAKING && clock_nanoseconds() - copier->last_use > LINGER;
    copier->helpers = lone ? 0 : MIN(copier->wanted, size / SMALLEST_PIECE - 1);
    if (copier->started >= copier->helpers)
        return copier;
    // The caller copies too, so a thread that fails to start only costs time.
    mutex_lock(&copier->lock);
    while (copier->started < copier->helpers && !copier->stopped &&
           !thread_start(&copier->threads[copier->started], copy_pieces, copier))
        copier->started++;
    mutex_unlock(&copier->lock);
    return copier;
}

void copier_release(Copier *copier) {
    if (!copier)
        return;
    copier->last_use = clock_nanoseconds();
    mutex_unlock(&copier->owner);
}

static void wake_sleepers(Copier *copier) {
    if (!copier->sleepers || copier->sleepers + copier->helpers <= copier->started)
        return;
    mutex_lock(&copier->lock);
    mutex_unlock(&copier->lock);
    condition_wake_all(&copier->wake);
}

void copier_start(Copier *copier, Outstanding *outstanding, HostArray array, uint8_t *staging,
                  Direction direction) {
    if (!copier) {
        host_array_move(array, staging, direction);
        return;
    }
    uint64_t share = round_up(array.size / (copier->wanted + 1), KIB(4));
    uint64_t step = round_up(MIN(MAX(share, SMALLEST_PIECE), LARGEST_PIECE),
                             array.packing ? array.packing->stride : 1);
    for (uint64_t offset = 0; offset < array.size; offset += step) {
        Piece *piece = &copier->ring[copier->published % COPIER_SLOTS];
        if (piece->outstanding)
            wake_sleepers(copier);
        while (piece->outstanding)
            if (!copier_help(copier))
                thread_yield();
        piece->array = host_array_part(array, offset, step);
        piece->staging = staging + offset;
        piece->direction = direction;

        piece->outstanding = outstanding;
        atomic_fetch_add(outstanding, 1);
        copier->published++;
    }
    wake_sleepers(copier);
}

void copier_finish(Copier *copier, const Outstanding *outstanding) {
    while (*outstanding)
        if (!copier_help(copier))
            thread_yield();
}

void copier_move(Copier *copier, HostArray array, uint8_t *staging, Direction direction) {
    Outstanding outstanding = 0;
    copier = copier_acquire(copier, array.size);
    copier_start(copier, &outstanding, array, staging, direction);
    copier_finish(copier, &outstanding);
    copier_release(copier);
}
