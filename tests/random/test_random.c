// Runs random programs on every device, in each language, optimised and not, and reports each run
// that differs from the others, with the smallest program that it can find for the difference.
//
//   SHOAL_TEST_SEEDS=FIRST,COUNT   which programs
//   SHOAL_TEST_SECONDS=SECONDS     starts no program after so long
//   SHOAL_TEST_DEVICE=D,...        only these devices; one alone is compared with the best CPU
//   SHOAL_TEST_SHRINK=SECONDS      how long to spend on making each failing program smaller
//   SHOAL_TEST_HANG=SECONDS        after how long a run counts as hung
//   test_random wgsl|glsl SEED     prints a program
#include "random/trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_SEEDS = 4,
    FUNCTIONS = 2,
    MAX_DEVICES = 16,
    HANG_SECONDS = 120,
    SHRINK_SECONDS = 20
};

static shoal_device *devices[MAX_DEVICES];
static size_t device_count;

// A driver that crashes or hangs takes its process with it. So the work is done in a child, which
// shares this with a parent that reports its death and starts another.
static struct {
    uint64_t seed, end;
    time_t deadline;
    uint32_t runs, lacking, failures;
    // The trial that is under way.
    Trial trial;
    char device[32], description[128];
} * progress;

static long seconds_in(const char *variable, long usual) {
    return getenv(variable) ? strtol(getenv(variable), NULL, 10) : usual;
}

static Outcome run_watched(Arena *arena, const Generated *program, Trial trial) {
    const shoal_device_info *info = shoal_device_get_info(trial.device);
    snprintf(progress->device, sizeof progress->device, "%s:%u", shoal_backend_name(info->backend),
             info->index);
    snprintf(progress->description, sizeof progress->description, "%s, %s", progress->device,
             describe_trial(arena, trial));
    progress->trial = trial;
    alarm((unsigned)seconds_in("SHOAL_TEST_HANG", HANG_SECONDS));
    return run_trial(arena, program, trial);
}

static int run_work(void (*work)(Arena *arena, void *state), void *state) {
    shoal_status status = arena_try_once(work, state);
    if (status)
        puts(shoal_error());
    shoal_context_destroy(NULL);
    return status != SHOAL_OK;
}

// Returns the child's status, as waitpid gives it.
static int run_in_child(void (*work)(Arena *arena, void *state), void *state) {
    pid_t child = fork();
    if (!child)
        exit(run_work(work, state));
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("cannot run a child");
        exit(1);
    }
    return status;
}

static shoal_device *find_device(Arena *arena, const char *name) {
    shoal_device *device;
    arena_check(arena, shoal_device_find(&(shoal_device_query){.name = name}, &device));
    return device;
}

// Two trials of a program that disagree, or one that kills its process.
typedef struct Dispute {
    Recipe recipe;
    void (*retry)(Arena *arena, void *dispute);
    Trial right, wrong;
    bool is_error;
    // Of the latest try.
    bool stands;
    char difference[1024];
} Dispute;

static void retry_pair(Arena *arena, void *state) {
    Dispute *dispute = state;
    Generated program = generate_program(arena, dispute->recipe);
    Outcome expected = run_watched(arena, &program, dispute->right);
    dispute->stands = false;
    if (expected.error)
        return;
    Outcome actual = run_watched(arena, &program, dispute->wrong);
    const char *difference = find_difference(arena, &actual, &expected);
    dispute->stands = difference && !actual.error == !dispute->is_error;
    if (dispute->stands)
        snprintf(dispute->difference, sizeof dispute->difference, "%s", difference);
}

static void run_fatal_trial(Arena *arena, void *state) {
    Dispute *dispute = state;
    Generated program = generate_program(arena, dispute->recipe);
    dispute->wrong.device = find_device(arena, progress->device);
    run_watched(arena, &program, dispute->wrong);
}

static void retry_fatal(__attribute__((unused)) Arena *arena, void *state) {
    Dispute *dispute = state;
    dispute->stands = WIFSIGNALED(run_in_child(run_fatal_trial, dispute));
    if (dispute->stands)
        snprintf(dispute->difference, sizeof dispute->difference, "the process dies");
}

