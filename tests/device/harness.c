#include "device/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GUARD = 256, SENTINEL = 0xa5, MAX_DEVICES = 32 };

typedef enum Kind { ARRAY, KERNEL, BUFFER, SEQUENCE } Kind;

typedef struct Owned {
    struct Owned *next;
    Kind kind;
    void *object;
    size_t size;
} Owned;

shoal_device *test_device;
static Owned *owned;
static uint64_t random_state;
static char folder[512];

void check_status(shoal_status status, shoal_status wanted, const char *words, const char *file,
                  int line) {
    if (status == wanted && (!status || strstr(shoal_error(), words)))
        return;
#ifdef __EMSCRIPTEN__ // which has no GLSL, and on WebGPU no 64-bit numbers or overlapping arrays
    static const char *const lacks[] = {"this build of Shoal leaves", "lacks i64", "lacks f64",
                                        "a browser does not let"};
    for (size_t i = 0; status == SHOAL_ERROR_UNSUPPORTED && i < sizeof lacks / sizeof *lacks; i++)
        if (strstr(shoal_error(), lacks[i]))
            skip();
#endif
    print_error("expected %s \"%s\", got %s: %s\n", shoal_status_name(wanted), words,
                shoal_status_name(status), status ? shoal_error() : "");
    _fail(file, line);
}

const shoal_device_info *test_info(void) {
    return shoal_device_get_info(test_device);
}

bool test_device_has(uint64_t features) {
    return (test_info()->features & features) == features;
}

bool test_device_cuts_loops(void) {
    return strstr(test_info()->name, "llvmpipe");
}

static void *own(Kind kind, void *object, size_t size) {
    Owned *entry = malloc(sizeof *entry);
    if (!entry || !object)
        abort();
    *entry = (Owned){owned, kind, object, size};
    owned = entry;
    return object;
}

void *test_array(size_t count, size_t size) {
    size *= count;
    char *whole = own(ARRAY, calloc(1, size + 2 * GUARD), size);
    memset(whole, SENTINEL, GUARD);
    memset(whole + GUARD + size, SENTINEL, GUARD);
    return whole + GUARD;
}

shoal_kernel *test_kernel(const char *source, const shoal_kernel_options *options) {
    shoal_kernel *kernel;
    assert_ok(shoal_kernel_create(source, options, &kernel));
    return own(KERNEL, kernel, 0);
}

shoal_buffer *test_buffer(const void *data, uint64_t size) {
    shoal_buffer *buffer;
    assert_ok(shoal_buffer_create(data, size, NULL, &buffer));
    return own(BUFFER, buffer, 0);
}

shoal_sequence *test_sequence(void) {
    shoal_sequence *sequence;
    assert_ok(shoal_sequence_create(NULL, &sequence));
    return own(SEQUENCE, sequence, 0);
}

void *test_read(shoal_buffer *buffer) {
    void *data = test_array(shoal_buffer_size(buffer), 1);
    assert_ok(shoal_buffer_read(buffer, 0, data, shoal_buffer_size(buffer), NULL));
    return data;
}

const char *test_path(const char *name) {
    if (!*folder) {
        snprintf(folder, sizeof folder, "%s/shoal-test-XXXXXX", P_tmpdir);
        assert_non_null(mkdtemp(folder));
    }
    size_t size = strlen(folder) + strlen(name) + 2;
    char *path = test_array(size, 1);
    snprintf(path, size, "%s/%s", folder, name);
    return path;
}

const char *test_file(const char *name, const void *data, size_t size) {
    const char *path = test_path(name);
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

void *test_read_file(const char *path, size_t most, size_t *size) {
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    void *data = test_array(most, 1);
    *size = fread(data, 1, most, file);
    fclose(file);
    return data;
}

uint32_t test_random(void) {
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((random_state ^ random_state >> 29) >> 32);
}

float *test_random_floats(size_t count) {
    float *floats = TEST_ARRAY(float, count);
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)(test_random() >> 8) * 0x1p-23F - 1;
    return floats;
}

uint32_t *test_random_words(size_t count) {
    uint32_t *words = TEST_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        words[i] = test_random();
    return words;
}

static int set_up(void **state) {
    (void)state;
    random_state = 1;
    return shoal_device_use(test_device);
}

