// What the command needs from the operating system, beyond standard C and what MinGW has of POSIX.
#pragma once

#include "common.h"

// The first call. After it, files and the standard streams carry bytes unchanged, and a terminal
// shows UTF-8.
void system_start(void);
// Such as "Linux 6.1.0, x86_64".
const char *system_description(void);
void set_variable(const char *name, const char *value);
// In columns; 0 if standard error is not a terminal.
unsigned terminal_width(void);

// Read-only, for the life of the process. NULL if the file cannot be mapped.
void *map_file(int file, size_t size);
bool is_same_file(const char *path, const char *other_path);
// Page faults would otherwise take longer than filling a large array.
void prefer_huge_pages(char *data, size_t size);

// `clean_up` runs if the user or the system ends the process. It may do only what a signal handler
// may.
void watch_for_endings(void (*clean_up)(void));
// From now on a bad access to memory, on any thread, prints this and exits. NULL stops that.
void explain_crashes(const char *message);

// A task that runs in a process of its own, so that it can crash or hang. It shares `size` bytes of
// zeros with this one, which are returned. A system with no fork runs the same command line again,
// and there this call runs the task and exits.
void *child_prepare(void (*task)(void *shared), size_t size);
typedef struct ChildEnding {
    bool timed_out;
    const char *crash; // or NULL
    int status;
} ChildEnding;
// Runs the task once, and waits for it.
ChildEnding child_run(void);
// The task calls this to be ended after so long, in place of any earlier limit.
void child_set_time_limit(unsigned seconds);
