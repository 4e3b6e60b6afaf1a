// What happens to a whole process: exit, fork, unloading, and a cache that others share.
#include "device/harness.h"
#include "device/kernels.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *program(const char *name) {
    char *path = test_array(1024, 1);
    assert_true(readlink("/proc/self/exe", path, 900) > 0);
    snprintf(strrchr(path, '/') + 1, 100, "%s", name);
    return path;
}

// Starts the guest program, which is not linked to Shoal, on the device under test.
static pid_t start_guest(const char *role, const char *cache) {
    char device[32];
    snprintf(device, sizeof device, "%s:%u", shoal_backend_name(test_info()->backend),
             test_info()->index);
    const char *arguments[] = {
        program("test_guest"), program(SHOAL_LIBRARY), role, device, cache, NULL};
    pid_t child;
    assert_int_equal(posix_spawn(&child, arguments[0], NULL, NULL, (char **)arguments, environ), 0);
    return child;
}

static void expect_success(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(exit_with_work_in_flight_and_no_clean_up) {
    expect_success(start_guest("exit", NULL));
}

TEST(a_plug_in_loads_uses_and_unloads_the_library) {
    expect_success(start_guest("plug-in", NULL));
}

TEST(eight_processes_fill_one_empty_cache) {
    pid_t children[8];
    for (int i = 0; i < 8; i++)
        children[i] = start_guest("glsl", test_path("shared"));
    for (int i = 0; i < 8; i++)
        expect_success(children[i]);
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
             CASE(a_plug_in_loads_uses_and_unloads_the_library),
             CASE(eight_processes_fill_one_empty_cache), CASE(a_forked_child_gets_a_clear_error))
