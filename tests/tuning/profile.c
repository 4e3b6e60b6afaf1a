// What a profile counts.
#include "device/harness.h"

#include <string.h>

enum { COUNT = 1 << 12, LARGE = 1 << 20, BYTES = COUNT * sizeof(float) };

static const char source[] =
    "@group(0) @binding(0) var<storage> a: array<f32>;\n"
    "@group(0) @binding(1) var<storage, read_write> b: array<f32>;\n"
    "@compute @workgroup_size(64) fn copy(@builtin(global_invocation_id) id: vec3u) {\n"
    "    b[id.x] = a[id.x];\n"
    "}\n"
    "@compute @workgroup_size(64) fn add(@builtin(global_invocation_id) id: vec3u) {\n"
    "    b[id.x] += a[id.x];\n"
    "}\n";

static shoal_kernel *kernel_for(const char *entry) {
    return test_kernel(source, &(shoal_kernel_options){sizeof(shoal_kernel_options), .entry = entry,
                                                       .name = "pair.wgsl"});
}

static void assert_entry(const shoal_profile *profile, const char *name, uint64_t launches,
                         uint64_t bytes) {
    for (size_t i = 0; i < profile->count; i++) {
        const shoal_profile_entry *entry = profile->entries[i];
        if (strcmp(entry->entry, name) != 0)
            continue;
        assert_string_equal(entry->name, "pair.wgsl");
        assert_ptr_equal(entry->device, test_device);
        assert_int_equal(entry->launches, launches);
        assert_int_equal(entry->bytes, bytes);
        assert_int_equal(entry->seconds > 0, test_device_has(SHOAL_FEATURE_TIMESTAMPS));
        assert_true(!i || entry->seconds <= profile->entries[i - 1]->seconds);
        return;
    }
    fail_msg("%s is not in the profile", name);
}

// There are more launches than timers, and the launch is in the device's cache beforehand.
TEST(it_counts_the_launches_between_start_and_stop) {
    shoal_kernel *copy = kernel_for("copy"), *add = kernel_for("add");
    shoal_buffer *a = test_buffer(NULL, BYTES), *b = test_buffer(NULL, BYTES);
    shoal_profile *profile;
    for (int round = 0; round < 2; round++) {
        assert_ok(shoal_launch(add, COUNT, SHOAL_ARGS(SHOAL_BUFFER(a), SHOAL_BUFFER(b))));
        assert_ok(shoal_profile_start(NULL));
        for (int i = 0; i < 600; i++)
            assert_ok(shoal_launch(add, COUNT, SHOAL_ARGS(SHOAL_BUFFER(a), SHOAL_BUFFER(b))));
        if (!round)
            assert_ok(shoal_launch(copy, COUNT, SHOAL_ARGS(SHOAL_BUFFER(a), SHOAL_BUFFER(b))));
        assert_ok(shoal_profile_stop(NULL, &profile));
        assert_int_equal(profile->count, 2 - round);
        assert_entry(profile, "add", 600, 600 * 3ULL * BYTES);
        if (!round)
            assert_entry(profile, "copy", 1, 2ULL * BYTES);
        assert_non_null(strstr(profile->text, "add of pair.wgsl on "));
        shoal_profile_destroy(profile);
    }
}

TEST(a_stream_is_one_launch_and_a_repeat_is_many) {
    float *in = test_random_floats(LARGE), *out = TEST_ARRAY(float, LARGE);
    shoal_buffer *a = test_buffer(NULL, BYTES), *b = test_buffer(NULL, BYTES);
    shoal_sequence *sequence = test_sequence();
    assert_ok(shoal_sequence_add(sequence, "add", kernel_for("add"),
                                 &(shoal_launch_options){sizeof(shoal_launch_options), {COUNT}},
                                 SHOAL_ARGS(SHOAL_BUFFER(a), SHOAL_BUFFER(b))));
    assert_ok(shoal_sequence_repeat(
        sequence, &(shoal_repeat_options){sizeof(shoal_repeat_options), "add", "add", 25}));
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));

    shoal_profile *profile;
    assert_ok(shoal_profile_start(NULL));
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    assert_ok(shoal_launch(kernel_for("copy"), LARGE,
                           SHOAL_ARGS(SHOAL_IN(in, LARGE), SHOAL_OUT(out, LARGE))));
    assert_ok(shoal_profile_stop(NULL, &profile));
    assert_memory_equal(in, out, LARGE * sizeof *in);
    assert_entry(profile, "add", 25, 25 * 3ULL * BYTES);
    assert_entry(profile, "copy", 1, 2ULL * LARGE * sizeof *in);
    shoal_profile_destroy(profile);
}

TEST(calls_out_of_turn_are_refused) {
    shoal_profile *profile;
    assert_fails(shoal_profile_stop(NULL, &profile), SHOAL_ERROR_USAGE, "no profile has been");
    assert_null(profile);
    assert_ok(shoal_profile_start(NULL));
    assert_fails(shoal_profile_start(NULL), SHOAL_ERROR_USAGE, "stop it first");
    assert_fails(shoal_profile_stop(NULL, NULL), SHOAL_ERROR_USAGE, "the result");
    assert_ok(shoal_profile_stop(NULL, &profile));
    assert_int_equal(profile->count, 0);
    shoal_profile_destroy(profile);
    shoal_profile_destroy(NULL);
}

DEVICE_SUITE(CASE(it_counts_the_launches_between_start_and_stop),
             CASE(a_stream_is_one_launch_and_a_repeat_is_many), CASE(calls_out_of_turn_are_refused))
