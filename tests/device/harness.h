// Runs one list of cmocka tests on every device present.
//
// SHOAL_TEST_DEVICE=D limits the run to one device. SHOAL_TEST_BACKENDS=vulkan,opencl names back
// ends whose absence is a failure. With SHOAL_TEST_SAMPLE=N, OpenCL on a CPU and the CPU device's
// compiled tier run one test in N. An argument is a pattern for the names of the tests to run.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "shoal.h"

// The device under test. It is also this thread's current device.
extern shoal_device *test_device;

int run_on_every_device(const struct CMUnitTest *tests, size_t count, int argc, char **argv);
// For tests that choose their own devices. `test_device` is NULL.
int run_once(const struct CMUnitTest *tests, size_t count, int argc, char **argv);

#define SUITE_OF(run, ...) \
    int main(int argc, char **argv) { \
        static const struct CMUnitTest tests[] = {__VA_ARGS__}; \
        return run(tests, sizeof tests / sizeof *tests, argc, argv); \
    }
#define DEVICE_SUITE(...) SUITE_OF(run_on_every_device, __VA_ARGS__)
#define SUITE(...) SUITE_OF(run_once, __VA_ARGS__)

// TEST(name) { ... } defines a test, and CASE(name) lists it.
#define TEST(name) static void name(__attribute__((unused)) void **state)
#define CASE(name) cmocka_unit_test(name)

void check_status(shoal_status status, shoal_status wanted, const char *words, const char *file,
                  int line);
// These print shoal_error() when they fail.
#define assert_ok(call) check_status(call, SHOAL_OK, "", __FILE__, __LINE__)
#define assert_fails(call, status, words) check_status(call, status, words, __FILE__, __LINE__)

const shoal_device_info *test_info(void);
bool test_device_has(uint64_t features);
// Whether the driver cuts long loops short, which Shoal must report.
bool test_device_cuts_loops(void);

// Zeroed, with sentinels on both sides. After each test the harness checks those and frees it.
void *test_array(size_t count, size_t size);
#define TEST_ARRAY(Type, count) ((Type *)test_array(count, sizeof(Type)))
// The harness destroys these after each test, too. `data` and `options` may be NULL.
shoal_kernel *test_kernel(const char *source, const shoal_kernel_options *options);
shoal_buffer *test_buffer(const void *data, uint64_t size);
shoal_sequence *test_sequence(void);
// All of a buffer, as a test_array.
void *test_read(shoal_buffer *buffer);
// A path in a folder that is removed when the program ends.
const char *test_path(const char *name);
const char *test_file(const char *name, const void *data, size_t size);
// All of a file, as a test_array with room for `most` bytes.
void *test_read_file(const char *path, size_t most, size_t *size);

// The same numbers in each test, on each device.
uint32_t test_random(void);
// In [-1, 1).
float *test_random_floats(size_t count);
uint32_t *test_random_words(size_t count);
