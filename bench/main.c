// Runs each peer in a process of its own, so that drivers cannot disturb each other and a crash
// costs only one measurement.
#include "table.h"

#include <errno.h>
#include <fnmatch.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIME_LIMIT = 60, FIRST_RESULT_SAMPLES = 3 };

static const char usage[] =
    "usage: shoal-bench [OPTION...] [CASE...]\n"
    "Times Shoal beside its peers, and checks each result. A CASE is a section, such as trip, or\n"
    "a pattern, such as '*-large/add'. A ratio over 1 is a time longer than the first column's.\n"
    "  --peers LIST     names or patterns, with commas, such as shoal,shoal-vulkan,'cuda*'\n"
    "  --seconds S      spent on each measurement, which has at least three samples; 0.05\n"
    "  --check N        times nothing, but checks each case, in N processes side by side\n"
    "  --warm N         the same, and leaves in the cache the variants that tuning will try\n"
    "  --output FILE    tab-separated results, for report.py\n"
    "  --kernels DIR    where the kernels are, if they have moved\n"
    "  --list           the cases and their peers\n";

static const Peer peers[] = {
    {"shoal", &shoal_api},
    {"shoal-cuda", &shoal_api, "cuda"},
    {"shoal-vulkan", &shoal_api, "vulkan"},
    {"shoal-opencl", &shoal_api, "opencl"},
    {"shoal-opengl", &shoal_api, "opengl"},
    {"shoal-webgpu", &shoal_api, "webgpu"},
    {"command", &command_api},
#ifdef HAS_PLAIN
    {"plain-c", &plain_api},
#endif
    {"host", &host_api, ""},
    {"host-compiled", &host_api, "compiled"},
    {"host-interpreter", &host_api, "interpreter"},
    {"pocl", &pocl_api},
#ifdef HAS_WGPU
    {"wgpu", &wgpu_api},
    {"wgpu-split", &wgpu_api, "split"},
#endif
#ifdef HAS_CUDA
    {"cuda", &cuda_api},
    {"cuda-tuned", &cuda_tuned_api, "tuned"},
#endif
#ifdef HAS_OPENCL
    {"opencl", &opencl_api},
#endif
#ifdef HAS_OPENGL
    {"opengl", &opengl_api},
#endif
    {"serial", &serial_api},
};

// What the processes share.
static struct Shared {
    bool gpu;
    size_t current; // the case in hand
    char error[sizeof((Result *)NULL)->error];
    Row rows[MAX_CASES];
} * shared;

static Case cases[MAX_CASES];
static size_t case_count;
static double budget = 0.05;
static size_t checkers; // the processes of --check or --warm, or 0
static bool warming;
static FILE *output;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shared->error, sizeof shared->error, format, arguments);
    va_end(arguments);
    _exit(EXIT_FAILURE);
}

static bool matches(const char *patterns, const char *name) {
    char copy[256], *rest = copy;
    snprintf(copy, sizeof copy, "%s", patterns);
    while (rest)
        if (!fnmatch(strsep(&rest, ","), name, FNM_LEADING_DIR))
            return true;
    return false;
}

// False, with the reason in shared->error, if the process failed.
static bool in_process(void (*run)(size_t peer), size_t peer) {
    *shared->error = '\0';
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(TIME_LIMIT);
        run(peer);
        exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        snprintf(shared->error, sizeof shared->error, "cannot start a process");
    else if (status && !*shared->error)
        snprintf(shared->error, sizeof shared->error, "%s",
                 WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the process failed");
    return !*shared->error;
}

static void record(size_t index, size_t peer, Result result) {
    shared->rows[index][peer] = result;
    if (output && !checkers)
        write_result(output, &cases[index], &peers[peer], &result);
}

static void record_failure(size_t index, size_t peer) {
    Result result = {0};
    memcpy(result.error, shared->error, sizeof result.error);
    record(index, peer, result);
}

static void describe(const char *name, const char *device) {
    printf("%s: %s\n", name, device ? device : "no device");
    fflush(stdout);
    if (output && device) {
        fprintf(output, "#\t%s\t%s\n", name, device);
        fflush(output);
    }
}

static void find_gpu(size_t unused) {
    (void)unused;
    shoal_device *device;
    if (shoal_device_find(NULL, &device))
        fail("%s", shoal_error());
    const shoal_device_info *info = shoal_device_get_info(device);
    char text[400];
    shared->gpu = info->type != SHOAL_DEVICE_CPU;
    snprintf(text, sizeof text, "%s through %s, with %ld host cores", info->name,
             shoal_backend_name(info->backend), sysconf(_SC_NPROCESSORS_ONLN));
    describe(shared->gpu ? "gpu" : "cpu", text);
}

// Measures from the current case on.
static void run_cases(size_t peer) {
    bool open = false;
    for (; shared->current < case_count; shared->current++) {
        const Case *what = &cases[shared->current];
        if (what->task.mode == FIRST_RESULT || !matches(what->peers, peers[peer].name))
            continue;
        alarm(TIME_LIMIT);
        if (!open) {
            const char *device = peers[peer].api->open(peers[peer].variant, shared->gpu);
            if (!checkers || !device)
                describe(peers[peer].name, device);
            if (!device)
                return;
            open = true;
        }
        record(shared->current, peer, measure(what, peers[peer].api, budget));
    }
}

static void run_first_result(size_t peer) {
    shared->rows[shared->current][peer] =
        measure_first_result(&cases[shared->current], &peers[peer], shared->gpu);
}

static void sample_first_result(size_t index, size_t peer) {
    Result *result = &shared->rows[index][peer];
    double times[1 + FIRST_RESULT_SAMPLES];
    shared->current = index;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (!in_process(run_first_result, peer)) {
            record_failure(index, peer);
            return;
        }
        if (result->seconds <= 0)
            return;
        times[i] = result->seconds;
    }
    // The first process only warms the caches.
    summarize(times + 1, FIRST_RESULT_SAMPLES, result);
    record(index, peer, *result);
}

