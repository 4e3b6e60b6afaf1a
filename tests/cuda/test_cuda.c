// The CUDA back end on a mock of the driver, with the real NVRTC.
#include "cuda/mock.h"
#include "cuda/source.h"
#include "miscompiles/native.h"
#include "shim/workload.h"

#include <dlfcn.h>
#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

const char backend_name[] = "cuda";

static const char source[] =
    "__global__ void step(const unsigned *before, unsigned *after, unsigned gain) {\n"
    "    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;\n"
    "    after[i] = before[i] + gain + i;\n"
    "}\n";

static const char biased_source[] =
    "__constant__ unsigned bias;\n"
    "__global__ void biased(const unsigned *before, unsigned *after, unsigned gain) {\n"
    "    after[threadIdx.x] = before[threadIdx.x] + gain + threadIdx.x + bias;\n"
    "}\n";

// Long enough to become a graph, whose value then changes. With `biased`, so does constant memory
// from pass to pass.
static shoal_status replay_steps(shoal_context *context, shoal_device *device, bool biased) {
    enum { PASSES = 6 };
    const char *const pipes[] = {"even", "odd"};
    shoal_kernel *kernel = NULL;
    shoal_sequence *sequence = NULL;
    shoal_status status = shoal_kernel_create(biased ? biased_source : source,
                                              &(shoal_kernel_options){.context = context}, &kernel);
    if (!status)
        status = shoal_sequence_create(&(shoal_sequence_options){0, context, device}, &sequence);
    for (int i = 0; i < PASSES && !status; i++) {
        shoal_arg args[] = {SHOAL_PIPE(pipes[i % 2]), SHOAL_PIPE(pipes[1 - i % 2]), SHOAL_VALUE(0),
                            SHOAL_VALUE(i)};
        status = shoal_sequence_add(sequence, NULL, kernel, &(shoal_launch_options){.threads = {2}},
                                    args, 3 + biased, sizeof *args);
    }
    for (uint32_t gain = 1; gain <= 3 && !status; gain++) {
        uint32_t values[2] = {0};
        status = shoal_sequence_run(sequence, NULL,
                                    SHOAL_ARGS(SHOAL_NAMED("even", SHOAL_INOUT(values, 2)),
                                               SHOAL_NAMED("gain", SHOAL_VALUE(gain))));
        assert_true(status ||
                    values[1] == PASSES * (gain + 1) + biased * PASSES * (PASSES - 1) / 2);
    }
    shoal_sequence_destroy(sequence);
    shoal_kernel_destroy(kernel);
    return status;
}

static shoal_status replay(shoal_context *context, shoal_device *device) {
    shoal_status status = replay_steps(context, device, false);
    return status ? status : replay_steps(context, device, true);
}

static bool nvrtc_is_loaded(void) {
    return dlopen("libnvrtc.so.13", RTLD_LAZY | RTLD_NOLOAD) ||
           dlopen("libnvrtc.so.12", RTLD_LAZY | RTLD_NOLOAD);
}

static void *launch_without_end(void *launched) {
    uint32_t before[2] = {0}, after[2];
    while (
        !shoal_run(source, 2, SHOAL_ARGS(SHOAL_IN(before, 2), SHOAL_OUT(after, 2), SHOAL_VALUE(1))))
        sem_post(launched);
    _exit(2);
}

