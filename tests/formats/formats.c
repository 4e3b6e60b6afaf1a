// Saved kernels of each format version that was ever released, whole and damaged.
//
// The files are never written again. Each kernel turns 1, 2, 3 into 7, 14, 21.
#include "base/hash.h"
#include "device/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 4096 };

static const char *const files[] = {"version1/wgsl.shoal", "version1/glsl.shoal",
                                    "version1/vertex.shoal", "version1/opencl.shoal"};

static Bytes read_saved(const char *name) {
    char path[1024];
    snprintf(path, sizeof path, "%s/%s", FOLDER, name);
    size_t size;
    const void *data = test_read_file(path, LARGEST, &size);
    return (Bytes){data, size};
}

static void seal(uint8_t *data, size_t size) {
    uint64_t checksum = hash_bytes(data, size - sizeof checksum);
    memcpy(data + size - sizeof checksum, &checksum, sizeof checksum);
}

TEST(every_released_file_opens_whole) {
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        Bytes saved = read_saved(files[i]);
        shoal_kernel *kernel;
        uint32_t y[] = {1, 2, 3};
        assert_ok(shoal_kernel_from_bytes(saved.data, saved.size, NULL, &kernel));
        assert_ok(shoal_launch(kernel, 3, SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_INOUT(y, 3)))));
        assert_memory_equal(y, ((uint32_t[]){7, 14, 21}), sizeof y);
        if (i == 0) // it was saved as checked
            assert_fails(shoal_launch(kernel, 4, SHOAL_ARGS(SHOAL_INOUT(y, 3))), SHOAL_ERROR_FAULT,
                         "scale.wgsl:4:");
        shoal_kernel_destroy(kernel);
    }
}

TEST(a_later_version_says_to_upgrade) {
    Bytes saved = read_saved(files[0]);
    shoal_kernel *kernel;
    ((uint8_t *)saved.data)[8] = 200;
    seal((uint8_t *)saved.data, saved.size);
    assert_fails(shoal_kernel_from_bytes(saved.data, saved.size, NULL, &kernel),
                 SHOAL_ERROR_UNSUPPORTED, "upgrade");
}

TEST(every_cut_and_every_changed_byte_is_noticed) {
    Bytes saved = read_saved(files[0]);
    uint8_t *data = (uint8_t *)saved.data;
    shoal_kernel *kernel;
    for (size_t at = 8; at < saved.size; at++) {
        assert_fails(shoal_kernel_from_bytes(data, at, NULL, &kernel), SHOAL_ERROR_FILE, "damaged");
        data[at] ^= 4;
        assert_fails(shoal_kernel_from_bytes(data, saved.size, NULL, &kernel), SHOAL_ERROR_FILE,
                     "damaged");
        data[at] ^= 4;
    }
}

// With the checksum put right, damage reaches the parser. The sanitizers watch for the rest.
TEST(damage_under_a_good_checksum_is_refused_or_harmless) {
    shoal_context *context;
    assert_ok(shoal_context_create(&(shoal_context_options){.device = "none", .cache_folder = ""},
                                   &context));
    Bytes saved[] = {read_saved(files[0]), read_saved(files[1]), read_saved(files[3])};
    uint32_t rounds = getenv("SHOAL_TEST_LONG") ? 300000 : 3000, refused = 0;
    for (uint32_t round = 0; round < rounds; round++) {
        Bytes whole = saved[round % COUNT_OF(saved)];
        size_t size = test_random() % 8 ? whole.size : 24 + test_random() % (whole.size - 24);
        uint8_t *data = malloc(size);
        assert_non_null(data);
        memcpy(data, whole.data, size);
        for (uint32_t changes = 1 + test_random() % 3; changes--;)
            data[16 + test_random() % (size - 16)] = test_random() >> test_random() % 32;
        seal(data, size);
        shoal_kernel *kernel;
        if (shoal_kernel_from_bytes(data, size, &(shoal_kernel_options){.context = context},
                                    &kernel))
            refused++;
        else
            assert_non_null(shoal_kernel_get_info(kernel)->entry);
        shoal_kernel_destroy(kernel);
        free(data);
    }
    shoal_context_destroy(context);
    assert_in_range(refused, rounds / 2, rounds - 1);
}

SUITE(CASE(every_released_file_opens_whole), CASE(a_later_version_says_to_upgrade),
      CASE(every_cut_and_every_changed_byte_is_noticed),
      CASE(damage_under_a_good_checksum_is_refused_or_harmless))
