// Another thread than the main one calls exit just as a call into a driver has begun, before the
// exit handler has been renewed. The driver's destructor must still wait for that call.
#include "os/exit.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BACKEND SHOAL_BACKEND_OPENCL

static atomic_bool is_in_driver;

static void destroy_driver(void) {
    if (is_in_driver)
        puts("the driver was destroyed during a call");
    fflush(stdout);
    _exit(is_in_driver);
}

static void *exit_now(void *unused) {
    (void)unused;
    exit(2);
}

static void begin_call(void) {
    if (exit_enter_driver(BACKEND, true) || !exit_begin_call(BACKEND))
        _exit(3);
    is_in_driver = true;
}

static void end_call(void) {
    is_in_driver = false;
    exit_end_call();
    exit_leave_driver();
}

int main(void) {
    begin_call();
    atexit(destroy_driver);
    end_call();

    begin_call();
    pthread_t thread;
    if (pthread_create(&thread, NULL, exit_now, NULL))
        return 4;
    usleep(100000);
    end_call();
    pthread_join(thread, NULL);
    return 5;
}
