#include "os/exit.h"

#include "os/posix/system.h"

#include <stdlib.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <sys/syscall.h>
#endif

static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;

static void lock_registering(void) {
    pthread_mutex_lock(&registering);
}

static void unlock_registering(void) {
    pthread_mutex_unlock(&registering);
}

static void enter_child(void) {
    unlock_registering();
    exit_forget_other_threads();
}

static void watch_forks(void) {
    pthread_atfork(lock_registering, unlock_registering, enter_child);
}

// atexit takes a lock that exit needs too, so neither a fork nor a signal handler may interrupt it.
void exit_register(void (*handler)(void)) {
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    sigset_t before;
    signals_block(&before);
    pthread_once(&watching, watch_forks);
    lock_registering();
    atexit(handler);
    unlock_registering();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

#ifdef __GLIBC__
// What C++ uses for thread_local objects. exit runs its own thread's destructors before any
// handler, and the main thread's run at no other time, so this one is in front of every driver's
// for good. NOLINTBEGIN(bugprone-reserved-identifier)
int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *library);
// NOLINTEND(bugprone-reserved-identifier)

static void leave_main(void *unused) {
    (void)unused;
    exit_bring_to_rest();
}

__attribute__((constructor)) static void watch_main_thread(void) {
    if (syscall(SYS_gettid) == getpid())
        __cxa_thread_atexit_impl(leave_main, NULL, &registering);
}
#endif