// Omits runs of statements, or of expressions, and keeps them out if the dispute stands.
static void omit_runs(Arena *arena, Dispute *dispute, bool statements, uint32_t runs, time_t end) {
    Generated program = generate_program(arena, dispute->recipe);
    LIST(uint32_t) left = {0};
    for (uint32_t i = 0; i < program.nodes.count; i++)
        if (!program.nodes.items[i].omitted && program.nodes.items[i].is_statement == statements)
            PUSH(arena, left, i);
    uint32_t length = (uint32_t)divide_up(left.count, runs);
    for (uint32_t first = 0; first < left.count && time(NULL) < end; first += length) {
        const bool *before = dispute->recipe.omitted;
        bool *omitted = arena_copy(arena, before, program.nodes.count);
        for (uint32_t i = first; i < MIN(first + length, left.count); i++)
            omitted[left.items[i]] = true;
        dispute->recipe.omitted = omitted;
        arena_check(arena, arena_try_once(dispute->retry, dispute));
        dispute->recipe.omitted = dispute->stands ? omitted : before;
    }
}

static void shrink(Arena *arena, void *state) {
    Dispute *dispute = state;
    static const uint32_t run_counts[] = {3, 4, 6, 10, 20, 100};
    time_t end = time(NULL) + seconds_in("SHOAL_TEST_SHRINK", SHRINK_SECONDS);
    dispute->recipe.omitted =
        NEW_ARRAY(arena, bool, generate_program(arena, dispute->recipe).nodes.count);
    for (int round = 0; round < 3; round++)
        for (size_t i = 0; i < COUNT_OF(run_counts); i++)
            omit_runs(arena, dispute, round != 1, run_counts[i], end);
    Generated small = generate_program(arena, dispute->recipe);
    printf("%s// With %u x %u x %u threads: %s\n\n", source_for(&small, dispute->wrong.form),
           small.threads[0], small.threads[1], small.threads[2], dispute->difference);
}

// Compiling takes the time, so each device gets two trials, which take the forms in turn.
static Trial choose_trial(const Generated *program, uint64_t seed, size_t number) {
    size_t turn = number + number / 2 + seed / 4;
    Form form = !program->glsl || (program->wgsl && turn % 2) ? FORM_WGSL
                : (turn + seed / 8) % 3                       ? FORM_GLSL
                                                              : FORM_UNSIGNED_SPIRV;
    return (Trial){form, devices[number / 2], number % 2};
}

// The outcome that most trials share is taken to be right. NULL if every one failed.
static const Outcome *find_commonest(Arena *arena, const Outcome *outcomes, size_t count) {
    const Outcome *best = NULL;
    size_t most = 0;
    for (const Outcome *one = outcomes; one < outcomes + count; one++) {
        size_t votes = 0;
        for (size_t i = 0; i < count && !one->error; i++)
            votes += !find_difference(arena, &outcomes[i], one);
        if (votes > most) {
            most = votes;
            best = one;
        }
    }
    return best;
}

static void try_seed(Arena *arena, __attribute__((unused)) void *state) {
    Recipe recipe = {progress->seed, FUNCTIONS};
    Generated program = generate_program(arena, recipe);
    Trial trials[2 * MAX_DEVICES];
    Outcome outcomes[2 * MAX_DEVICES];
    size_t count = 0;
    for (size_t i = 0; i < 2 * device_count; i++) {
        trials[count] = choose_trial(&program, recipe.seed, i);
        outcomes[count] = run_watched(arena, &program, trials[count]);
        progress->lacking += outcomes[count].lacks_feature;
        count += !outcomes[count].lacks_feature;
    }
    progress->runs += count;
    const Outcome *right = find_commonest(arena, outcomes, count);
    Dispute dispute = {0};
    for (size_t i = 0; i < count; i++) {
        const char *difference =
            right ? find_difference(arena, &outcomes[i], right) : outcomes[i].error;
        if (!difference)
            continue;
        const shoal_device_info *info = shoal_device_get_info(trials[i].device);
        printf("seed %" PRIu64 " on %s:%u, %s: %s\n", recipe.seed,
               shoal_backend_name(info->backend), info->index, describe_trial(arena, trials[i]),
               difference);
        progress->failures++;
        if (right)
            dispute = (Dispute){recipe, retry_pair, trials[right - outcomes], trials[i],
                                outcomes[i].error};
    }
    if (dispute.wrong.device)
        shrink(arena, &dispute);
}