static bool sentinels_hold(const unsigned char *whole, size_t size) {
    for (size_t i = 0; i < GUARD; i++)
        if (whole[i] != SENTINEL || whole[GUARD + size + i] != SENTINEL)
            return false;
    return true;
}

static int tear_down(void **state) {
    (void)state;
    shoal_status status = test_device ? shoal_finish(test_device, SHOAL_FOREVER) : SHOAL_OK;
    bool intact = true;
    if (status)
        print_error("the test left a failure behind: %s\n", shoal_error());
    while (owned) {
        Owned *entry = owned;
        owned = entry->next;
        if (entry->kind == ARRAY) {
            intact &= sentinels_hold(entry->object, entry->size);
            free(entry->object);
        } else if (entry->kind == KERNEL) {
            shoal_kernel_destroy(entry->object);
        } else if (entry->kind == BUFFER) {
            shoal_buffer_destroy(entry->object);
        } else {
            shoal_sequence_destroy(entry->object);
        }
        free(entry);
    }
    if (!intact)
        print_error("something wrote outside an array\n");
    return status || !intact;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

// These devices call a C compiler for each kernel, which takes ten times as long as the others do.
static size_t sampling_step(void) {
    const char *step = getenv("SHOAL_TEST_SAMPLE"), *tier = getenv("SHOAL_HOST_TIER");
    if (!step || !test_device || test_info()->type != SHOAL_DEVICE_CPU)
        return 1;
    bool compiles = test_info()->backend == SHOAL_BACKEND_OPENCL ||
                    (test_info()->backend == SHOAL_BACKEND_HOST && tier);
    return compiles ? strtoul(step, NULL, 10) : 1;
}

static int run_group(const char *name, const struct CMUnitTest *tests, size_t count, int argc,
                     char **argv) {
    struct CMUnitTest *wrapped = calloc(count, sizeof *wrapped);
    if (!wrapped)
        abort();
    size_t taken = 0, step = sampling_step();
    for (size_t i = 0; i < count; i++)
        if (step < 2 || i % step == step / 4)
            wrapped[taken++] = (struct CMUnitTest){tests[i].name, tests[i].test_func, set_up,
                                                   tear_down, tests[i].initial_state};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    printf("== %s\n", name);
    fflush(stdout);
    int failed = _cmocka_run_group_tests(name, wrapped, taken, NULL, NULL);
    free(wrapped);
    if (*folder)
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    *folder = 0;
    return failed;
}

static int count_missing_backends(shoal_device *const *devices, size_t count) {
    const char *expected = getenv("SHOAL_TEST_BACKENDS");
    int missing = 0;
    for (int backend = SHOAL_BACKEND_VULKAN; expected && backend <= SHOAL_BACKEND_WEBGPU;
         backend++) {
        bool found = !strstr(expected, shoal_backend_name(backend));
        for (size_t i = 0; i < count; i++)
            found |= (int)shoal_device_get_info(devices[i])->backend == backend;
        if (!found)
            print_error("%s has no device: %s\n", shoal_backend_name(backend),
                        shoal_backend_problem(NULL, backend));
        missing += !found;
    }
    return missing;
}

int run_on_every_device(const struct CMUnitTest *tests, size_t count, int argc, char **argv) {
    shoal_device *devices[MAX_DEVICES];
    size_t device_count = 1;
    shoal_device_query only = {.name = getenv("SHOAL_TEST_DEVICE")};
    shoal_status status = only.name ? shoal_device_find(&only, devices)
                                    : shoal_devices(NULL, devices, MAX_DEVICES, &device_count);
    if (status || !device_count) {
        print_error("no device to test: %s\n", status ? shoal_error() : "see `shoal devices`");
        return 1;
    }
    int failed = only.name ? 0 : count_missing_backends(devices, device_count);
    for (size_t i = 0; i < device_count && i < MAX_DEVICES; i++) {
        test_device = devices[i];
        char name[300];
        snprintf(name, sizeof name, "%s:%u %s", shoal_backend_name(test_info()->backend),
                 test_info()->index, test_info()->name);
        failed += run_group(name, tests, count, argc, argv);
    }
    shoal_context_destroy(NULL);
    return failed != 0;
}

int run_once(const struct CMUnitTest *tests, size_t count, int argc, char **argv) {
    int failed = run_group("no particular device", tests, count, argc, argv);
    shoal_context_destroy(NULL);
    return failed != 0;
}
