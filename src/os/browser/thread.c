// A page has one thread. No other can be started, so a lock is always free and nothing can signal a
// condition. What would wait gives the browser its turn instead, in which promises can settle.
#include "os/os.h"

#include <emscripten/stack.h>

// In sleep.js. It unwinds the program's stack, and winds it up again afterwards.
void shoal_browser_sleep(double milliseconds);

void mutex_init(Mutex *mutex) {
    (void)mutex;
}

void mutex_destroy(Mutex *mutex) {
    (void)mutex;
}

void mutex_lock(Mutex *mutex) {
    (void)mutex;
}

bool mutex_try_lock(Mutex *mutex) {
    (void)mutex;
    return true;
}

void mutex_unlock(Mutex *mutex) {
    (void)mutex;
}

void condition_init(Condition *condition) {
    (void)condition;
}

void condition_destroy(Condition *condition) {
    (void)condition;
}

void condition_wait(Condition *condition, Mutex *mutex, uint64_t nanoseconds) {
    enum { LONGEST_SLEEP = 1000000 };
    (void)condition, (void)mutex;
    thread_sleep(MIN(nanoseconds, LONGEST_SLEEP));
}

void condition_wake_all(Condition *condition) {
    (void)condition;
}

shoal_status thread_start_on_stack(Thread *thread, size_t stack, void (*run)(void *), void *state) {
    (void)thread, (void)stack, (void)run, (void)state;
    return FAIL(SHOAL_ERROR_UNSUPPORTED, "Shoal starts no threads in a browser");
}

void thread_join(Thread *thread) {
    (void)thread;
}

size_t thread_stack_left(void) {
    return emscripten_stack_get_free();
}

void thread_sleep(uint64_t nanoseconds) {
    shoal_browser_sleep((double)nanoseconds * 1e-6);
}

void thread_yield(void) {
}

unsigned cpu_count(void) {
    return 1;
}
