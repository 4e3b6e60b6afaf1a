// A context: settings, drivers and callbacks. api/context.c creates and destroys it.
#pragma once

#include "core/device/drivers.h"

struct shoal_context {
    shoal_context *next;
    uint64_t serial; // unlike the address, never used again
    shoal_context_options options;
    uint32_t node_rank;
    Arena strings;
    Drivers drivers;
    // The layers above this one define these.
    struct KernelCache *kernels;
    struct DiskCache *disk;
    struct CopyThreads *copy_threads;
    Copier copier; // on those threads
    struct Background *background;

    atomic_bool profiling;
    const char *profile_path; // from SHOAL_PROFILE, until the profile has been written

    Mutex callback_lock;
    shoal_log_callback log;
    void *log_user;
    bool (*interrupted)(void *user);
    void *interrupt_user;
};

void context_log_text(shoal_context *context, shoal_log_level level, const char *message);
PRINTF_LIKE(3, 4)
void context_log(shoal_context *context, shoal_log_level level, const char *format, ...);
// Whether the user wants this thread's wait to end. Most calls return at once.
bool context_interrupted(shoal_context *context, uint64_t now);
// Whether this thread is inside that question, below a call that holds what it was waiting for.
bool context_is_asking(void);
// Makes this thread, which works for another, take its answer from `stop` and not ask the user.
void context_follow(const atomic_bool *stop);
