// Leaving an array: what is an error, what is harmless, and what is refused before the launch.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdio.h>
#include <string.h>

enum { THREADS = 70, SHORT = 67, UNTOUCHED = 0x5A5A5A5A };

// `a` has SHORT elements, each one more than its index, and `c` one for each thread. The kernels
// find SHORT in n[0], where no analysis can see it, so only their own checks can tell.
static const char head[] = READ(0, a, "array<u32>") WRITE(1, c, "array<u32>")
    READ(2, n, "array<u32>") "var<workgroup> tile: array<u32, 70>;\nvar<workgroup> bins: "
                             "array<atomic<u32>, 67>;\n"
                             "var<private> kept: array<u32, 67>;\n";

static shoal_status run_body(const char *body, shoal_launch_options options, uint32_t *c) {
    uint32_t a[SHORT], n = SHORT;
    char source[2000];
    for (uint32_t i = 0; i < SHORT; i++)
        a[i] = i + 1;
    snprintf(source, sizeof source, "%s" MAIN("70", "let far = i + n[0] - 67; %s"), head, body);
    options.threads[0] = options.threads[0] ? options.threads[0] : THREADS;
    return shoal_launch_with(
        test_kernel(source, &(shoal_kernel_options){.name = "k.wgsl"}), &options,
        SHOAL_ARGS(SHOAL_IN(a, SHORT), SHOAL_OUT(c, THREADS), SHOAL_IN(&n, 1)));
}

typedef struct Stray {
    const char *body, *message;
} Stray;

static const Stray strays[] = {
    {"c[i] = a[far];", "k.wgsl:10:34: kernel main read a[6"},
    {"c[far + 1] = 1;", "wrote c[70], outside its 70 elements, in thread (69, 0, 0)"},
    {"c[i] = a[i32(far) - 1];", "lenient"},
    {"atomicAdd(&bins[far], 1); workgroupBarrier(); c[i] = atomicLoad(&bins[0]);", "wrote bins[6"},
    {"tile[i] = i; workgroupBarrier(); c[i] = tile[far + 1];", "read tile[70]"},
    {"kept[far] = i; c[i] = kept[far / 2];", "wrote kept[6"},
    {"c[i] = vec3u(i, 2, 3)[far / 23];", "read a vector[3]"},
    {"var m = mat2x2f(); m[far / 69 * 2].x = 1; c[i] = u32(m[far % 2].x);", "wrote m[2]"},
    // Each of these might have dropped the value, and does not.
    {"c[i] = select(0, a[far], far != 68);", "read a[6"},
    {"let v = a[far]; if far == 67 || far == 68 { return; } c[i] = v;", "read a[69]"},
    {"let v = vec2u(a[far], 1); if far > 68 { c[i] = v.x; }", "read a[69]"},
    {"var s = 0u; for (var k = 0u; k <= far; k++) { s += a[k]; } if far == 67 { c[i] = s; }",
     "read a[67]"},
    {"c[i] = (a[far] << (n[0] - 60)) & 255;", "read a[6"},
    {"c[i] = ((a[far] << (n[0] - 59)) >> 1) & 255;", "read a[6"},
    {"if a[far] == 0 { c[i] = 1; }", "read a[6"},
    {"var k = 0u; while k < a[far] { k += 2; } if far == 69 { c[i] = k; }", "read a[69]"},
    {"kept[far % 2] = a[far]; if far == 69 { c[i] = kept[far % 2]; }", "read a[69]"},
    {"atomicAdd(&bins[a[far] % 4], 1); workgroupBarrier(); c[i] = atomicLoad(&bins[0]);",
     "read a[6"},
};

TEST(leaving_an_array_is_an_error_unless_the_launch_is_lenient) {
    uint32_t c[THREADS];
    for (size_t i = 0; i < sizeof strays / sizeof *strays; i++)
        assert_fails(run_body(strays[i].body, (shoal_launch_options){0}, c), SHOAL_ERROR_FAULT,
                     strays[i].message);
    assert_ok(run_body(strays[0].body, (shoal_launch_options){.lenient = true}, c));
    assert_true(c[SHORT - 1] == SHORT && c[SHORT] == 0);
    assert_fails(run_body("", (shoal_launch_options){.lenient = true, .checked = true}, c),
                 SHOAL_ERROR_USAGE, "not both");
}

