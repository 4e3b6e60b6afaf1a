// Making kernels: languages, entry points, includes, errors, saved kernels and the caches.
#include "device/harness.h"
#include "device/kernels.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char included[] = "#version 450\n#extension GL_GOOGLE_include_directive : require\n"
                               "#include \"value.h\"\nlayout(local_size_x = 1) in;\n"
                               "layout(binding = 0) buffer Y { uint y[]; };\n"
                               "void main() { y[0] = VALUE; }\n";

static const char *write_text(const char *name, const char *text) {
    return test_file(name, text, strlen(text));
}

static uint32_t first_word(shoal_kernel *kernel, shoal_device *device) {
    uint32_t y = 0;
    assert_ok(shoal_launch_with(kernel, &(shoal_launch_options){.threads = {1}, .device = device},
                                SHOAL_ARGS(SHOAL_OUT(&y, 1))));
    shoal_kernel_destroy(kernel);
    return y;
}

TEST(a_sole_entry_point_is_taken_and_several_are_listed) {
    static const char two[] =
        WRITE(0, y, "array<u32>") "@compute @workgroup_size(1) fn one() { y[0] = 1; }\n@compute "
                                  "@workgroup_size(1) fn two() { y[0] = 2; }";
    shoal_kernel *kernel;
    assert_fails(shoal_kernel_create(two, NULL, &kernel), SHOAL_ERROR_USAGE, "one, two");
    assert_null(kernel);
    assert_ok(shoal_kernel_create(two, &(shoal_kernel_options){.entry = "two"}, &kernel));
    assert_int_equal(first_word(kernel, NULL), 2);
}

TEST(a_compile_error_points_at_its_place_and_the_next_kernel_runs) {
    static const char bad[] =
        "\xef\xbb\xbf@compute @workgroup_size(1)\r\nfn main() { let é = missing; }\r\n";
    shoal_kernel *kernel;
    assert_fails(shoal_kernel_from_file(write_text("my kernel.WGSL", bad), NULL, &kernel),
                 SHOAL_ERROR_COMPILE, "my kernel.WGSL:2:21: ");
    assert_non_null(
        strstr(shoal_error(), "\nfn main() { let é = missing; }\n                    ^"));
    assert_fails(shoal_kernel_from_bytes("\xff\xfe@\0c\0", 6, NULL, &kernel), SHOAL_ERROR_COMPILE,
                 "UTF-16");
    assert_fails(shoal_kernel_create("// @compute\nint x;", NULL, &kernel), SHOAL_ERROR_COMPILE,
                 "cannot tell the language");
    assert_fails(shoal_kernel_create("__kernel __global__ void f() {}", NULL, &kernel),
                 SHOAL_ERROR_COMPILE, "OpenCL C or CUDA C++");
    assert_fails(shoal_kernel_from_file(test_path("absent.wgsl"), NULL, &kernel), SHOAL_ERROR_FILE,
                 "absent.wgsl");
    uint32_t y = 0;
    assert_ok(shoal_run(CHURN, 1, SHOAL_ARGS(SHOAL_OUT(&y, 1), SHOAL_VALUE(1))));
    assert_int_equal(y, 1);
}

TEST(the_spirv_of_a_kernel_runs_as_the_kernel_does) {
    const void *words;
    size_t size;
    shoal_kernel *kernel;
    uint32_t x = 6, y = 1;
    assert_ok(shoal_kernel_get_code(test_kernel(AXPY, NULL), SHOAL_LANGUAGE_SPIRV, &words, &size));
    assert_ok(shoal_kernel_from_bytes(words, size, NULL, &kernel));
    assert_int_equal(shoal_kernel_get_info(kernel)->language, SHOAL_LANGUAGE_SPIRV);
    assert_ok(shoal_launch(
        kernel, 1,
        SHOAL_ARGS(SHOAL_IN(&x, 1), SHOAL_INOUT(&y, 1), SHOAL_NAMED("s", SHOAL_VALUE(7)))));
    assert_int_equal(y, 43);
    shoal_kernel_destroy(kernel);
    assert_fails(shoal_kernel_from_bytes(words, size - 8, NULL, &kernel), SHOAL_ERROR_COMPILE, "");
}

// A context of its own, with the device under test, that counts what its driver compiles.
typedef struct Fresh {
    shoal_context *context;
    shoal_device *device;
    int compiled;
} Fresh;

static void count_compiles(void *user, shoal_log_level level, const char *message) {
    ((Fresh *)user)->compiled += level == SHOAL_LOG_INFO && strncmp(message, "compiled", 8) == 0;
}

