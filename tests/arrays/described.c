// Arrays that come with a description, and the types that the macros find for C's own arrays.
#include "device/harness.h"
#include "device/kernels.h"

#include <string.h>

#define F32_ARRAY(...) (&(shoal_array){SHOAL_TYPE_F32, __VA_ARGS__})

static const char twice[] =
    READ(0, x, "array<f32>") WRITE(1, y, "array<f32>") MAIN("64", "y[i] = 2 * x[i];");

TEST(a_c_array_of_any_rank_has_its_type_checked) {
    double wide[2][5] = {{0}}, cube[2][5][3][2] = {{{{0}}}};
    float grid[2][5][3] = {{{1, 2, 3}, {4}}}, y[4];
    shoal_arg wrong[] = {SHOAL_IN(wide, 2), SHOAL_IN(cube, 2)};
    for (size_t i = 0; i < 2; i++)
        assert_fails(shoal_run(twice, 4, SHOAL_ARGS(wrong[i], SHOAL_OUT(y, 4))),
                     SHOAL_ERROR_ARGUMENT, "the data is f64");
    assert_ok(shoal_run(twice, 4, SHOAL_ARGS(SHOAL_IN(grid, 2), SHOAL_OUT(y, 4))));
    assert_memory_equal(y, ((float[]){2, 4, 6, 8}), sizeof y);
}

// The larger count is streamed where the device can, and the asynchronous launch is delivered
// after its description has gone.
TEST(columns_of_one_table_in_either_direction) {
    static const size_t counts[] = {7, 300001};
    for (size_t n = 0; n < 4; n++) {
        size_t count = counts[n % 2];
        float(*table)[3] = test_array(count + 2, sizeof *table);
        for (size_t i = 0; i < count + 2; i++)
            memcpy(table[i], (float[]){(float)i, -1, -2}, sizeof *table);
        shoal_array backwards = {SHOAL_TYPE_F32, SHOAL_SHAPE(count), SHOAL_STRIDES(-12)};
        shoal_array forwards = {SHOAL_TYPE_F32, SHOAL_SHAPE(count + 2), SHOAL_STRIDES(12)};
        shoal_launch_options options = {.threads = {count}, .asynchronous = n >= 2};
        assert_ok(shoal_launch_with(test_kernel(twice, NULL), &options,
                                    SHOAL_ARGS(SHOAL_IN_ARRAY(table[count - 1], &backwards),
                                               SHOAL_OUT_ARRAY(&table[0][2], &forwards))));
        forwards = (shoal_array){0};
        assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
        for (size_t i = 0; i < count + 2; i++)
            assert_true(table[i][0] == (float)i && table[i][1] == -1 &&
                        table[i][2] == (i < count ? 2 * (float)(count - 1 - i) : 0));
    }
}

typedef struct Body {
    float place[3];
    uint8_t unused;
    uint32_t id;
} Body;

static const char move[] = "struct Body { id: u32, place: vec3f }\n" WRITE(0, bodies, "array<Body>")
    MAIN("4", "bodies[i].place.y += f32(bodies[i].id);");

#define BODIES(count) \
    (&(shoal_array){SHOAL_SHAPE(count), \
                    SHOAL_RECORDS(Body, SHOAL_MEMBER(Body, place, SHOAL_TYPE_F32), \
                                  SHOAL_MEMBER(Body, id, SHOAL_TYPE_U32))})

TEST(a_c_struct_is_matched_by_its_members_names) {
    Body bodies[] = {{{1, 2, 3}, 7, 10}, {{4, 5, 6}, 8, 20}};
    assert_ok(shoal_run(move, 2, SHOAL_ARGS(SHOAL_INOUT_ARRAY(bodies, BODIES(2)))));
    assert_true(bodies[0].place[1] == 12 && bodies[1].place[1] == 25 && bodies[1].unused == 8);
    shoal_array wrong = {SHOAL_SHAPE(2),
                         SHOAL_RECORDS(Body, SHOAL_MEMBER(Body, place, SHOAL_TYPE_F32),
                                       SHOAL_MEMBER(Body, id, SHOAL_TYPE_I32))};
    assert_fails(shoal_run(move, 2, SHOAL_ARGS(SHOAL_INOUT_ARRAY(bodies, &wrong))),
                 SHOAL_ERROR_ARGUMENT, "`bodies.id` is u32");
}

TEST(a_buffer_is_packed_checked_and_unpacked) {
    shoal_kernel *kernel = test_kernel(move, NULL);
    Body bodies[] = {{{1, 2, 3}, 7, 10}, {{4, 5, 6}, 8, 20}};
    shoal_arg arg = SHOAL_NAMED("bodies", SHOAL_INOUT_ARRAY(bodies, BODIES(2)));
    shoal_match match = {sizeof match};
    assert_ok(shoal_kernel_match(kernel, &arg, &match));
    assert_true(match.count == 2 && match.bytes == 64 && match.rank == 1);
    uint32_t words[16];
    assert_fails(shoal_kernel_pack(kernel, &arg, words, 60), SHOAL_ERROR_USAGE, "64 bytes");
    assert_ok(shoal_kernel_pack(kernel, &arg, words, sizeof words));
    assert_true(words[8] == 20 && words[9] == 0);

    shoal_buffer *buffer = test_buffer(words, sizeof words);
    assert_fails(
        shoal_launch(kernel, 2, SHOAL_ARGS(SHOAL_DESCRIBED(SHOAL_BUFFER(buffer), BODIES(2)))),
        SHOAL_ERROR_ARGUMENT, "never repacked");
    assert_ok(shoal_launch(kernel, 2, SHOAL_ARGS(SHOAL_BUFFER(buffer))));
    assert_ok(shoal_kernel_unpack(kernel, &arg, test_read(buffer), sizeof words));
    assert_true(bodies[0].place[1] == 12 && bodies[1].place[1] == 25);
}

