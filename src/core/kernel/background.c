#include "core/kernel/background.h"

#include "os/exit.h"

void background_init(Background *background) {
    mutex_init(&background->lock);
    condition_init(&background->wake);
}

static void work(void *state) {
    Background *background = state;
    mutex_lock(&background->lock);
    // Once the process is exiting, even letting go of a kernel would call its driver too late.
    while (!exit_has_begun() && (background->tasks || !background->stopped)) {
        BackgroundTask *task = background->tasks;
        if (!task) {
            condition_wait(&background->wake, &background->lock, UINT64_MAX);
            continue;
        }
        background->tasks = task->next;
        bool cancelled = background->stopped;
        mutex_unlock(&background->lock);
        task->run(task, cancelled);
        mutex_lock(&background->lock);
        background->unfinished--;
    }
    mutex_unlock(&background->lock);
}

void background_destroy(Background *background) {
    mutex_lock(&background->lock);
    background->stopped = true;
    condition_wake_all(&background->wake);
    mutex_unlock(&background->lock);
    for (uint32_t i = 0; i < background->started; i++)
        thread_join(&background->threads[i]);
    condition_destroy(&background->wake);
    mutex_destroy(&background->lock);
}

// Most of the cores are left to the program.
static uint32_t most_threads(void) {
    return MIN(MAX(cpu_count() / 4, 1), MAX_BACKGROUND_THREADS);
}

bool background_add(Background *background, BackgroundTask *task) {
    mutex_lock(&background->lock);
    if (background->unfinished >= background->started && background->started < most_threads())
        background->started +=
            !thread_start(&background->threads[background->started], work, background);
    bool added = background->started != 0;
    if (added) {
        BackgroundTask **end = &background->tasks;
        while (*end)
            end = &(*end)->next;
        task->next = NULL;
        *end = task;
        background->unfinished++;
        condition_wake_all(&background->wake);
    }
    mutex_unlock(&background->lock);
    return added;
}
