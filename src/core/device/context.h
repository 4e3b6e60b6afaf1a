// A context, and what each public call does on its way in and out.
#pragma once

#include "core/device/drivers.h"
#include "core/kernel/disk_cache.h"
#include "core/kernel/kernel_cache.h"
#include "core/memory/copy_threads.h"

struct shoal_context {
    shoal_context *next;
    uint64_t serial; // unlike the address, never used again
    shoal_context_options options;
    uint32_t node_rank;
    Arena strings;
    Drivers drivers;
    KernelCache kernels;
    DiskCache disk;
    CopyThreads copy_threads;
    Mutex callback_lock;
    shoal_log_callback log;
    void *log_user;
    bool (*interrupted)(void *user);
    void *interrupt_user;
};

// Replaces NULL with the context of `device`, if that is given, or else the default one.
shoal_status context_resolve(shoal_context **context, const shoal_device *device);
// Arranges for Shoal's threads to stop before the exit handlers of the drivers loaded so far.
void context_prepare_exit(void);

PRINTF_LIKE(3, 4)
void context_log(shoal_context *context, shoal_log_level level, const char *format, ...);
// Ends a public call: hands a failure to the log. `context` may be NULL.
shoal_status context_report(shoal_context *context, shoal_status status);

// Whether the user wants this thread's wait to end. Most calls return at once.
bool context_interrupted(shoal_context *context, uint64_t now);

// Copies a caller's option struct, of whichever version, into ours.
shoal_status options_read(void *ours, size_t our_size, const void *theirs);
shoal_status options_write(void *theirs, const void *ours, size_t our_size);

#define FAIL_NULL(what) FAIL(SHOAL_ERROR_USAGE, "%s is NULL", what)