// Each leaves c[i] = i + 1 below SHORT, and 0 from there.
static const char *const harmless[] = {
    "c[i] = select(0, a[far], far < n[0]);",
    "let v = a[far]; if far >= n[0] { return; } c[i] = v;",
    "tile[69 - i] = a[far]; workgroupBarrier(); c[i] = tile[69 - i];",
    "if a[far] > 0 { tile[i] = i + 1; } workgroupBarrier(); c[i] = tile[i];",
    "c[i] = select(0, i + 1, (far < n[0]) & (a[far] > 0));",
    "let v = select(vec2u(), vec2(a[far], a[far + 9]), vec2(far, far + 9) < n[0] * vec2u(1));"
    "c[i] = v.x + v.y / 100;",
    "let v = a[a[far] - 1]; if far < n[0] { c[i] = v; }",
    "let v = u32(round(exp(log(f32(a[far]))) + sin(f32(a[far])) / 9)); if far < n[0] { c[i] = v; }",
    // A mask drops all that the shift leaves of the second word.
    "if far < n[0] { c[i] = (a[far] | (a[far + 1] << (n[0] - 59))) & 255; }",
    // The last round reads ahead, for a round that never comes.
    "var next = a[0]; var v = 0u; for (var k = 1u; k <= n[0]; k++) {"
    "v = select(v, next, k == i + 1); next = a[k]; } c[i] = v;",
    "var k = 0u; while k < a[far] { k++; } if far < n[0] { c[i] = k; }",
    "var own: array<u32, 40>; for (var k = 0u; k < n[0] - 27; k++) { own[k] = a[far + k]; }"
    "if far < n[0] { c[i] = own[n[0] - 67]; }",
};

TEST(a_read_that_is_not_used_or_fills_a_tile_is_harmless_unless_checked) {
    for (size_t n = 0; n < sizeof harmless / sizeof *harmless; n++) {
        uint32_t c[THREADS];
        assert_ok(run_body(harmless[n], (shoal_launch_options){.unoptimized = n % 2}, c));
        for (uint32_t i = 0; i < THREADS; i++)
            if (c[i] != (i < SHORT ? i + 1 : 0))
                fail_msg("c[%u] is %u after: %s", i, c[i], harmless[n]);
        if (n < 3)
            assert_fails(run_body(harmless[n], (shoal_launch_options){.checked = true}, c),
                         SHOAL_ERROR_FAULT, "read a[6");
    }
}

TEST(a_large_launch_is_checked_though_its_threads_are_merged) {
    enum { N = (1 << 20) + 5 };
    static const char gather[] =
        READ(0, at, "array<u32>") WRITE(1, y, "array<u32>") MAIN("64", "y[i] = at[at[i]];");
    shoal_buffer *at = test_buffer(NULL, N * 4ULL), *y = test_buffer(NULL, N * 4ULL);
    uint32_t outside = N, last;
    assert_ok(shoal_run(gather, N, SHOAL_ARGS(SHOAL_BUFFER(at), SHOAL_BUFFER(y))));
    assert_ok(shoal_buffer_read(y, 0, &last, 4, NULL));
    assert_ok(shoal_buffer_write(at, 777777 * 4ULL, &outside, 4, NULL));
    assert_ok(shoal_run(gather, N, SHOAL_ARGS(SHOAL_BUFFER(at), SHOAL_BUFFER(y))));
    assert_fails(shoal_buffer_read(y, 0, &last, 4, NULL), SHOAL_ERROR_FAULT,
                 "read at[1048581], outside its 1048581 elements, in thread (777777, 0, 0)");
}