static bool run_peer(size_t peer) {
    bool clean = true;
    for (shared->current = 0; !in_process(run_cases, peer); shared->current++) {
        clean = false;
        if (shared->current == case_count) {
            printf("%s failed as it ended: %s\n", peers[peer].name, shared->error);
            break;
        }
        record_failure(shared->current, peer);
    }
    for (size_t i = 0; i < case_count; i++) {
        if (cases[i].task.mode == FIRST_RESULT && matches(cases[i].peers, peers[peer].name))
            sample_first_result(i, peer);
        clean &= !*shared->rows[i][peer].error;
    }
    return clean;
}

static void choose_cases(char *const *patterns, int pattern_count) {
    size_t all = list_cases(shared->gpu, cases);
    for (size_t i = 0; i < all; i++) {
        bool wanted = pattern_count == 0;
        for (int p = 0; p < pattern_count; p++)
            wanted |= matches(patterns[p], cases[i].name);
        if (wanted)
            cases[case_count++] = cases[i];
    }
}

static int stop(const char *what, const char *why) {
    fprintf(stderr, "shoal-bench: %s: %s\n", what, why);
    return EXIT_FAILURE;
}

static void share_memory(void) {
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        exit(stop("cannot share memory", strerror(errno)));
}

static bool run_peers(const char *wanted) {
    bool clean = true;
    for (size_t peer = 0; peer < COUNT_OF(peers); peer++)
        if (matches(wanted, peers[peer].name))
            clean &= run_peer(peer);
    return clean;
}

// Checks one in every `checkers` of the cases, from the one at `first`.
static bool check_share(const char *wanted, size_t first) {
    bool gpu = shared->gpu;
    share_memory();
    shared->gpu = gpu;
    size_t all = case_count;
    case_count = 0;
    for (size_t i = first; i < all; i += checkers) {
        cases[case_count] = cases[i];
        cases[case_count].hasty |= !warming;
        cases[case_count++].once = true;
    }
    bool clean = run_peers(wanted);
    print_failures(cases, case_count, peers, COUNT_OF(peers), shared->rows);
    return clean;
}

static bool check_side_by_side(const char *wanted) {
    bool clean = true;
    for (size_t i = 0; i < checkers; i++) {
        pid_t child = fork();
        if (child == 0)
            exit(check_share(wanted, i) ? EXIT_SUCCESS : EXIT_FAILURE);
        clean &= child > 0;
    }
    for (int status; wait(&status) > 0;)
        clean &= !status;
    printf("%zu cases %s\n", case_count, clean ? "are right" : "were checked, and some failed");
    return clean;
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"peers", required_argument, NULL, 'p'},
                                            {"seconds", required_argument, NULL, 's'},
                                            {"check", required_argument, NULL, 'c'},
                                            {"warm", required_argument, NULL, 'w'},
                                            {"output", required_argument, NULL, 'o'},
                                            {"kernels", required_argument, NULL, 'k'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    const char *wanted_peers = "*", *output_path = NULL;
    bool list = false;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        warming |= option == 'w';
        if (option == 'p')
            wanted_peers = optarg;
        else if (option == 's')
            budget = strtod(optarg, NULL);
        else if (option == 'c' || option == 'w')
            checkers = strtoul(optarg, NULL, 10);
        else if (option == 'o')
            output_path = optarg;
        else if (option == 'k')
            kernel_folder = optarg;
        else if (option == 'l')
            list = true;
        else {
            fputs(usage, option == 'h' ? stdout : stderr);
            return option == 'h' ? EXIT_SUCCESS : 2;
        }
    }
    if (output_path && !(output = fopen(output_path, "w")))
        return stop(output_path, strerror(errno));
    if (output)
        write_heading(output);
    if (warming)
        setenv("SHOAL_DEBUG", "tune_at_once", true);
    share_memory();
    if (!in_process(find_gpu, 0))
        return stop("no device", shared->error);
    choose_cases(argv + optind, argc - optind);
    if (!case_count)
        return stop("no case matches", "see --list");
    if (checkers)
        return check_side_by_side(wanted_peers) ? EXIT_SUCCESS : EXIT_FAILURE;

    for (size_t i = 0; list && i < case_count; i++)
        printf("%-32s %s\n", cases[i].name, cases[i].peers);
    bool clean = list || run_peers(wanted_peers);
    print_tables(cases, case_count, peers, COUNT_OF(peers), shared->rows);
    return clean ? EXIT_SUCCESS : EXIT_FAILURE;
}