static void add_device(Arena *arena, const char *name) {
    shoal_device *device = find_device(arena, name);
    if ((!device_count || device != devices[0]) && device_count < MAX_DEVICES)
        devices[device_count++] = device;
}

static void find_devices(Arena *arena) {
    const char *names = getenv("SHOAL_TEST_DEVICE");
    if (!names) {
        arena_check(arena, shoal_devices(NULL, devices, MAX_DEVICES, &device_count));
        device_count = MIN(device_count, MAX_DEVICES);
        return;
    }
    if (!strchr(names, ','))
        add_device(arena, "cpu");
    for (char *rest = arena_string(arena, names), *name; (name = strtok_r(rest, ",", &rest));)
        add_device(arena, name);
}

static void try_seeds(Arena *arena, __attribute__((unused)) void *state) {
    find_devices(arena);
    for (; progress->seed < progress->end && time(NULL) < progress->deadline; progress->seed++)
        arena_check(arena, arena_try_once(try_seed, NULL));
}

static int supervise(uint64_t first, uint64_t count) {
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED)
        return 1;
    progress->end = first + count;
    progress->deadline = time(NULL) + seconds_in("SHOAL_TEST_SECONDS", INT32_MAX);
    for (progress->seed = first; progress->seed < progress->end; progress->seed++) {
        int status = run_in_child(try_seeds, NULL);
        if (WIFEXITED(status) && status)
            return 1;
        if (WIFEXITED(status))
            break;
        printf("seed %" PRIu64 " on %s: died of signal %d\n", progress->seed, progress->description,
               WTERMSIG(status));
        progress->failures++;
        Dispute dispute = {{progress->seed, FUNCTIONS}, retry_fatal, .wrong = progress->trial};
        if (arena_try_once(shrink, &dispute))
            return 1;
    }
    printf("%" PRIu64 " programs: %u runs, of which %u failed; %u more were not made, for lack of "
           "a feature\n",
           progress->seed - first, progress->runs, progress->failures, progress->lacking);
    return progress->failures || !progress->runs;
}

static void print_program(Arena *arena, void *state) {
    char **arguments = state;
    Generated program =
        generate_program(arena, (Recipe){strtoull(arguments[2], NULL, 10), FUNCTIONS});
    const char *source = strcmp(arguments[1], "wgsl") ? program.glsl : program.wgsl;
    if (!source)
        arena_fail(arena, SHOAL_ERROR_USAGE, "this seed has only the other language");
    printf("%s// With %u x %u x %u threads\n", source, program.threads[0], program.threads[1],
           program.threads[2]);
}

// These launches are too small for tiles to pay, and on a CPU only tuning would choose them.
static void force_tiles(void) {
    char settings[1024];
    const char *given = getenv("SHOAL_DEBUG");
    snprintf(settings, sizeof settings, "%s%stiles=2", given ? given : "",
             given && *given ? "," : "");
    setenv("SHOAL_DEBUG", settings, true);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc == 3)
        return run_work(print_program, argv);
    force_tiles();
    char *range = getenv("SHOAL_TEST_SEEDS");
    uint64_t first = range ? strtoull(range, &range, 10) : 0;
    uint64_t usual = getenv("SHOAL_TEST_SAMPLE") ? DEFAULT_SEEDS / 2 : DEFAULT_SEEDS;
    return supervise(first, range && *range ? strtoull(range + 1, NULL, 10) : usual);
}
