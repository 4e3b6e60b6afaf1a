// A context's threads for compiling that nobody waits for. They start when there is work for them.
#pragma once

#include "os/os.h"

enum { MAX_BACKGROUND_THREADS = 4 };

typedef struct BackgroundTask {
    struct BackgroundTask *next;
    // Called once. With `cancelled`, it is only to let go of what it holds.
    void (*run)(struct BackgroundTask *task, bool cancelled);
} BackgroundTask;

typedef struct Background {
    Mutex lock;
    Condition wake;
    BackgroundTask *tasks; // the oldest first
    uint32_t started, unfinished;
    bool stopped;
    Thread threads[MAX_BACKGROUND_THREADS];
} Background;

void background_init(Background *background);
// Waits for the tasks that have begun, and cancels the rest.
void background_destroy(Background *background);
// False if there is no thread for it, and it will never be called.
bool background_add(Background *background, BackgroundTask *task);
