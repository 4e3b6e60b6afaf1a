// Each of the library's own allocations, and each of its writes to disk, fails in turn.
#include "device/harness.h"
#include "device/kernels.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_long until_failure = -1;
static atomic_bool disk_is_full;

static bool fails_now(void) {
    return until_failure >= 0 && until_failure-- == 0;
}

// The build sends Shoal's own calls here. Drivers and libraries keep the real functions.
void *__wrap_malloc(size_t size) {
    return fails_now() ? NULL : malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails_now() ? NULL : calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t size) {
    return fails_now() ? NULL : realloc(memory, size);
}

ssize_t __wrap_write(int file, const void *data, size_t size) {
    if (!disk_is_full)
        return write(file, data, size);
    errno = ENOSPC;
    return -1;
}

enum { N = 64 };

typedef struct Scene {
    shoal_context *context;
    shoal_kernel *kernel;
    shoal_buffer *buffer;
    shoal_sequence *sequence;
    uint32_t x[N], y[N];
} Scene;

#define STEP(call) \
    do { \
        shoal_status status = (call); \
        if (status) \
            return status; \
    } while (0)

// Leaves y = 11 * x.
static shoal_status play(Scene *scene, const char *cache) {
    char name[32];
    snprintf(name, sizeof name, "%s:%u", shoal_backend_name(test_info()->backend),
             test_info()->index);
    shoal_ticket ticket;
    shoal_launch_options plain = {.threads = {N}};
    shoal_launch_options later = {
        .threads = {N}, .ticket = &ticket, .asynchronous = true, .checked = true};
    STEP(shoal_context_create(&(shoal_context_options){.device = name, .cache_folder = cache},
                              &scene->context));
    STEP(shoal_kernel_create(AXPY, &(shoal_kernel_options){.context = scene->context},
                             &scene->kernel));
    STEP(shoal_buffer_create(scene->x, sizeof scene->x,
                             &(shoal_buffer_options){.context = scene->context}, &scene->buffer));
    STEP(shoal_launch_with(
        scene->kernel, &later,
        SHOAL_ARGS(SHOAL_BUFFER(scene->buffer), SHOAL_OUT(scene->y, N), SHOAL_VALUE(1))));
    STEP(shoal_wait(&ticket, SHOAL_FOREVER));
    STEP(shoal_sequence_create(&(shoal_sequence_options){.context = scene->context},
                               &scene->sequence));
    STEP(shoal_sequence_add(scene->sequence, NULL, scene->kernel, &plain,
                            SHOAL_ARGS(SHOAL_IN(scene->x, N), SHOAL_PIPE("y"), SHOAL_VALUE(2))));
    STEP(shoal_sequence_repeat(scene->sequence, &(shoal_repeat_options){.times = 5}));
    return shoal_sequence_run(scene->sequence, NULL,
                              SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_INOUT(scene->y, N))));
}

// A run gives the right answer or says that memory ran out; a leak checker sees to the rest.
static shoal_status play_and_check(const char *cache) {
    Scene scene = {0};
    for (uint32_t i = 0; i < N; i++)
        scene.x[i] = i + 1;
    shoal_status status = play(&scene, cache);
    // WebGPU needs memory to submit commands, and any failure to do that loses a device.
    bool ran_out =
        status == SHOAL_ERROR_OUT_OF_MEMORY || (test_info()->backend == SHOAL_BACKEND_WEBGPU &&
                                                strstr(shoal_error(), "out of host memory"));
    if (status && !ran_out)
        fail_msg("%s: %s", shoal_status_name(status), shoal_error());
    shoal_sequence_destroy(scene.sequence);
    shoal_buffer_destroy(scene.buffer);
    shoal_kernel_destroy(scene.kernel);
    if (scene.context)
        shoal_context_destroy(scene.context);
    for (uint32_t i = 0; !status && i < N; i++)
        assert_int_equal(scene.y[i], 11 * (i + 1));
    return status;
}

TEST(each_allocation_fails_in_turn) {
    const char *cache = test_path("cache");
    assert_ok(play_and_check(cache));
    long failures = 0;
    for (long turn = 0; until_failure < 0; turn++) {
        until_failure = turn;
        failures += play_and_check(cache) != SHOAL_OK;
    }
    until_failure = -1;
    assert_true(failures > 20);
}

TEST(a_full_disk_fails_no_run_and_spoils_no_saved_kernel) {
#ifdef _WIN32
    skip(); // files are not written with write() there
#endif
    const char *cache = test_path("full"), *saved = test_path("saved");
    shoal_kernel *kernel = test_kernel(AXPY, NULL), *loaded;
    assert_ok(shoal_kernel_save(kernel, saved));
    disk_is_full = true;
    shoal_status ran = play_and_check(cache), saving = shoal_kernel_save(kernel, saved);
    disk_is_full = false;
    assert_ok(ran);
    assert_fails(saving, SHOAL_ERROR_FILE, "No space");
    assert_int_equal(rmdir(cache), 0);
    assert_ok(shoal_kernel_from_file(saved, NULL, &loaded));
    shoal_kernel_destroy(loaded);
}

DEVICE_SUITE(CASE(each_allocation_fails_in_turn),
             CASE(a_full_disk_fails_no_run_and_spoils_no_saved_kernel))
