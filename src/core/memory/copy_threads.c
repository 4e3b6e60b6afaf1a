#include "core/memory/copy_threads.h"

#define SMALLEST_PIECE KIB(32)
#define LARGEST_PIECE KIB(128)
// Sleeping threads come too late for less than this, but they are woken if such copies keep coming.
#define WORTH_WAKING KIB(512)

// A thread stays awake this many nanoseconds for the next copy, as waking costs more than a piece.
#define LINGER 1000000

// The threads that this one has acquired, or NULL.
static _Thread_local CopyThreads *acquired;

void copy_threads_init(CopyThreads *copy_threads, uint32_t threads) {
    mutex_init(&copy_threads->owner);
    mutex_init(&copy_threads->lock);
    condition_init(&copy_threads->wake);
    copy_threads->wanted = MIN(threads, MAX_COPY_THREADS) - 1;
}

void copy_threads_stop(CopyThreads *copy_threads) {
    mutex_lock(&copy_threads->lock);
    copy_threads->stopped = true;
    uint32_t running = copy_threads->started;
    copy_threads->started = 0;
    condition_wake_all(&copy_threads->wake);
    mutex_unlock(&copy_threads->lock);
    for (uint32_t i = 0; i < running; i++)
        thread_join(&copy_threads->threads[i]);
}

void copy_threads_destroy(CopyThreads *copy_threads) {
    condition_destroy(&copy_threads->wake);
    mutex_destroy(&copy_threads->lock);
    mutex_destroy(&copy_threads->owner);
}

bool copy_threads_help(CopyThreads *copy_threads) {
    if (!copy_threads)
        return false;
    unsigned index = copy_threads->claimed;
    do {
        if (index == copy_threads->published)
            return false;
    } while (!atomic_compare_exchange_weak(&copy_threads->claimed, &index, index + 1));
    Piece *piece = &copy_threads->ring[index % COPY_SLOTS];
    host_array_move(piece->array, piece->staging, piece->direction);
    atomic_fetch_sub(atomic_exchange(&piece->outstanding, NULL), 1);
    return true;
}

static void copy_pieces(void *state) {
    CopyThreads *copy_threads = state;
    for (uint64_t last_work = clock_nanoseconds(); !copy_threads->stopped;) {
        if (!copy_threads_help(copy_threads)) {
            if (clock_nanoseconds() - last_work < LINGER) {
                thread_yield();
                continue;
            }
            mutex_lock(&copy_threads->lock);
            copy_threads->sleepers++;
            if (copy_threads->claimed == copy_threads->published && !copy_threads->stopped)
                condition_wait(&copy_threads->wake, &copy_threads->lock, UINT64_MAX);
            copy_threads->sleepers--;
            mutex_unlock(&copy_threads->lock);
        }
        last_work = clock_nanoseconds();
    }
}

CopyThreads *copy_threads_acquire(CopyThreads *copy_threads, uint64_t size) {
    if (size < WORTH_SHARING || !copy_threads->wanted || !mutex_try_lock(&copy_threads->owner))
        return NULL;
    acquired = copy_threads;
    bool lone = size < WORTH_WAKING && clock_nanoseconds() - copy_threads->last_use > LINGER;
    copy_threads->helpers = lone ? 0 : MIN(copy_threads->wanted, size / SMALLEST_PIECE - 1);
    if (copy_threads->started >= copy_threads->helpers)
        return copy_threads;
    // The caller copies too, so a thread that fails to start only costs time.
    mutex_lock(&copy_threads->lock);
    while (copy_threads->started < copy_threads->helpers && !copy_threads->stopped &&
           !thread_start(&copy_threads->threads[copy_threads->started], copy_pieces, copy_threads))
        copy_threads->started++;
    mutex_unlock(&copy_threads->lock);
    return copy_threads;
}

void copy_threads_release(CopyThreads *copy_threads) {
    if (!copy_threads)
        return;
    acquired = NULL;
    copy_threads->last_use = clock_nanoseconds();
    mutex_unlock(&copy_threads->owner);
}

static void wake_sleepers(CopyThreads *copy_threads) {
    if (!copy_threads->sleepers ||
        copy_threads->sleepers + copy_threads->helpers <= copy_threads->started)
        return;
    mutex_lock(&copy_threads->lock);
    mutex_unlock(&copy_threads->lock);
    condition_wake_all(&copy_threads->wake);
}

void copy_threads_start(CopyThreads *copy_threads, Outstanding *outstanding, HostArray array,
                        uint8_t *staging, Direction direction) {
    if (!copy_threads) {
        host_array_move(array, staging, direction);
        return;
    }
    uint64_t share = round_up(array.size / (copy_threads->wanted + 1), KIB(4));
    uint64_t step = MIN(MAX(share, SMALLEST_PIECE), LARGEST_PIECE);
    for (uint64_t offset = 0; offset < array.size; offset += step) {
        Piece *piece = &copy_threads->ring[copy_threads->published % COPY_SLOTS];
        if (piece->outstanding)
            wake_sleepers(copy_threads);
        while (piece->outstanding)
            if (!copy_threads_help(copy_threads))
                thread_yield();
        piece->array = host_array_part(array, offset, step);
        piece->staging = staging + offset;
        piece->direction = direction;

        piece->outstanding = outstanding;
        atomic_fetch_add(outstanding, 1);
        copy_threads->published++;
    }
    wake_sleepers(copy_threads);
}

void copy_threads_finish(CopyThreads *copy_threads, const Outstanding *outstanding) {
    while (*outstanding)
        if (!copy_threads_help(copy_threads))
            thread_yield();
}

void copy_threads_move(CopyThreads *copy_threads, HostArray array, uint8_t *staging,
                       Direction direction) {
    bool has_them = acquired == copy_threads && array.size >= WORTH_SHARING;
    if (!has_them)
        copy_threads = copy_threads_acquire(copy_threads, array.size);
    Outstanding outstanding = 0;
    copy_threads_start(copy_threads, &outstanding, array, staging, direction);
    copy_threads_finish(copy_threads, &outstanding);
    if (!has_them)
        copy_threads_release(copy_threads);
}

void copy_threads_copy(void *copy_threads, void *to, const void *from, size_t size) {
    copy_threads_move(copy_threads, (HostArray){(uint8_t *)from, size}, to, TO_STAGING);
}