static void open_fresh(Fresh *fresh, shoal_context_options options) {
    char name[32];
    snprintf(name, sizeof name, "%s:%u", shoal_backend_name(test_info()->backend),
             test_info()->index);
    options.device = name;
    *fresh = (Fresh){0};
    assert_ok(shoal_context_create(&options, &fresh->context));
    assert_ok(shoal_set_log(fresh->context, count_compiles, fresh));
    assert_ok(shoal_device_find(&(shoal_device_query){.context = fresh->context}, &fresh->device));
}

// Runs a file in a new context, as a new process would. Returns how much that had to compile.
static int run_afresh(const char *path, const char *cache, uint32_t expected) {
    Fresh fresh;
    shoal_kernel *kernel;
    open_fresh(&fresh, (shoal_context_options){.cache_folder = cache});
    assert_ok(
        shoal_kernel_from_file(path, &(shoal_kernel_options){.context = fresh.context}, &kernel));
    uint32_t result = first_word(kernel, fresh.device);
    shoal_context_destroy(fresh.context);
    assert_int_equal(result, expected);
    return fresh.compiled;
}

static bool may_lack_binaries(void) {
    return test_info()->backend == SHOAL_BACKEND_OPENGL ||
           test_info()->backend == SHOAL_BACKEND_WEBGPU ||
           test_info()->backend == SHOAL_BACKEND_HOST || strstr(test_info()->driver, "llvmpipe") ||
           strstr(test_info()->name, "SwiftShader");
}

// Applies `change`, which may be NULL, to each file. Returns their number.
static int each_file(const char *folder, void (*change)(const char *path)) {
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    int count = 0;
    for (struct dirent *entry; (entry = readdir(listing));) {
        char path[1024];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (entry->d_name[0] != '.' && ++count && change)
            change(path);
    }
    closedir(listing);
    return count;
}

static void cut_short(const char *path) {
    assert_int_equal(truncate(path, 40), 0);
}

static void alter(const char *path) {
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    fseek(file, -20, SEEK_END);
    int byte = fgetc(file);
    fseek(file, -20, SEEK_END);
    fputc(byte ^ 1, file);
    fclose(file);
}

TEST(the_disk_cache_never_gives_a_wrong_kernel) {
    const char *cache = test_path("cache/of/kernels"),
               *path = write_text("included.comp", included);
    write_text("value.h", "#define VALUE 5\n");
    assert_int_equal(run_afresh(path, cache, 5), 1);
    // With the SPIR-V there is the driver's binary, unless the driver gives out none.
    bool keeps_binaries = each_file(cache, NULL) == 2;
    assert_true(keeps_binaries || may_lack_binaries());
    // The CPU device translates for its interpreter each time, whatever machine code it has kept.
    assert_int_equal(run_afresh(path, cache, 5),
                     !keeps_binaries || test_info()->backend == SHOAL_BACKEND_HOST);
    each_file(cache, cut_short);
    assert_int_equal(run_afresh(path, cache, 5), 1);
    each_file(cache, alter);
    assert_int_equal(run_afresh(path, cache, 5), 1);
    write_text("value.h", "#define VALUE 6\n");
    assert_int_equal(run_afresh(path, cache, 6), 1);

#ifndef _WIN32
    int entries = each_file(cache, NULL);
    assert_int_equal(chmod(cache, 0777), 0);
    assert_int_equal(run_afresh(path, cache, 6), 1);
    assert_int_equal(each_file(cache, NULL), entries);
#endif
    assert_int_equal(run_afresh(path, "/proc/no/such/folder", 6), 1);
}

TEST(the_memory_cache_sees_an_edited_include) {
    const char *path = write_text("included.comp", included);
    for (uint32_t value = 5; value < 7; value++) {
        shoal_kernel *kernel;
        write_text("value.h", value == 5 ? "#define VALUE 5\n" : "#define VALUE 6\n");
        assert_ok(shoal_kernel_from_file(path, NULL, &kernel));
        assert_int_equal(first_word(kernel, NULL), value);
    }
}

