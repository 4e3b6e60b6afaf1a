// When kernels are compiled, and that trouble with the compiler costs only speed.
#include "compiled/tier.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4096, PATIENCE = 60 };

static const char source[] = "@group(0) @binding(0) var<storage, read_write> x: array<u32>;"
                             "@group(0) @binding(1) var<uniform> rounds: u32;"
                             "@compute @workgroup_size(64)"
                             "fn main(@builtin(global_invocation_id) id: vec3u) {"
                             "    var sum = 0u;"
                             "    for (var k = 0u; k < rounds; k++) { sum += id.x; }"
                             "    x[id.x] = sum;"
                             "}";

static const Tier automatic_tier = {""};
static char temporary[256];

static void launch_kernel(shoal_kernel *kernel, shoal_device *device, uint32_t rounds) {
    static uint32_t x[THREADS];
    shoal_arg args[] = {SHOAL_OUT(x, THREADS), SHOAL_VALUE(rounds)};
    assert_ok(shoal_launch_with(kernel,
                                &(shoal_launch_options){.threads = {THREADS}, .device = device},
                                args, 2, sizeof *args));
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(x[i], i * rounds);
}

static void launch(shoal_device *device, uint32_t rounds) {
    shoal_kernel *kernel = NULL;
    assert_ok(shoal_kernel_create(source, NULL, &kernel));
    launch_kernel(kernel, device, rounds);
    shoal_kernel_destroy(kernel);
}

static void launch_until(shoal_device *device, const unsigned *count) {
    for (double end = shoal_clock() + PATIENCE; !*count;) {
        assert_true(shoal_clock() < end);
        launch(device, 2000);
    }
}

static unsigned count_files(const char *path) {
    DIR *folder = opendir(path);
    assert_non_null(folder);
    unsigned count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

// With an empty cache, and a folder of its own for the compiler's files.
static void start_afresh(void) {
    static unsigned serial;
    char name[32];
    snprintf(name, sizeof name, "cache%u", ++serial);
    setenv("SHOAL_CACHE", test_path(name), true);
    snprintf(temporary, sizeof temporary, "%s", test_path("temporary"));
    mkdir(temporary, 0700);
    setenv("TMPDIR", temporary, true);
}

static void assert_nothing_left(void) {
    shoal_context_destroy(NULL);
    assert_int_equal(count_files(temporary), 0);
    assert_true(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
}

static const char *fake_compiler(const char *commands) {
    char text[1024];
    snprintf(text, sizeof text, "#!/bin/sh\n%s\n", commands);
    const char *path = test_file("cc", text, strlen(text));
    assert_int_equal(chmod(path, 0700), 0);
    return path;
}

TEST(a_kernel_is_compiled_once_it_has_cost_enough_and_then_cached) {
    start_afresh();
    launch(open_tier(automatic_tier), 1);
    shoal_context_destroy(NULL);
    assert_int_equal(tier_log.compiled, 0);
    shoal_device *device = open_tier(automatic_tier);
    launch_until(device, &tier_log.compiled);
    launch(device, 5);
    launch_until(open_tier(automatic_tier), &tier_log.cached);
    assert_int_equal(tier_log.compiled, 0);
    assert_nothing_left();
}

TEST(a_saved_kernel_brings_no_machine_code) {
    start_afresh();
    shoal_kernel *kernel = NULL;
    shoal_device *device = open_tier(compiled_tiers[0]);
    assert_ok(shoal_kernel_create(source, NULL, &kernel));
    launch_kernel(kernel, device, 3);
    assert_int_equal(tier_log.compiled, 1);
    assert_ok(shoal_kernel_save(kernel, test_path("saved")));
    shoal_kernel_destroy(kernel);

    char bytes[1 << 16];
    FILE *file = fopen(test_path("saved"), "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    assert_true(size > 0 && size < sizeof bytes);
    assert_null(memmem(bytes, size, "shoal_main", strlen("shoal_main")));
    assert_nothing_left();
}

TEST(a_compiler_that_is_missing_fails_or_writes_rubbish_costs_only_speed) {
    static const char *const troubles[][2] = {
        {NULL, "no C compiler"},
        {"echo out of luck >&2; touch $TMPDIR/litter; exit 1", "out of luck"},
        {"kill -KILL $$", "it failed"},
        {"exit 0", "it failed"},
        {"for last; do :; done; echo rubbish >$last", "cannot be loaded"}};
    for (size_t i = 0; i < sizeof troubles / sizeof *troubles; i++) {
        start_afresh();
        launch(open_tier((Tier){"compiled",
                                troubles[i][0] ? fake_compiler(troubles[i][0]) : "no-such-cc"}),
               7);
        assert_int_equal(tier_log.refused, 1);
        assert_non_null(strstr(tier_log.refusal, troubles[i][1]));
        assert_nothing_left();
    }
}

// Launches until a compiler that never ends, and ignores polite signals, is under way.
static void start_hanging_compiler(void) {
    char commands[600];
    snprintf(commands, sizeof commands, "trap '' TERM INT; exec 5>%s; touch %s; exec sleep 600",
             test_path("alive"), test_path("started"));
    unlink(test_path("started"));
    shoal_device *device = open_tier((Tier){"", fake_compiler(commands)});
    for (double end = shoal_clock() + PATIENCE; access(test_path("started"), F_OK);) {
        assert_true(shoal_clock() < end);
        launch(device, 2000);
    }
}

// A pipe that only the hanging compiler holds open.
static int open_sign_of_life(void) {
    unlink(test_path("alive"));
    assert_int_equal(mkfifo(test_path("alive"), 0600), 0);
    return open(test_path("alive"), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static void assert_compiler_ends(int sign_of_life) {
    struct pollfd closed = {sign_of_life, POLLIN};
    assert_int_equal(poll(&closed, 1, PATIENCE * 1000), 1);
    close(sign_of_life);
}

TEST(a_compiler_that_hangs_is_ended_with_its_context) {
    start_afresh();
    int sign_of_life = open_sign_of_life();
    start_hanging_compiler();
    assert_nothing_left();
    assert_compiler_ends(sign_of_life);
}

TEST(a_process_that_is_killed_leaves_no_compiler_or_file) {
    start_afresh();
    int sign_of_life = open_sign_of_life(), status = 0;
    pid_t child = fork();
    if (!child) {
        start_hanging_compiler();
        raise(SIGKILL);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_compiler_ends(sign_of_life);
    assert_int_equal(count_files(temporary), 0);
}

TEST(compiling_needs_no_path_no_cache_folder_and_no_sigchld) {
    start_afresh();
    setenv("SHOAL_CACHE", "/dev/null/absent", true);
    char *path = strdup(getenv("PATH") ? getenv("PATH") : "");
    unsetenv("PATH");
    signal(SIGCHLD, SIG_IGN);
    launch(open_tier(compiled_tiers[0]), 9);
    signal(SIGCHLD, SIG_DFL);
    setenv("PATH", path, true);
    free(path);
    assert_int_equal(tier_log.compiled, 1);
    assert_nothing_left();
}

// The first forks, which it may do only before Shoal is used.
SUITE(CASE(a_process_that_is_killed_leaves_no_compiler_or_file),
      CASE(a_kernel_is_compiled_once_it_has_cost_enough_and_then_cached),
      CASE(a_saved_kernel_brings_no_machine_code),
      CASE(a_compiler_that_is_missing_fails_or_writes_rubbish_costs_only_speed),
      CASE(a_compiler_that_hangs_is_ended_with_its_context),
      CASE(compiling_needs_no_path_no_cache_folder_and_no_sigchld))