// It must come before this process opens a device. The mock's exit handler gives the status.
TEST(no_thread_enters_a_driver_that_is_slow_to_shut_down) {
    fflush(NULL);
    pid_t child = fork();
    if (!child) {
        static sem_t launched;
        pthread_t thread;
        shim.hidden = "quick_exit ";
        setenv("SHOAL_DEVICE", "cuda", true);
        if (!sem_init(&launched, 0, 0) &&
            !pthread_create(&thread, NULL, launch_without_end, &launched))
            sem_wait(&launched);
        exit(3);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

// It must come before this process compiles. Another process fills the cache, since a library stays
// loaded.
TEST(a_warm_start_does_not_load_nvrtc) {
    const char *cache = test_path("cache");
    pid_t child = fork();
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        check_workload("", cache);
        _exit(!nvrtc_is_loaded());
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    check_workload("", cache);
    assert_false(nvrtc_is_loaded());
    assert_true(shim_calls("cuGraphExecKernelNodeSetParams_v2") > 0);
}

TEST(threads_share_a_device) {
    check_threads("");
}

TEST(a_gpu_that_nvrtc_does_not_know_gets_ptx) {
    mock.architecture = 990;
    check_workload("register ", "");
    mock.architecture = 90;
}

// The mock runs nothing, so tests/cuda/gpu.c checks the results.
static void load_kernel(const char *text, size_t array_count) {
    shoal_context *context;
    shoal_device *device;
    shoal_kernel *kernel;
    int32_t data[2] = {0};
    shoal_arg args[] = {SHOAL_INOUT(data, 1), SHOAL_INOUT(data + 1, 1)};
    shim.hidden = "";
    assert_ok(open_backend("", &context, &device));
    assert_ok(shoal_kernel_create(text, &(shoal_kernel_options){.context = context}, &kernel));
    assert_ok(shoal_launch_with(kernel, &(shoal_launch_options){.threads = {1}, .device = device},
                                args, array_count, sizeof *args));
    shoal_kernel_destroy(kernel);
    close_backend(context);
}

static bool is_edited(const char *body) {
    char text[1024];
    snprintf(text, sizeof text, "__global__ void k(int *data) %s", body);
    load_kernel(text, 1);
    return strstr(mock.last_ptx, "shoal_zero");
}

TEST(ptx_is_edited_only_where_the_assembler_would_go_wrong) {
    assert_true(is_edited(NEGATIONS_BODY));
    assert_true(is_edited("{ int most = 0; for (int k = 1; k < *data; k++) "
                          "most = max(most, -data[k]); *data = most; }"));
    assert_true(is_edited("{ *data = __vimin3_s32(data[0], data[1], -data[2]); }"));
    assert_false(is_edited("{ *data = min(min(data[0], data[1]), data[2]); }"));
    assert_false(is_edited("{ *data = min(max(-data[0], data[1]), data[2]); }"));
    mock.architecture = 80;
    assert_false(is_edited("{ *data = min(min(data[0], -data[1]), data[2]); }"));
    assert_true(is_edited(COMPLEMENT_BODY) && is_edited(SIGNS_BODY));
    mock.architecture = 90;
}

TEST(a_load_that_may_be_of_a_written_array_is_not_marked_as_unchanging) {
    load_kernel("__global__ void k(const int *__restrict__ fixed, int *__restrict__ "
                "data)" EITHER_ARRAY_BODY,
                2);
    assert_non_null(strstr(mock.last_ptx, "ld.global.u32"));
    load_kernel("__global__ void k(const int *__restrict__ fixed, int *__restrict__ data) {"
                "  *data = fixed[*fixed]; }",
                2);
    assert_string_equal(mock.last_ptx, "");
}

// The mock complains of an early launch for CUDA C++, or on a GPU that is too old for one.
TEST(kernels_start_early_where_the_gpu_allows_it) {
    static const char wgsl[] = "@group(0) @binding(0) var<storage, read_write> x: array<u32>;\n"
                               "@compute @workgroup_size(1) fn main() { x[0] += 1; }";
    shim.hidden = "";
    for (mock.architecture = 80; mock.architecture <= 90; mock.architecture += 10) {
        shoal_context *context;
        shoal_device *device;
        shoal_kernel *kernel;
        shoal_sequence *sequence;
        uint32_t x = 0;
        assert_ok(open_backend("", &context, &device));
        assert_ok(shoal_kernel_create(wgsl, &(shoal_kernel_options){.context = context}, &kernel));
        shoal_launch_options one = {.threads = {1}, .device = device};
        assert_ok(shoal_launch_with(kernel, &one, SHOAL_ARGS(SHOAL_INOUT(&x, 1))));
        assert_ok(shoal_sequence_create(&(shoal_sequence_options){0, context, device}, &sequence));
        for (int pass = 0; pass < 6; pass++)
            assert_ok(shoal_sequence_add(sequence, NULL, kernel,
                                         &(shoal_launch_options){.threads = {1}},
                                         SHOAL_ARGS(SHOAL_PIPE_OF("x", 1))));
        for (int run = 0; run < 3; run++)
            assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
        assert_int_equal(shim_calls("cuLaunchKernelEx") > 0, mock.architecture == 90);
        assert_int_equal(shim_calls("cuGraphAddDependencies_v2") > 0, mock.architecture == 90);
        shoal_sequence_destroy(sequence);
        shoal_kernel_destroy(kernel);
        close_backend(context);
    }
    mock.architecture = 90;
}

TEST(what_is_missing_is_named) {
    check_no_device("driver ", "would not start");
    check_no_device("device ", "no GPU");
    shim.hidden = "";
    mock.version = 11080; // older than any NVRTC that Shoal takes
    shoal_context *context;
    assert_ok(shoal_context_create(NULL, &context));
    assert_non_null(strstr(shoal_backend_problem(context, SHOAL_BACKEND_CUDA), "NVRTC"));
    shoal_device *device;
    shoal_device_query query = {
        .context = context, .name = "cuda", .features = SHOAL_FEATURE_COMPUTE};
    assert_fails(shoal_device_find(&query, &device), SHOAL_ERROR_UNSUPPORTED, "lacks compute");
    close_backend(context);
    mock.version = 13000;
}

// Each layout has a version of its own, which no machine has installed.
TEST(nvrtc_is_found_among_pips_packages) {
    const char *const folders[] = {"nvidia",      "nvidia/cuda_nvrtc", "nvidia/cuda_nvrtc/lib",
                                   "nvidia/cu13", "nvidia/cu13/bin",   "nvidia/cu13/bin/x86_64"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        assert_int_equal(mkdir(test_path(folders[i]), 0700), 0);
    test_file("nvidia/cuda_nvrtc/lib/libnvrtc.so.40", "", 0);
    test_file("nvidia/cuda_nvrtc/lib/libnvrtc-builtins.so.40.1", "", 0);
    test_file("nvidia/cu13/bin/x86_64/libnvrtc.so.41", "", 0);
    test_file("nvidia/cu13/bin/x86_64/libnvrtc-builtins.so.41.2", "", 0);
    assert_fails(shoal_add_package_folder(NULL), SHOAL_ERROR_USAGE, "folder");
    assert_ok(shoal_add_package_folder(test_path("")));
    shim.hidden = "";
    for (int i = 0; i < 2; i++) {
        mock.version = 40000 + 1000 * i;
        shoal_context *context;
        shoal_device *device;
        assert_ok(open_backend("", &context, &device));
        assert_non_null(
            strstr(shoal_device_get_info(device)->driver, i ? "NVRTC 41.2" : "NVRTC 40.1"));
        close_backend(context);
    }
    mock.version = 13000;
}

TEST(work_starts_by_itself_on_a_driver_that_holds_it) {
    shim.hidden = "prompt_start ";
    shoal_buffer_options options = {sizeof options};
    assert_ok(open_backend("", &options.context, &options.device));
    shoal_buffer *buffer;
    assert_ok(shoal_buffer_create(NULL, 64, &options, &buffer));
    for (uint32_t i = 0; i < 20; i++) {
        shoal_ticket ticket;
        assert_ok(shoal_buffer_fill(buffer, 0, i, 64, i % 2 ? &ticket : NULL));
        for (double start = shoal_clock(); !mock_is_idle(); usleep(100))
            assert_true(shoal_clock() < start + 30);
    }
    shoal_buffer_destroy(buffer);
    close_backend(options.context);
}

TEST(only_sound_pointers_are_wrapped) {
    shoal_buffer_options options = {sizeof options};
    assert_ok(open_backend("", &options.context, &options.device));
    shoal_buffer *buffer;
    assert_fails(shoal_buffer_wrap(16, 4, &options, &buffer), SHOAL_ERROR_USAGE, "reach");
    assert_fails(shoal_buffer_wrap(8176, 20, &options, &buffer), SHOAL_ERROR_USAGE,
                 "ends 16 bytes");
    assert_ok(shoal_buffer_wrap(8176, 16, &options, &buffer));
    assert_ok(shoal_device_after_stream(options.device, NULL));
    assert_ok(shoal_device_before_stream(options.device, NULL));
    shoal_buffer_destroy(buffer);
    void *pinned;
    assert_ok(shoal_host_alloc(options.device, 3 << 20, &pinned));
    assert_true(shim_calls("cuMemHostRegister_v2") > 0);
    shoal_host_free(options.device, pinned);
    close_backend(options.context);
}

TEST(a_fault_ends_the_wait_although_the_flag_never_comes) {
    shoal_context *context;
    shoal_device *device;
    assert_ok(open_backend("", &context, &device));
    mock.faults = true;
    assert_fails(run_workload(context, device, 1), SHOAL_ERROR_DEVICE_LOST,
                 "illegal memory access");
    mock.faults = false;
    close_backend(context);
}

TEST(each_call_of_the_driver_may_fail) {
    const char *most = getenv("SHOAL_TEST_FAILURES");
    check_failures("", false, most ? atoi(most) : 2);
}

TEST(what_a_driver_does_to_the_process_is_undone) {
    setenv("MOCK_REMOVED", "kept", true);
    check_workload("manners ", "");
    assert_false(mock.started_with_signals_open);
    assert_true(signal(SIGRTMIN, SIG_DFL) == SIG_DFL);
    assert_null(getenv("MOCK_ADDED"));
    assert_string_equal(getenv("MOCK_REMOVED"), "kept");
    assert_string_equal(setlocale(LC_ALL, NULL), "C");
    assert_int_equal(fegetround(), FE_TONEAREST);
}

int main(int argc, char **argv) {
    // These open the default context, whose objects the others would count as their leaks.
    static const struct CMUnitTest source_tests[] = {SOURCE_CASES};
    static const struct CMUnitTest tests[] = {
        CASE(no_thread_enters_a_driver_that_is_slow_to_shut_down),
        CASE(a_warm_start_does_not_load_nvrtc),
        CASE(threads_share_a_device),
        CASE(what_a_driver_does_to_the_process_is_undone),
        CASE(a_gpu_that_nvrtc_does_not_know_gets_ptx),
        CASE(ptx_is_edited_only_where_the_assembler_would_go_wrong),
        CASE(a_load_that_may_be_of_a_written_array_is_not_marked_as_unchanging),
        CASE(kernels_start_early_where_the_gpu_allows_it),
        CASE(what_is_missing_is_named),
        CASE(nvrtc_is_found_among_pips_packages),
        CASE(work_starts_by_itself_on_a_driver_that_holds_it),
        CASE(only_sound_pointers_are_wrapped),
        CASE(a_fault_ends_the_wait_although_the_flag_never_comes),
        CASE(each_call_of_the_driver_may_fail)};
    workload_settings = (WorkloadSettings){source, SHOAL_LANGUAGE_CUDA, replay};
    int failed = run_once(tests, sizeof tests / sizeof *tests, argc, argv);
    setenv("SHOAL_TEST_DEVICE", "cuda", true);
    setenv("SHOAL_CACHE", "", true);
    return run_on_every_device(source_tests, sizeof source_tests / sizeof *source_tests, argc,
                               argv) ||
           failed;
}
