#include "os/posix/system.h"

#include <fenv.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

enum { BILLION = 1000000000 };

static struct timespec to_timespec(uint64_t nanoseconds) {
    return (struct timespec){(time_t)(nanoseconds / BILLION), (long)(nanoseconds % BILLION)};
}

void mutex_init(Mutex *mutex) {
    *mutex = (Mutex){PTHREAD_MUTEX_INITIALIZER};
}

void mutex_destroy(Mutex *mutex) {
    pthread_mutex_destroy(&mutex->native);
}

void mutex_lock(Mutex *mutex) {
    pthread_mutex_lock(&mutex->native);
}

bool mutex_try_lock(Mutex *mutex) {
    return pthread_mutex_trylock(&mutex->native) == 0;
}

void mutex_unlock(Mutex *mutex) {
    pthread_mutex_unlock(&mutex->native);
}

void condition_init(Condition *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(&condition->native, &attributes);
    pthread_condattr_destroy(&attributes);
}

void condition_destroy(Condition *condition) {
    pthread_cond_destroy(&condition->native);
}

void condition_wait(Condition *condition, Mutex *mutex, uint64_t nanoseconds) {
    if (nanoseconds > INT64_MAX) {
        pthread_cond_wait(&condition->native, &mutex->native);
        return;
    }
#ifdef __APPLE__
    struct timespec span = to_timespec(nanoseconds);
    pthread_cond_timedwait_relative_np(&condition->native, &mutex->native, &span);
#else
    struct timespec deadline = to_timespec(clock_nanoseconds() + nanoseconds);
    pthread_cond_timedwait(&condition->native, &mutex->native, &deadline);
#endif
}

void condition_wake_all(Condition *condition) {
    pthread_cond_broadcast(&condition->native);
}

// A fault whose signal is blocked ends the process, whatever handler there is. A mapped file can
// fault, and so can a driver, and a sandbox may trap system calls.
void signals_block(sigset_t *before) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, before);
}

static void *enter_thread(void *argument) {
    Thread *thread = argument;
    fesetenv(FE_DFL_ENV);
    // LLVM replaces the alternate stack, and a sanitizer that gave the thread one frees it by
    // address.
    stack_t alternate;
    sigaltstack(NULL, &alternate);
    thread->run(thread->state);
    sigaltstack(&alternate, NULL);
    return NULL;
}

shoal_status thread_start_on_stack(Thread *thread, size_t stack, void (*run)(void *), void *state) {
    thread->run = run;
    thread->state = state;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes))
        return FAIL_NO_MEMORY();
    sigset_t before;
    signals_block(&before);
    bool failed = pthread_attr_setstacksize(&attributes, round_up(stack, MIB(1))) ||
                  pthread_create(&thread->native, &attributes, enter_thread, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return failed
               ? FAIL(SHOAL_ERROR_OUT_OF_MEMORY, "the system refused to start a thread; raise the "
                                                 "limit on processes or on memory (ulimit -u, -v)")
               : SHOAL_OK;
}

void thread_join(Thread *thread) {
    pthread_join(thread->native, NULL);
}

static void find_stack(uintptr_t *bottom, size_t *size) {
#ifdef __APPLE__
    *size = pthread_get_stacksize_np(pthread_self());
    *bottom = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - *size;
#else
    pthread_attr_t attributes;
    void *address = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes))
        return;
    pthread_attr_getstack(&attributes, &address, size);
    pthread_attr_destroy(&attributes);
    *bottom = (uintptr_t)address;
#endif
}

size_t thread_stack_left(void) {
    static _Thread_local uintptr_t bottom;
    static _Thread_local size_t size;
    if (!size)
        find_stack(&bottom, &size);
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - bottom;
    return left < size ? left : 0;
}

void thread_sleep(uint64_t nanoseconds) {
    struct timespec span = to_timespec(nanoseconds);
    nanosleep(&span, NULL);
}

void thread_yield(void) {
    sched_yield();
}

unsigned cpu_count(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}