TEST(a_hoisted_check_sees_an_index_that_wraps) {
    static const char source[] = READ(0, x, "array<i32>") WRITE(1, y, "array<u32>") MAIN(
        "1",
        "for (var k = 0u; k < arrayLength(&x); k++) { if x[k] < 0 { y[min(0 - x[k], 2)]++; } }");
    int32_t x[] = {-1, -9, INT32_MIN};
    uint32_t y[3];
    assert_fails(shoal_run(source, 1, SHOAL_ARGS(SHOAL_IN(x, 3), SHOAL_OUT(y, 3))),
                 SHOAL_ERROR_FAULT, "y[-2147483648]");
    assert_ok(RUN_LENIENT(source, 1, SHOAL_ARGS(SHOAL_IN(x, 3), SHOAL_OUT(y, 3))));
    assert_memory_equal(y, ((uint32_t[]){0, 1, 1}), sizeof y);
}

TEST(a_texel_outside_is_as_an_element_outside) {
    static const char *const bodies[] = {
        "textureStore(to, id.xy, textureLoad(src, id.xy + vec2(0, n[0]), 0));",
        "textureStore(to, id.xy + vec2(n[0], 0), vec4f());",
        ("let v = textureLoad(src, id.xy + n[0], 0); if all(id.xy < vec2(3, 2)) {"
         "textureStore(to, id.xy, v); }")};
    static const char *const messages[] = {"read src at y = 3, outside its extent of 3",
                                           "wrote to at x = 4, outside its extent of 4", ""};
    shoal_texture *textures[2];
    uint32_t one = 1;
    for (int i = 0; i < 2; i++)
        assert_ok(shoal_texture_create(
            NULL,
            &(shoal_texture_options){
                .width = 4, .height = 3, .type = SHOAL_TYPE_F32, .channels = 4},
            &textures[i]));
    for (int i = 0; i < 3; i++) {
        char source[1000];
        snprintf(source, sizeof source,
                 "@group(0) @binding(0) var src: texture_2d<f32>;\n"
                 "@group(0) @binding(1) var to: texture_storage_2d<rgba32float, write>;\n" READ(
                     2, n, "array<u32>") MAIN("4, 4", "%s"),
                 bodies[i]);
        assert_ok(shoal_launch_with(
            test_kernel(source, NULL), SHOAL_THREADS(4, 3),
            SHOAL_ARGS(SHOAL_TEXTURE(textures[0]), SHOAL_TEXTURE(textures[1]), SHOAL_IN(&one, 1))));
        assert_fails(shoal_finish(test_device, SHOAL_FOREVER), i < 2 ? SHOAL_ERROR_FAULT : SHOAL_OK,
                     messages[i]);
    }
    for (int i = 0; i < 2; i++)
        shoal_texture_destroy(textures[i]);
}

TEST(what_the_sizes_show_is_refused_and_changes_nothing) {
    static const struct {
        const char *body, *message;
        uint64_t threads[2];
    } cases[] = {
        {"y[i] = x[i];", "read x[60], outside its 60 elements, in thread (60, 0, 0)", {64, 1}},
        {"if i < s { y[i] = x[i + 53]; }",
         "read x[60], outside its 60 elements, in thread (7,",
         {99, 1}},
        {"y[i] = x[i - 1];", "read x[4294967295]", {4, 1}},
        {"y[id.y * s + id.x] = 1;",
         "wrote y[64], outside its 64 elements, in thread (0, 8, 0)",
         {8, 9}},
        {"var t = 0u; for (var k = 0u; k < s; k++) { t += x[i * s + k]; } y[i] = t;",
         "read x[63]",
         {8, 1}},
    };
    uint32_t x[60] = {0}, y[64];
    memset(y, 0x5A, sizeof y);
    shoal_buffer *buffer = test_buffer(y, sizeof y);
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        char source[1000];
        snprintf(source, sizeof source,
                 READ(0, x, "array<u32>") WRITE(1, y, "array<u32>") UNIFORM(2, s, "u32")
                     MAIN("8", "%s"),
                 cases[n].body);
        assert_fails(
            shoal_launch_with(test_kernel(source, NULL),
                              SHOAL_THREADS(cases[n].threads[0], cases[n].threads[1]),
                              SHOAL_ARGS(SHOAL_IN(x, 60), SHOAL_BUFFER(buffer), SHOAL_VALUE(8))),
            SHOAL_ERROR_FAULT, cases[n].message);
        assert_non_null(strstr(shoal_error(), "nothing has run"));
    }
    assert_memory_equal(test_read(buffer), y, sizeof y);
}

