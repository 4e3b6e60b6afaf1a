// Decides when a kernel is compiled, and does that in the background.
//
// A kernel that has run for a moment is looked for in the disk cache. One that is not there is
// compiled once the interpreter has spent, or is about to spend, long enough on it. Each of those
// jobs has a thread, which runs only while it has work, so that no look-up waits for a compiler.
#include "backend/host/compiled.h"

#include "backend/host/compiled/loaded.h"
#include "backend/host/compiled/toolchain.h"

#include <stdlib.h>
#include <string.h>

// Nanoseconds of interpreting. A look-up takes about the first. A compile takes a few times the
// second, but mostly on a core that would be idle, and later runs of the program gain too.
static const uint64_t WORTH_LOOKING = 300000, WORTH_COMPILING = 100000000;

typedef enum Job { JOB_LOOK_UP, JOB_COMPILE, JOB_COUNT } Job;

typedef struct Worker {
    HostCompiler *compiler;
    Job job;
    Thread thread;
    bool started, running;
    Compilation *queue, *current;
} Worker;

struct HostCompiler {
    HostTier tier;
    Arena arena;
    Toolchain toolchain;
    bool searched;
    Mutex lock;
    Condition changed;
    Worker workers[JOB_COUNT];
};

struct Compilation {
    HostCompiler *compiler;
    const Program *program;
    _Atomic(const HostCode *) *code;
    LoadedKernel *loaded;
    Compilation *next; // in a queue
    Job job;           // the next to do
    // The work at which that job is due; UINT64_MAX while it is in hand, and when none is left.
    _Atomic uint64_t due;
    _Atomic uint64_t work; // as last estimated
    atomic_bool busy, cancelled;
};

static void init_toolchain(Arena *arena, void *state) {
    toolchain_init(arena, state);
}

HostCompiler *host_compiler_create(HostTier tier) {
    HostCompiler *compiler = calloc(1, sizeof *compiler);
    if (!compiler)
        return NULL;
    compiler->tier = tier;
    mutex_init(&compiler->lock);
    condition_init(&compiler->changed);
    for (Job job = 0; job < JOB_COUNT; job++)
        compiler->workers[job] = (Worker){compiler, job};
    if (!arena_try(&compiler->arena, init_toolchain, &compiler->toolchain))
        return compiler;
    host_compiler_destroy(compiler);
    return NULL;
}

void host_compiler_destroy(HostCompiler *compiler) {
    if (!compiler)
        return;
    for (Job job = 0; job < JOB_COUNT; job++)
        if (compiler->workers[job].started)
            thread_join(&compiler->workers[job].thread);
    condition_destroy(&compiler->changed);
    mutex_destroy(&compiler->lock);
    arena_free(&compiler->arena);
    free(compiler);
}

static void find_toolchain(Arena *arena, void *state) {
    toolchain_find(arena, state);
}

static bool has_toolchain(HostCompiler *compiler) {
    mutex_lock(&compiler->lock);
    if (!compiler->searched)
        arena_try(&compiler->arena, find_toolchain, &compiler->toolchain);
    compiler->searched = true;
    mutex_unlock(&compiler->lock);
    return compiler->toolchain.path;
}

// The module holds all of the lowered kernel that the emitter reads, but for these.
static Digest key_of(const Compilation *compilation) {
    const Program *program = compilation->program;
    const Lowered *lowered = program->lowered;
    Digest key = digest_add(compilation->compiler->toolchain.identity, program->variant,
                            sizeof *program->variant);
    key = digest_add(key, lowered->slots, lowered->slot_count * sizeof *lowered->slots);
    return digest_add(key, &lowered->fault_slot, sizeof lowered->fault_slot);
}

static void publish(Arena *arena, Compilation *compilation, Bytes library, const char *verb) {
    const Keeper *keeper = &compilation->program->keeper;
    compilation->loaded = loaded_kernel_create(arena, library, *compilation->code);
    *compilation->code = loaded_kernel_code(compilation->loaded);
    keeper->note(keeper->state, verb);
}

static void look_up(Arena *arena, void *state) {
    Compilation *compilation = state;
    const Keeper *keeper = &compilation->program->keeper;
    if (!has_toolchain(compilation->compiler))
        arena_fail(
            arena, SHOAL_ERROR_UNSUPPORTED,
            "there is no C compiler; install gcc or clang, or correct SHOAL_CC if it is set");
    Bytes library = keeper->get(keeper->state, arena, key_of(compilation));
    if (library.size > sizeof(LibraryHeader))
        publish(arena, compilation, library, "has its machine code from the cache");
}

typedef struct Attempt {
    Compilation *compilation;
    bool in_lanes;
} Attempt;

static void attempt(Arena *arena, void *state) {
    const Attempt *way = state;
    Compilation *compilation = way->compilation;
    const Program *program = compilation->program;
    const Toolchain *toolchain = &compilation->compiler->toolchain;
    EmitOptions options = {DIALECT_HOST, .aliased = program->variant->aliased,
                           .optimize = program->variant->optimize && way->in_lanes,
                           .cpu_lanes = toolchain->lanes};
    EmittedForHost emitted =
        emit_for_host(module_read(arena, program->code), program->lowered, &options);
    // Optimised code has two forms of the kernel, whose frames may both be on the stack.
    uint32_t most_frame = HOST_COMPILED_STACK / 4;
    Bytes library =
        toolchain_compile(arena, toolchain, emitted.text, most_frame, &compilation->cancelled);
    library = library_with_header(arena, &emitted, program->lowered->slot_count, library);
    publish(arena, compilation, library, "is now machine code");
    program->keeper.put(program->keeper.state, key_of(compilation), library);
}

