// What Shoal promises the process that it runs in. Each case starts the program in guest.c, on the
// device under test, with every cache cold. SHOAL_TEST_LONG=1 tries many more moments and limits.
#include "device/harness.h"
#include "device/kernels.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// A sanitizer takes far more stack and address space than the code that it checks.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { SANITIZED = true };
#else
enum { SANITIZED = false };
#endif

static const char *program(const char *name) {
    char *path = test_array(1024, 1);
    assert_true(readlink("/proc/self/exe", path, 900) > 0);
    snprintf(strrchr(path, '/') + 1, 100, "%s", name);
    return path;
}

static const char *new_folder(void) {
    static int serial;
    char name[32];
    snprintf(name, sizeof name, "caches-%d", serial++);
    const char *path = test_path(name);
    assert_int_equal(mkdir(path, 0700), 0);
    return path;
}

// `stack` is what to give `ulimit -s`, or NULL.
static pid_t start_guest(const char *role, int number, const char *caches, const char *stack) {
    char *command = test_array(4096, 1);
    snprintf(command, 4096,
             "%s%s; unset SHOAL_CACHE POCL_CACHE_DIR MESA_SHADER_CACHE_DIR; "
             "export SHOAL_DEVICE=%s:%u XDG_CACHE_HOME=\"$1\" CUDA_CACHE_PATH=\"$1\" "
             "__GL_SHADER_DISK_CACHE_PATH=\"$1\"; exec \"$2\" \"$3\" %s %d",
             stack ? "ulimit -S -s " : ":", stack ? stack : "",
             shoal_backend_name(test_info()->backend), test_info()->index, role, number);
    const char *arguments[] = {
        "/bin/sh", "-ec", command, "sh", caches, program("test_guest"), program(SHOAL_LIBRARY),
        NULL};
    pid_t child;
    assert_int_equal(posix_spawn(&child, arguments[0], NULL, NULL, (char **)arguments, environ), 0);
    return child;
}

static int status_of(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void expect_success(pid_t child) {
    assert_int_equal(status_of(child), 0);
}

static void play(const char *role, int number) {
    int status = status_of(start_guest(role, number, new_folder(), NULL));
    if (status)
        fail_msg("the guest as \"%s %d\" ended with status %#x", role, number, status);
}

static void play_each(const char *role, int usual, int first, int last, int step) {
    play(role, usual);
    for (int number = first; getenv("SHOAL_TEST_LONG") && number <= last; number += step)
        play(role, number);
}

TEST(exit_with_work_in_flight_and_no_clean_up) {
    play("in-flight", 0);
    play("in-flight", 1);
}

TEST(main_may_return_while_another_thread_compiles) {
    play_each("leave-main", 120, 0, 600, 15);
}

TEST(any_thread_may_exit_while_another_compiles) {
    play_each("exit-thread", 5, 0, 200, 7);
}

TEST(exit_handlers_may_call_shoal_and_join_threads_that_do) {
    play("exit-handlers", 0);
}

TEST(a_child_that_is_forked_during_a_compile_does_not_hang) {
    // Mesa's own exit handler can hang in a child, which is why POSIX allows it only _exit.
    play("fork", !SANITIZED && test_info()->backend == SHOAL_BACKEND_HOST);
}

TEST(signals_floating_point_locale_and_environment_stay_as_they_were) {
    play("settings", 0);
}

TEST(only_the_programs_own_division_by_zero_reaches_its_handler) {
    play("divide", 0);
}

TEST(a_compile_survives_ctrl_c_with_no_path_and_children_ignored) {
    play("ignore-children", 300);
}

TEST(a_compile_survives_a_handler_that_reaps_every_child) {
    play("reap-children", 300);
}

TEST(a_plug_in_loads_uses_and_unloads_the_library) {
    play("plug-in", 0);
}

TEST(eight_processes_fill_one_empty_cache) {
    const char *shared = new_folder();
    pid_t children[8];
    // Shoal's own cache is the subject, so the drivers' are warm, and it alone is emptied.
    expect_success(start_guest("glsl", 0, shared, NULL));
    char *ours = test_array(1024, 1), *aside = test_array(1024, 1);
    snprintf(ours, 1024, "%s/shoal", shared);
    snprintf(aside, 1024, "%s/aside", shared);
    assert_int_equal(rename(ours, aside), 0);
    for (int i = 0; i < 8; i++)
        children[i] = start_guest("glsl", 0, shared, NULL);
    for (int i = 0; i < 8; i++)
        expect_success(children[i]);
}

TEST(the_caches_may_be_deleted_during_a_run) {
    play("lose-caches", 0);
}

TEST(kernels_have_their_stack_whatever_the_limit) {
    const char *caches = new_folder();
    // llvmpipe takes minutes to compile arrays that pass the 2 MiB of an unlimited stack.
    int kibibytes = strstr(test_info()->name, "llvmpipe") ? 160 : 2500;
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    expect_success(start_guest("large-arrays", kibibytes, caches, SANITIZED ? "1024" : "128"));
    if (limit.rlim_max == RLIM_INFINITY && !SANITIZED)
        expect_success(start_guest("large-arrays", kibibytes, caches, "unlimited"));
}

TEST(a_thread_with_a_small_stack_may_compile_and_launch) {
    play("small-stack", SANITIZED ? 512 : 128);
}

TEST(a_limit_on_address_space_gives_a_result_or_an_error) {
    if (SANITIZED)
        skip();
    play_each("little-memory", 300, 25, 1500, 25);
}

TEST(a_forked_child_gets_a_clear_error) {
    uint32_t y = 0;
    shoal_buffer *buffer = test_buffer(NULL, 4);
    shoal_kernel *kernel = test_kernel(CHURN, NULL);
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_BUFFER(buffer), SHOAL_VALUE(5))));
    pid_t child = fork();
    if (!child) {
        bool refused = shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_OUT(&y, 1), SHOAL_VALUE(1))) &&
                       shoal_buffer_read(buffer, 0, &y, 4, NULL) && shoal_finish(NULL, 1) &&
                       shoal_run(CHURN, 1, SHOAL_NO_ARGS) && strstr(shoal_error(), "fork");
        shoal_buffer_destroy(buffer);
        shoal_kernel_destroy(kernel);
        _exit(!refused);
    }
    expect_success(child);
    assert_int_equal(*(uint32_t *)test_read(buffer), churn(0, 5));
}

DEVICE_SUITE(CASE(exit_with_work_in_flight_and_no_clean_up),
             CASE(main_may_return_while_another_thread_compiles),
             CASE(any_thread_may_exit_while_another_compiles),
             CASE(exit_handlers_may_call_shoal_and_join_threads_that_do),
             CASE(a_child_that_is_forked_during_a_compile_does_not_hang),
             CASE(signals_floating_point_locale_and_environment_stay_as_they_were),
             CASE(only_the_programs_own_division_by_zero_reaches_its_handler),
             CASE(a_compile_survives_ctrl_c_with_no_path_and_children_ignored),
             CASE(a_compile_survives_a_handler_that_reaps_every_child),
             CASE(a_plug_in_loads_uses_and_unloads_the_library),
             CASE(eight_processes_fill_one_empty_cache),
             CASE(the_caches_may_be_deleted_during_a_run),
             CASE(kernels_have_their_stack_whatever_the_limit),
             CASE(a_thread_with_a_small_stack_may_compile_and_launch),
             CASE(a_limit_on_address_space_gives_a_result_or_an_error),
             CASE(a_forked_child_gets_a_clear_error))