TEST(a_sequence_fills_and_drains_its_pipes_through_views) {
    float table[2][3] = {{1, 2, 3}, {0, 0, 0}}, first[] = {10, 0, 20, 0, 30};
    shoal_sequence *sequence = test_sequence();
    assert_ok(shoal_sequence_add(
        sequence, NULL, test_kernel(ADD, NULL), SHOAL_THREADS(3),
        SHOAL_ARGS(SHOAL_IN_ARRAY(first, F32_ARRAY(SHOAL_SHAPE(3), SHOAL_STRIDES(8))),
                   SHOAL_PIPE("b"), SHOAL_PIPE("c"))));
    const shoal_array *backwards = F32_ARRAY(SHOAL_SHAPE(3), SHOAL_STRIDES(-4));
    const shoal_array *repeated = F32_ARRAY(SHOAL_SHAPE(3), SHOAL_STRIDES(0));
    shoal_arg b = SHOAL_NAMED("b", SHOAL_IN_ARRAY(&table[0][1], repeated));
    assert_ok(shoal_sequence_run(
        sequence, NULL, SHOAL_ARGS(b, SHOAL_NAMED("c", SHOAL_OUT_ARRAY(&table[1][2], backwards)))));
    assert_memory_equal(table[1], ((float[]){32, 22, 12}), sizeof table[1]);
    assert_fails(
        shoal_sequence_run(sequence, NULL,
                           SHOAL_ARGS(b, SHOAL_NAMED("c", SHOAL_OUT_ARRAY(table[1], repeated)))),
        SHOAL_ERROR_ARGUMENT, "overlaps itself");
}

TEST(a_described_value_is_read_anew_for_each_launch) {
    uint32_t x = 1;
    int16_t numbers[] = {3, 5};
    shoal_buffer *in = test_buffer(&x, sizeof x), *out = test_buffer(NULL, sizeof x);
    shoal_arg factor = SHOAL_DESCRIBED(SHOAL_VALUES(numbers, 1), &(shoal_array){SHOAL_TYPE_I16});
    shoal_kernel *kernel = test_kernel(AXPY, NULL);
    for (int round = 0; round < 2; round++, numbers[0] = 300)
        assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_BUFFER(in), SHOAL_BUFFER(out), factor)));
    assert_int_equal(*(uint32_t *)test_read(out), 303);
}

TEST(a_value_may_end_in_the_padding_that_wgsl_gives_it) {
    static const char source[] = "struct S { gain: f32, @size(28) bias: f32 }\n" UNIFORM(0, s, "S")
        WRITE(1, y, "array<f32>") MAIN("1", "y[0] = s.bias;");
    struct {
        float gain, bias[7];
    } settings = {2, {9}};
    float y;
    assert_ok(shoal_run(source, 1, SHOAL_ARGS(SHOAL_VALUES(&settings, 1), SHOAL_OUT(&y, 1))));
    assert_true(y == 9);
}

TEST(a_map_declares_a_described_array_by_its_items) {
    float z[2][4] = {{1, 2, 0, 0}, {3, 4, 0, 0}};
    const shoal_array *pairs = F32_ARRAY(SHOAL_SHAPE(2), SHOAL_STRIDES(16), .item_size = 8);
    assert_ok(
        shoal_map("z[i] = z[i].yx", 2, SHOAL_ARGS(SHOAL_NAMED("z", SHOAL_INOUT_ARRAY(z, pairs)))));
    assert_memory_equal(z, ((float[]){2, 1, 0, 0, 4, 3, 0, 0}), sizeof z);
}

TEST(a_description_that_cannot_be_right_is_refused) {
    float x[4] = {0}, y[4];
    shoal_array endless = {.item_size = 4, .field_count = 1, .name = "self"};
    endless.fields = &endless;
    const shoal_array *wrong[] = {
        NULL,
        &endless,
        &(shoal_array){(shoal_type)99},
        F32_ARRAY(.rank = 2),
        F32_ARRAY(.item_size = 6),
        F32_ARRAY(.flags = 64),
        F32_ARRAY(.offset = 4),
        F32_ARRAY(SHOAL_SHAPE(SIZE_MAX / 2, SIZE_MAX / 2, 8)),
        F32_ARRAY(SHOAL_SHAPE(4), SHOAL_STRIDES(PTRDIFF_MIN)),
        &(shoal_array){SHOAL_RECORDS(float, {SHOAL_TYPE_F32, .name = "late", .offset = 2})},
    };
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++)
        assert_fails(shoal_run(twice, 1, SHOAL_ARGS(SHOAL_IN_ARRAY(x, wrong[i]), SHOAL_OUT(y, 4))),
                     SHOAL_ERROR_USAGE, "the array for `x`");
    assert_fails(
        shoal_run(twice, 1,
                  SHOAL_ARGS(SHOAL_IN_ARRAY(NULL, F32_ARRAY(SHOAL_SHAPE(4))), SHOAL_OUT(y, 4))),
        SHOAL_ERROR_USAGE, "is NULL");
}

DEVICE_SUITE(CASE(a_c_array_of_any_rank_has_its_type_checked),
             CASE(columns_of_one_table_in_either_direction),
             CASE(a_c_struct_is_matched_by_its_members_names),
             CASE(a_buffer_is_packed_checked_and_unpacked),
             CASE(a_sequence_fills_and_drains_its_pipes_through_views),
             CASE(a_described_value_is_read_anew_for_each_launch),
             CASE(a_value_may_end_in_the_padding_that_wgsl_gives_it),
             CASE(a_map_declares_a_described_array_by_its_items),
             CASE(a_description_that_cannot_be_right_is_refused))
