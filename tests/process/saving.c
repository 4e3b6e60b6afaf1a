// Where a saved kernel is written, and which of its binaries are trusted.
#include "base/hash.h"
#include "device/harness.h"
#include "device/kernels.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST = 1 << 20, BINARY_SECTION = 9 };

static Bytes read_file(const char *path) {
    size_t size;
    const void *data = test_read_file(path, LARGEST, &size);
    return (Bytes){data, size};
}

static mode_t mode_of(const char *path) {
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    return facts.st_mode;
}

static shoal_kernel *small_kernel(void) {
    return test_kernel("@compute @workgroup_size(1) fn main() {}", NULL);
}

TEST(links_are_followed_and_permissions_kept) {
    const char *real = test_file("real", "old", 3), *link = test_path("link");
    assert_true(chmod(real, 0640) == 0 && symlink("real", link) == 0);
    assert_ok(shoal_kernel_save(small_kernel(), link));
    assert_true(S_ISLNK(mode_of(link)) && read_file(real).size > 3);
    assert_int_equal(mode_of(real) & 0777, 0640);

    assert_int_equal(remove(real), 0);
    assert_ok(shoal_kernel_save(small_kernel(), link));
    assert_true(S_ISLNK(mode_of(link)) && S_ISREG(mode_of(real)));

    assert_int_equal(symlink("loop", test_path("loop")), 0);
    assert_fails(shoal_kernel_save(small_kernel(), test_path("loop")), SHOAL_ERROR_FILE, "links");
    assert_fails(shoal_kernel_save(small_kernel(), test_path("")), SHOAL_ERROR_FILE, "directory");
}

TEST(a_pipe_is_written_and_one_without_a_reader_is_an_error) {
    int ends[2];
    char path[32], start[8];
    assert_int_equal(pipe(ends), 0);
    snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    assert_ok(shoal_kernel_save(small_kernel(), path));
    assert_int_equal(read(ends[0], start, sizeof start), sizeof start);
    assert_memory_equal(start + 1, "SHOAL", 5);
    close(ends[0]);
    assert_fails(shoal_kernel_save(small_kernel(), path), SHOAL_ERROR_FILE, "pipe");
    close(ends[1]);
}

TEST(a_write_past_the_limit_on_size_leaves_the_old_file) {
    const char *path = test_file("kept", "old", 3);
    shoal_kernel *kernel = small_kernel();
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, before.rlim_max});
    shoal_status status = shoal_kernel_save(kernel, path);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(status, SHOAL_ERROR_FILE, "too large");
    assert_int_equal(read_file(path).size, 3);
}

static void count_loads(void *count, shoal_log_level level, const char *message) {
    (void)level;
    *(int *)count += strncmp(message, "loaded", strlen("loaded")) == 0;
}

// Runs it as `user`, with no disk cache, and saves it again. Tells whether it used a binary.
static bool run_as(const char *user, Bytes code, const char *path) {
    char name[32];
    snprintf(name, sizeof name, "%s:%u", shoal_backend_name(test_info()->backend),
             test_info()->index);
    setenv("XDG_STATE_HOME", test_path(user), true);
    shoal_context *context;
    shoal_kernel *kernel;
    int loads = 0;
    uint32_t y = 1;
    assert_ok(shoal_context_create(&(shoal_context_options){.device = name, .cache_folder = ""},
                                   &context));
    assert_ok(shoal_set_log(context, count_loads, &loads));
    assert_ok(shoal_kernel_from_bytes(code.data, code.size,
                                      &(shoal_kernel_options){.context = context}, &kernel));
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_INOUT(&y, 1), SHOAL_VALUE(2))));
    assert_ok(shoal_kernel_save(kernel, path));
    shoal_kernel_destroy(kernel);
    shoal_context_destroy(context);
    assert_int_equal(y, churn(1, 2));
    return loads;
}

// Changes the last byte of the first binary, and mends the checksum. False if there is no binary.
static bool alter_binary(Bytes file) {
    uint8_t *data = (uint8_t *)file.data;
    size_t end = file.size - sizeof(uint64_t);
    uint64_t head[2]; // a section's tag and size
    for (size_t at = 16; at < end; at += sizeof head + head[1]) {
        memcpy(head, data + at, sizeof head);
        if (head[0] == BINARY_SECTION) {
            data[at + sizeof head + head[1] - 1] ^= 1;
            memcpy(data + end, &(uint64_t){hash_bytes(data, end)}, sizeof(uint64_t));
            return true;
        }
    }
    return false;
}

TEST(only_binaries_that_this_user_made_are_used) {
    const char *path = test_path("ann.shoal"), *again = test_path("again.shoal");
    assert_false(run_as("ann", (Bytes){CHURN, strlen(CHURN)}, path));
    Bytes altered = read_file(path);
    if (!alter_binary(altered))
        skip(); // the driver gives no binaries
    assert_int_equal(mode_of(test_path("ann/shoal/signing-key")) & 0777, 0600);
    assert_true(run_as("ann", read_file(path), again));
    assert_false(run_as("ann", altered, again));
    assert_false(run_as("bob", read_file(path), again)); // who has no key yet
    assert_false(run_as("bob", read_file(path), again));
    assert_true(run_as("bob", read_file(again), again));

    // To open a kernel and save it again is not to vouch for it.
    shoal_kernel *kernel;
    Bytes anns = read_file(path);
    assert_ok(shoal_kernel_from_bytes(anns.data, anns.size, NULL, &kernel));
    assert_ok(shoal_kernel_save(kernel, again));
    shoal_kernel_destroy(kernel);
    assert_false(run_as("bob", read_file(again), again));
}

TEST(saved_opencl_c_does_not_pass_for_wgsl) {
    if (!test_device_has(SHOAL_FEATURE_OPENCL_C))
        skip();
    const char *path = test_path("disguised.wgsl");
    shoal_kernel *kernel = test_kernel("kernel void k(global int *y) { y[0] = 1; }", NULL);
    assert_ok(shoal_kernel_save(kernel, path));
    assert_fails(shoal_kernel_from_file(path, NULL, &kernel), SHOAL_ERROR_FILE, "not wgsl");
    Bytes saved = read_file(path);
    assert_fails(shoal_kernel_from_bytes(saved.data, saved.size,
                                         &(shoal_kernel_options){.language = SHOAL_LANGUAGE_SPIRV},
                                         &kernel),
                 SHOAL_ERROR_FILE, "trust");
}

DEVICE_SUITE(CASE(links_are_followed_and_permissions_kept),
             CASE(a_pipe_is_written_and_one_without_a_reader_is_an_error),
             CASE(a_write_past_the_limit_on_size_leaves_the_old_file),
             CASE(only_binaries_that_this_user_made_are_used),
             CASE(saved_opencl_c_does_not_pass_for_wgsl))