static void compile(Arena *arena, void *state) {
    shoal_status status = arena_try(arena, attempt, &(Attempt){state, true});
    // Its vectors would take too much of the stack.
    if (status && strstr(shoal_error(), "frame size"))
        status = arena_try(arena, attempt, &(Attempt){state, false});
    arena_check(arena, status);
}

static void report_failure(Arena *arena, void *state) {
    const Keeper *keeper = state;
    keeper->note(keeper->state, arena_format(arena, "stays interpreted: %s", shoal_error()));
}

// Whether there is any more to do.
static bool do_job(Compilation *compilation, Job job) {
    shoal_status status = arena_try_once(job == JOB_LOOK_UP ? look_up : compile, compilation);
    if (status && !compilation->cancelled)
        arena_try_once(report_failure, (void *)&compilation->program->keeper);
    return !status && !compilation->loaded;
}

static void work(void *state);

// The lock is held.
static void enqueue(Compilation *compilation) {
    Worker *worker = &compilation->compiler->workers[compilation->job];
    compilation->due = UINT64_MAX;
    if (!worker->running) {
        if (worker->started)
            thread_join(&worker->thread);
        worker->started = worker->running = !thread_start(&worker->thread, work, worker);
    }
    compilation->busy = worker->running;
    if (!worker->running)
        return;
    compilation->next = worker->queue;
    worker->queue = compilation;
}

// The kernel that has cost the most goes first.
static Compilation *dequeue(Worker *worker) {
    Compilation **best = &worker->queue;
    for (Compilation **link = best; *link; link = &(*link)->next)
        if ((*link)->work > (*best)->work)
            best = link;
    Compilation *taken = *best;
    if (taken)
        *best = taken->next;
    return taken;
}

static void work(void *state) {
    Worker *worker = state;
    HostCompiler *compiler = worker->compiler;
    mutex_lock(&compiler->lock);
    for (Compilation *next = NULL; (next = worker->current = dequeue(worker));) {
        mutex_unlock(&compiler->lock);
        bool missing = do_job(next, worker->job);
        mutex_lock(&compiler->lock);
        bool wanted = missing && !next->cancelled;
        if (wanted) {
            next->job = JOB_COMPILE;
            next->due = WORTH_COMPILING;
        }
        if (wanted && (next->work >= WORTH_COMPILING || next->program->hot))
            enqueue(next);
        else
            next->busy = false;
        condition_wake_all(&compiler->changed);
    }
    worker->running = false;
    mutex_unlock(&compiler->lock);
}

Compilation *compilation_create(HostCompiler *compiler, const Program *program,
                                _Atomic(const HostCode *) *code) {
    Compilation *compilation = calloc(1, sizeof *compilation);
    if (!compilation)
        return NULL;
    compilation->compiler = compiler;
    compilation->program = program;
    compilation->code = code;
    compilation->due = compiler->tier == HOST_TIER_AUTOMATIC ? WORTH_LOOKING : UINT64_MAX;
    if (compiler->tier == HOST_TIER_COMPILED && do_job(compilation, JOB_LOOK_UP))
        do_job(compilation, JOB_COMPILE);
    if (compiler->tier == HOST_TIER_AUTOMATIC && program->hot) {
        mutex_lock(&compiler->lock);
        enqueue(compilation);
        mutex_unlock(&compiler->lock);
    }
    return compilation;
}

bool compilation_is_busy(const Compilation *compilation) {
    return compilation && compilation->busy;
}

void compilation_consider(Compilation *compilation, uint64_t spent_nanoseconds,
                          uint64_t remaining_nanoseconds) {
    uint64_t cost = MIN(spent_nanoseconds + remaining_nanoseconds, UINT64_MAX - 1);
    atomic_store_explicit(&compilation->work, cost, memory_order_relaxed);
    if (cost < compilation->due || !mutex_try_lock(&compilation->compiler->lock))
        return;
    if (cost >= compilation->due)
        enqueue(compilation);
    mutex_unlock(&compilation->compiler->lock);
}

void compilation_destroy(Compilation *compilation) {
    if (!compilation)
        return;
    HostCompiler *compiler = compilation->compiler;
    compilation->cancelled = true;
    mutex_lock(&compiler->lock);
    for (Worker *worker = compiler->workers; worker < compiler->workers + JOB_COUNT; worker++) {
        while (worker->current == compilation)
            condition_wait(&compiler->changed, &compiler->lock, UINT64_MAX);
        Compilation **link = &worker->queue;
        while (*link && *link != compilation)
            link = &(*link)->next;
        if (*link)
            *link = compilation->next;
    }
    mutex_unlock(&compiler->lock);
    loaded_kernel_destroy(compilation->loaded);
    free(compilation);
}
