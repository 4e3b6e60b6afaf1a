// The guest's roles that end the process at an awkward moment.
#include "process/guest.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// It stands for an array on the stack of main, which is gone by the time that exit handlers run.
static uint32_t abandoned;

static void check_abandoned(void) {
    REQUIRE(abandoned == 1);
}

static void *start_work(void *unused) {
    static shoal_buffer *buffer; // static, so that a leak checker sees it held
    REQUIRE(!CALL(shoal_buffer_create)(NULL, 4096, NULL, &buffer));
    for (int i = 0; i < 20; i++)
        REQUIRE(!CALL(shoal_run)(CHURN, 1024, SHOAL_ARGS(SHOAL_BUFFER(buffer), SHOAL_VALUE(1000))));
    shoal_ticket ticket;
    REQUIRE(!CALL(shoal_buffer_read)(buffer, 0, &abandoned, sizeof abandoned, &ticket));
    abandoned = 1;
    if (role_number)
        exit(0);
    return unused;
}

// A thread starts the work. With a number it calls exit too, and otherwise main returns.
void leave_with_work_in_flight(void) {
    REQUIRE(atexit(check_abandoned) == 0);
    run_on_thread(start_work, 0);
}

static atomic_bool stop_compiling;
static pthread_t compiler;

static void *compile_without_end(void *unused) {
    while (!stop_compiling)
        REQUIRE(!run_new_kernel() || strstr(CALL(shoal_error)(), "exiting"));
    return unused;
}

// The number is how many milliseconds to let it work.
void leave_main_during_compile(void) {
    REQUIRE(!pthread_create(&compiler, NULL, compile_without_end, NULL));
    usleep(1000 * role_number);
}

static void *exit_now(void *unused) {
    (void)unused;
    exit(0);
}

void exit_from_thread_during_compile(void) {
    REQUIRE(!run_new_kernel());
    leave_main_during_compile();
    run_on_thread(exit_now, 0);
}

// It runs after the driver's own destructors.
static void clean_up_last(void) {
    REQUIRE(!run_new_kernel() || strstr(CALL(shoal_error)(), "exiting"));
    CALL(shoal_context_destroy)(NULL);
}

static void clean_up_first(void) {
    stop_compiling = true;
    REQUIRE(!pthread_join(compiler, NULL));
    REQUIRE(!run_new_kernel());
}

void call_from_exit_handlers(void) {
    REQUIRE(!atexit(clean_up_last) && !run_new_kernel() && !atexit(clean_up_first));
    leave_main_during_compile();
}

// Children are forked while the other thread compiles. With a number, they run exit handlers.
void fork_during_compile(void) {
    REQUIRE(!run_new_kernel());
    leave_main_during_compile();
    for (int i = 0; i < 10; i++) {
        pid_t child = fork();
        if (!child) {
            alarm(20);
            REQUIRE(run_new_kernel() && strstr(CALL(shoal_error)(), "fork"));
            if (role_number)
                exit(0);
            _exit(0);
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
        usleep(5000);
    }
}
