// Callers built against other versions of the header. Each struct is allocated at its own size, so
// that AddressSanitizer sees a read past it.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <shoal.h>

static const char *const source =
    "@group(0) @binding(0) var<storage, read_write> x: array<u32>;"
    "@group(0) @binding(1) var<uniform> step: u32;"
    "@compute @workgroup_size(1)"
    "fn main(@builtin(global_invocation_id) i: vec3u) { x[i.x] += step; }";

static void shorter_option_structs_work(void **state) {
    (void)state;
    struct {
        size_t size;
        shoal_context *context;
        shoal_language language;
    } *compiling = calloc(1, sizeof *compiling);
    struct {
        size_t size;
        uint64_t threads[SHOAL_MAX_DIMENSIONS];
    } *launching = calloc(1, sizeof *launching);
    compiling->size = sizeof *compiling;
    compiling->language = SHOAL_LANGUAGE_WGSL;
    launching->size = sizeof *launching;
    launching->threads[0] = 2;

    shoal_kernel *kernel;
    uint32_t x[] = {1, 2, 3};
    assert_int_equal((shoal_kernel_create)(source, (void *)compiling, &kernel), SHOAL_OK);
    assert_int_equal((shoal_launch_with)(kernel, (void *)launching,
                                         SHOAL_ARGS(SHOAL_INOUT(x, 3), SHOAL_VALUE(10))),
                     SHOAL_OK);
    assert_memory_equal(x, ((uint32_t[]){11, 12, 3}), sizeof x);
    shoal_kernel_destroy(kernel);
    free(compiling);
    free(launching);
}

static void longer_structs_work_until_a_new_field_is_used(void **state) {
    (void)state;
    uint32_t x = 1;
    struct {
        shoal_arg arg;
        uint64_t newer;
    } args[] = {{SHOAL_INOUT(&x, 1)}, {SHOAL_VALUE(10)}};
    struct {
        shoal_launch_options options;
        uint64_t newer;
    } launching = {{sizeof launching, .threads = {1}}};

    shoal_kernel *kernel;
    assert_int_equal(shoal_kernel_create(source, NULL, &kernel), SHOAL_OK);
    for (launching.newer = 0; launching.newer < 2; launching.newer++) {
        shoal_status status =
            shoal_launch_with(kernel, &launching.options, &args[0].arg, 2, sizeof args[0]);
        assert_int_equal(status != SHOAL_OK, launching.newer);
        assert_int_equal(x, 11);
    }
    shoal_kernel_destroy(kernel);
}

// A program built against 0.1 calls the library directly, with a size of 0 or of its own struct.
static void structs_of_the_first_release_work(void **state) {
    (void)state;
    size_t first_size = offsetof(shoal_context_options, padding_) + sizeof(uint8_t[5]);
    for (size_t size = 0; size <= first_size; size += first_size) {
        shoal_context_options *options = calloc(1, first_size);
        memcpy(options, &size, sizeof size);
        memset((char *)options + offsetof(shoal_context_options, padding_), 0xff, 5);
        shoal_context *context;
        assert_int_equal((shoal_context_create)(options, &context), SHOAL_OK);
        shoal_context_destroy(context);
        free(options);
    }
}

static void a_new_field_counts_without_a_size(void **state) {
    (void)state;
    shoal_kernel *plain, *lenient, *sized;
    shoal_kernel_options options = {.lenient = true};
    assert_int_equal(shoal_kernel_create(source, NULL, &plain), SHOAL_OK);
    assert_int_equal(shoal_kernel_create(source, &options, &lenient), SHOAL_OK);
    options.size = sizeof options;
    assert_int_equal(shoal_kernel_create(source, &options, &sized), SHOAL_OK);
    // Equal options find the same kernel in the cache.
    assert_ptr_equal(lenient, sized);
    assert_ptr_not_equal(lenient, plain);
    shoal_kernel_destroy(plain);
    shoal_kernel_destroy(lenient);
    shoal_kernel_destroy(sized);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shorter_option_structs_work),
        cmocka_unit_test(structs_of_the_first_release_work),
        cmocka_unit_test(a_new_field_counts_without_a_size),
        cmocka_unit_test(longer_structs_work_until_a_new_field_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
