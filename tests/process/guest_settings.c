// The guest's roles in which it has settings of its own.
#include "process/guest.h"

#include <errno.h>
#include <fenv.h>
#include <locale.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

typedef struct Settings {
    struct sigaction actions[NSIG];
    sigset_t mask;
    stack_t alternate;
    int rounding, traps;
    unsigned vector_modes;
    size_t default_stack;
    char locale[512], environment[1 << 16];
} Settings;

static void read_settings(Settings *settings) {
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &settings->actions[number]);
    pthread_sigmask(SIG_BLOCK, NULL, &settings->mask);
    sigaltstack(NULL, &settings->alternate);
    settings->rounding = fegetround();
    settings->traps = fegetexcept();
#ifdef __SSE__
    settings->vector_modes = _mm_getcsr() & ~_MM_EXCEPT_MASK;
#endif
    pthread_attr_t attributes;
    REQUIRE(!pthread_getattr_default_np(&attributes));
    pthread_attr_getstacksize(&attributes, &settings->default_stack);
    pthread_attr_destroy(&attributes);
    snprintf(settings->locale, sizeof settings->locale, "%s", setlocale(LC_ALL, NULL));
    size_t size = 0, room = sizeof settings->environment;
    for (char **variable = environ; *variable && size < room; variable++)
        size += snprintf(settings->environment + size, room - size, "%s\n", *variable);
}

static void require_settings(const Settings *before) {
    static Settings after;
    read_settings(&after);
    for (int number = 1; number < NSIG; number++) {
        REQUIRE(after.actions[number].sa_handler == before->actions[number].sa_handler);
        REQUIRE(sigismember(&after.mask, number) == sigismember(&before->mask, number));
    }
    REQUIRE(after.alternate.ss_sp == before->alternate.ss_sp);
    REQUIRE(after.rounding == before->rounding && after.traps == before->traps);
    REQUIRE(after.vector_modes == before->vector_modes);
    REQUIRE(after.default_stack == before->default_stack);
    REQUIRE(strcmp(after.locale, before->locale) == 0);
    REQUIRE(strcmp(after.environment, before->environment) == 0);
}

static void do_nothing(int number) {
    (void)number;
}

// Another thread that left one of these open would take it, and the process would end.
static void require_signals_to_wait(void) {
    const int numbers[] = {SIGTERM, SIGUSR2, SIGPROF, SIGRTMIN + 1};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigset_t set;
        int taken;
        sigemptyset(&set);
        sigaddset(&set, numbers[i]);
        pthread_sigmask(SIG_BLOCK, &set, NULL);
        kill(getpid(), numbers[i]);
        usleep(5000);
        REQUIRE(!sigwait(&set, &taken));
    }
}

void keep_settings(void) {
    static Settings before;
    const int handled[] = {SIGINT, SIGHUP, SIGUSR1, SIGQUIT, SIGABRT, SIGILL, SIGXFSZ};
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        signal(handled[i], do_nothing);
    REQUIRE(setlocale(LC_ALL, "C.UTF-8"));
    fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#ifdef __SSE__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
    read_settings(&before);
    REQUIRE(!run_new_kernel());
    require_settings(&before);
    require_signals_to_wait();
    read_settings(&before);
    CALL(shoal_context_destroy)(NULL);
    require_settings(&before);
}

static sigjmp_buf recovery;

static void recover(int number) {
    siglongjmp(recovery, number);
}

__attribute__((no_sanitize("undefined"))) static void require_own_division_to_trap(void) {
    if (sigsetjmp(recovery, true))
        return;
#ifdef __x86_64__
    volatile int seven = 7, zero = 0;
    seven /= zero; // NOLINT(clang-analyzer-core.DivideZero)
#else
    raise(SIGFPE); // other processors do not trap
#endif
    REQUIRE(!"trapped");
}

// No kernel's division by zero reaches the program's handler, and the program's own always does.
void divide_by_zero(void) {
    static const char glsl[] =
        "#version 430\nlayout(local_size_x = 1) in; buffer Y { int y[]; }; void main() {"
        "y[3] = y[0] / y[1] + y[0] % y[1] + y[0] / y[2] + y[0] % y[2] +"
        "int(uint(y[0]) / uint(y[1]) + uint(y[0]) % uint(y[1])); }";
    static const char opencl[] = "kernel void divide(global int *y) { y[3] = y[0] / y[1]; }";
    int32_t y[] = {INT32_MIN, 0, -1, 0};
    signal(SIGFPE, recover);
    REQUIRE(!CALL(shoal_run)(glsl, 1, SHOAL_ARGS(SHOAL_INOUT(y, 4))));
    require_own_division_to_trap();
    if (device_has(SHOAL_FEATURE_OPENCL_C))
        REQUIRE(!CALL(shoal_run)(opencl, 1, SHOAL_ARGS(SHOAL_INOUT(y, 4))));
    require_own_division_to_trap();
}

static atomic_bool launched;

// A terminal sends Ctrl-C to the whole process group, and so to any compiler that a driver runs.
static void *press_ctrl_c(void *unused) {
    while (!launched) {
        killpg(getpid(), SIGINT);
        usleep(2000);
    }
    return unused;
}

// The child ends while the kernel compiles, as nearly as can be told.
static void start_child(void) {
    setenv("SHOAL_HOST_TIER", "compiled", false); // so that the built-in device runs a compiler too
    if (!fork()) {
        usleep(1000 * role_number);
        _exit(0);
    }
}

static void require_no_child(void) {
    for (int i = 0; i < 2000 && !waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT);
         i++)
        usleep(5000);
    REQUIRE(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

// As a daemon: it has no PATH and ignores its children. And someone keeps pressing Ctrl-C.
void ignore_children(void) {
    static Settings before;
    pthread_t presser;
    unsetenv("PATH");
    signal(SIGCHLD, SIG_IGN);
    signal(SIGINT, do_nothing);
    REQUIRE(getpgrp() == getpid() || !setpgid(0, 0));
    start_child();
    read_settings(&before);
    REQUIRE(!pthread_create(&presser, NULL, press_ctrl_c, NULL));
    REQUIRE(!run_new_kernel());
    launched = true;
    pthread_join(presser, NULL);
    require_settings(&before);
    require_no_child();
}

static void reap(int number) {
    (void)number;
    int error = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = error;
}

void reap_children(void) {
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = reap}, NULL);
    start_child();
    REQUIRE(!run_new_kernel());
    require_no_child();
}