TEST(a_saved_kernel_needs_neither_its_source_nor_a_compile) {
    static const char overridden[] =
        "override v = 1u;\n" WRITE(0, y, "array<u32>") MAIN("1", "y[0] = v;");
    const char *sources[] = {write_text("included.comp", included),
                             write_text("k.wgsl", overridden)};
    const char *saved = test_path("kernel.shoal");
    shoal_arg five = SHOAL_NAMED("v", SHOAL_VALUE(5));
    for (size_t i = 0; i < 2; i++) {
        shoal_kernel *kernel;
        const char *header = write_text("value.h", "#define VALUE 5\n");
        assert_ok(shoal_kernel_from_file(
            sources[i], &(shoal_kernel_options){.constants = &five, .constant_count = i}, &kernel));
        assert_ok(shoal_prepare(kernel, &(shoal_launch_options){.threads = {1}},
                                SHOAL_ARGS(SHOAL_OUT(&(uint32_t){0}, 1)), NULL));
        assert_ok(shoal_kernel_save(kernel, saved));
        shoal_kernel_destroy(kernel);
        assert_true(remove(sources[i]) == 0 && remove(header) == 0);
        int compiled = run_afresh(saved, "", 5);
        assert_true(!compiled || may_lack_binaries());
    }
    shoal_kernel *kernel;
    alter(saved);
    assert_fails(shoal_kernel_from_file(saved, NULL, &kernel), SHOAL_ERROR_FILE, "damaged");
    cut_short(saved);
    assert_fails(shoal_kernel_from_file(saved, NULL, &kernel), SHOAL_ERROR_FILE, "damaged");
}

TEST(the_disk_cache_is_bounded_and_removes_only_its_own_files) {
    Fresh fresh;
    const char *cache = test_path("small");
    assert_int_equal(mkdir(cache, 0700), 0);
    const char *notes = write_text("small/notes.txt", "not Shoal's");
    open_fresh(&fresh, (shoal_context_options){.cache_folder = cache, .disk_cache_size = 32 << 10});
    for (int i = 0; i < 20; i++) {
        char source[100];
        shoal_kernel *kernel;
        snprintf(source, sizeof source,
                 "#version 450\nlayout(local_size_x = %d) in; void main() {}", i + 1);
        assert_ok(shoal_kernel_create(source, &(shoal_kernel_options){.context = fresh.context},
                                      &kernel));
        shoal_kernel_destroy(kernel);
    }
    shoal_context_destroy(fresh.context);
    assert_in_range(each_file(cache, NULL), 3, 1 + 32 / 4);
    assert_int_equal(access(notes, F_OK), 0);
}

TEST(the_memory_cache_tells_constants_apart_however_they_are_given) {
    static const char source[] =
        "override v = 1u;\n" WRITE(0, y, "array<u32>") MAIN("1", "y[0] = v;");
    for (uint32_t v = 5; v < 7; v++) {
        shoal_arg forms[] = {SHOAL_IN(&v, 1), SHOAL_IN_BYTES(&v, sizeof v)};
        for (size_t i = 0; i < 2; i++) {
            shoal_kernel *kernel;
            forms[i].name = "v";
            assert_ok(shoal_kernel_create(
                source, &(shoal_kernel_options){.constants = &forms[i], .constant_count = 1},
                &kernel));
            assert_int_equal(first_word(kernel, NULL), v);
        }
    }
}

TEST(a_saved_kernel_from_parts_still_faults_in_its_parts) {
    // An override has the text compiled again for each launch.
    shoal_kernel_parts parts = {.params = "y: array<u32>", .body = "y[0] = 1;\ny[i + 5] = 2;"};
    const char *saved = test_path("parts.shoal");
    for (int overridden = 0; overridden < 2; overridden++) {
        shoal_kernel *kernel;
        parts.constants = overridden ? "override v = 1u;" : NULL;
        assert_ok(shoal_kernel_build(&parts, &(shoal_kernel_options){.checked = true}, &kernel));
        for (int loads = 0; loads < 3; loads++) {
            assert_fails(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_OUT(&(uint32_t){0}, 1))),
                         SHOAL_ERROR_FAULT, "body:2:");
            assert_ok(shoal_kernel_save(kernel, saved));
            shoal_kernel_destroy(kernel);
            assert_ok(shoal_kernel_from_file(saved, NULL, &kernel));
        }
        shoal_kernel_destroy(kernel);
    }
}

DEVICE_SUITE(CASE(a_sole_entry_point_is_taken_and_several_are_listed),
             CASE(a_compile_error_points_at_its_place_and_the_next_kernel_runs),
             CASE(the_spirv_of_a_kernel_runs_as_the_kernel_does),
             CASE(the_disk_cache_never_gives_a_wrong_kernel),
             CASE(the_memory_cache_sees_an_edited_include),
             CASE(a_saved_kernel_needs_neither_its_source_nor_a_compile),
             CASE(the_disk_cache_is_bounded_and_removes_only_its_own_files),
             CASE(the_memory_cache_tells_constants_apart_however_they_are_given),
             CASE(a_saved_kernel_from_parts_still_faults_in_its_parts))
