// All that Shoal needs from the operating system. Paths are UTF-8.
#pragma once

#include "base/arena.h"

// Threads.
#ifdef _WIN32
typedef struct Mutex {
    void *native;
} Mutex;
typedef struct Condition {
    void *native;
} Condition;
typedef struct Thread {
    void *native;
    void (*run)(void *);
    void *state;
} Thread;
#else
#include <pthread.h>
typedef struct Mutex {
    pthread_mutex_t native;
} Mutex;
typedef struct Condition {
    pthread_cond_t native;
} Condition;
typedef struct Thread {
    pthread_t native;
    void (*run)(void *);
    void *state;
} Thread;
#endif

void mutex_init(Mutex *mutex);
void mutex_destroy(Mutex *mutex);
void mutex_lock(Mutex *mutex);
bool mutex_try_lock(Mutex *mutex);
void mutex_unlock(Mutex *mutex);
void condition_init(Condition *condition);
void condition_destroy(Condition *condition);
// May return early. UINT64_MAX waits without limit.
void condition_wait(Condition *condition, Mutex *mutex, uint64_t nanoseconds);
void condition_wake_all(Condition *condition);
// `thread` must stay in place until it is joined. The new thread takes no signals, and has the
// default floating-point modes. Of its `stack`, only the part that is used takes memory.
shoal_status thread_start_on_stack(Thread *thread, size_t stack, void (*run)(void *), void *state);
// The usual default on Linux. The system's own follows `ulimit -s`, and can be far less.
#define THREAD_STACK MIB(8)
static inline shoal_status thread_start(Thread *thread, void (*run)(void *), void *state) {
    return thread_start_on_stack(thread, THREAD_STACK, run, state);
}
void thread_join(Thread *thread);
// In bytes; 0 on a stack that the system does not know, such as a coroutine's.
size_t thread_stack_left(void);
void thread_sleep(uint64_t nanoseconds);
void thread_yield(void);
// One round of a polling loop.
void cpu_relax(void);
// Like memcpy, with streaming stores where the processor has them. These spare it reading `to`.
void copy_past_cache(void *to, const void *from, size_t size);
// The cores that this process may use.
unsigned cpu_count(void);

// The process.
// Serialises the rare changes to process-wide state, such as a library's initialisation.
void process_lock(void);
void process_unlock(void);
// Changes in the child of a fork, after the first call.
unsigned process_generation(void);
uint64_t clock_nanoseconds(void);
// The value of an environment variable, in UTF-8, or NULL.
const char *environment_get(Arena *arena, const char *name);
// False only where the system shows no device that a GPU driver could use.
bool system_may_have_gpu(void);

// Libraries. `names` ends with NULL; the first that loads is taken. Drivers start threads and
// register exit handlers, so a library stays loaded for the life of the process.
void *library_open(const char *const *names);
typedef void (*LibraryFunction)(void);
LibraryFunction library_function(void *library, const char *name);

// Files.
// Fails past `limit` bytes. The data is followed by a NUL.
Bytes file_read(Arena *arena, const char *path, size_t limit);
bool file_exists(const char *path);
// Whole or not at all: readers never see a part.
shoal_status file_replace(const char *path, const Bytes *parts, size_t count);
// For a path that the user chose. It follows links and keeps permissions as it replaces a file, and
// writes straight to a pipe or device.
shoal_status file_save(const char *path, Bytes bytes);
void file_remove(const char *path);
void file_touch(const char *path);
typedef struct FileEntry {
    const char *name;
    uint64_t size, modified;
} FileEntry;
typedef LIST(FileEntry) FileList;
FileList folder_list(Arena *arena, const char *path);
// Creates it if need be. False if that fails, or if another user could write to it.
bool folder_make_private(Arena *arena, const char *path);
// Where this user's caches belong, or NULL.
const char *folder_for_caches(Arena *arena);
// Where what must outlast those belongs, or NULL.
const char *folder_for_state(Arena *arena);
// Creates a file that only this user can read, whole or not at all. Fails if it exists.
shoal_status file_create_private(const char *path, Bytes bytes);
// Fills it from the system's generator of keys.
bool system_random(void *data, size_t size);