TEST(added_threads_help_but_store_nothing_of_their_own) {
    static const char *const bodies[] = {"c[i] = tile[69 - i];", "if i < n[0] { c[i] = tile[i]; }"};
    uint32_t c[THREADS];
    char body[200];
    for (int late = 0; late < 2; late++) {
        c[0] = UNTOUCHED;
        snprintf(body, sizeof body, "tile[i] = i; workgroupBarrier(); %s", bodies[late]);
        assert_fails(
            run_body(body, (shoal_launch_options){.threads = {66}, .lenient = late}, c),
            late ? SHOAL_ERROR_FAULT : SHOAL_ERROR_ARGUMENT,
            "thread (66, 0, 0), which was not asked for, would write its own element of c");
        assert_int_equal(c[0], UNTOUCHED);
    }
    assert_ok(run_body(body, (shoal_launch_options){.threads = {SHORT}}, c));
    // The last thread stores for its workgroup.
    assert_ok(run_body("tile[i] = i + 1; workgroupBarrier(); if i == 69 { c[i / 70] = tile[0]; }",
                       (shoal_launch_options){.threads = {5}}, c));
    assert_int_equal(c[0], 1);
    // A zero that an added thread brings into a tile could spoil a minimum or a product.
    assert_fails(run_body("tile[i] = a[far]; workgroupBarrier(); if i == 0 { c[0] = tile[n[0]]; }",
                          (shoal_launch_options){.threads = {SHORT}}, c),
                 SHOAL_ERROR_FAULT, "read a[6");
}

TEST(a_launch_decides_before_its_kernel_and_a_saved_kernel_stays_lenient) {
    float a[2] = {1, 2}, c[2];
    shoal_arg args[] = {SHOAL_IN(a, 2), SHOAL_IN(a, 1), SHOAL_OUT(c, 2)};
    shoal_kernel *kernel;
    assert_ok(shoal_kernel_save(test_kernel(ADD, LENIENT), test_path("lenient.shoal")));
    assert_ok(shoal_kernel_from_file(test_path("lenient.shoal"), NULL, &kernel));
    assert_ok(shoal_launch(kernel, 2, args, 3, sizeof *args));
    assert_true(c[0] == 2 && c[1] == 2);
    assert_fails(shoal_launch_with(kernel, &(shoal_launch_options){.threads = {2}, .checked = true},
                                   args, 3, sizeof *args),
                 SHOAL_ERROR_FAULT, "read b[1]");
    shoal_kernel_destroy(kernel);
}

TEST(raw_pointers_cannot_be_checked) {
    if (!test_device_has(SHOAL_FEATURE_OPENCL_C))
        return;
    shoal_kernel *kernel =
        test_kernel("kernel void fill(global int *y) { y[get_global_id(0)] = 1; }", NULL);
    int32_t y;
    assert_fails(shoal_launch_with(kernel, &(shoal_launch_options){.threads = {1}, .checked = true},
                                   SHOAL_ARGS(SHOAL_OUT(&y, 1))),
                 SHOAL_ERROR_UNSUPPORTED, "`checked` cannot apply");
}

DEVICE_SUITE(CASE(leaving_an_array_is_an_error_unless_the_launch_is_lenient),
             CASE(a_read_that_is_not_used_or_fills_a_tile_is_harmless_unless_checked),
             CASE(a_large_launch_is_checked_though_its_threads_are_merged),
             CASE(a_hoisted_check_sees_an_index_that_wraps),
             CASE(a_texel_outside_is_as_an_element_outside),
             CASE(what_the_sizes_show_is_refused_and_changes_nothing),
             CASE(added_threads_help_but_store_nothing_of_their_own),
             CASE(a_launch_decides_before_its_kernel_and_a_saved_kernel_stays_lenient),
             CASE(raw_pointers_cannot_be_checked))
