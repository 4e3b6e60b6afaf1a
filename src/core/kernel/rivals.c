#include "core/kernel/rivals.h"

#include <string.h>

static Pipeline *guess_of(const Rival *rival) {
    return rival->all->items[0].pipeline;
}

void rivals_init(Rivals *rivals, shoal_kernel *kernel, Pipeline *guess) {
    rivals->kernel = kernel;
    rivals->items[0] = (Rival){.state = RIVAL_COMPILED, .pipeline = guess, .all = rivals};
    rivals->count = 1;
}

void rivals_release(Rivals *rivals) {
    for (uint32_t i = 1; i < rivals->count; i++)
        pipeline_release(rivals->items[i].pipeline);
}

Rival *rivals_find(Rivals *rivals, Choices choices) {
    for (uint32_t i = 0; i < rivals->count; i++)
        if (choices_equal(rivals->items[i].choices, choices))
            return &rivals->items[i];
    if (rivals->count == MAX_RIVALS)
        return NULL;
    Rival *rival = &rivals->items[rivals->count++];
    *rival = (Rival){.choices = choices, .all = rivals};
    return rival;
}

// A driver for a CPU takes the process's signals as it compiles, and may run a linker whose status
// the program could collect. The built-in device does neither. OpenGL compiles on the one thread
// that also launches.
bool compiles_unnoticed(const shoal_device *device) {
    const shoal_device_info *info = &device->adapter.info;
    return info->backend == SHOAL_BACKEND_HOST ||
           (info->type != SHOAL_DEVICE_CPU && info->backend != SHOAL_BACKEND_OPENGL);
}

// A launch is checked, and its buffers are held, for the guess. That must do for its rivals too.
static bool takes_same_arguments(const Rival *rival, const Pipeline *pipeline) {
    const Lowered *guess = guess_of(rival)->lowered, *own = pipeline->lowered;
    for (uint32_t i = 0; i < rival->all->kernel->signature->info.param_count; i++) {
        uint32_t slot = own->params[i].slot, guessed = guess->params[i].slot;
        if ((slot == NOWHERE) != (guessed == NOWHERE) ||
            (slot != NOWHERE && own->slots[slot] != guess->slots[guessed]))
            return false;
    }
    return true;
}

static bool runs_alike(const Pipeline *a, const Pipeline *b) {
    return digest_equal(a->key, b->key) && a->lowered->most_groups == b->lowered->most_groups &&
           !memcmp(a->lowered->tile, b->lowered->tile, sizeof a->lowered->tile);
}

static Rival *find_same(const Rival *rival, const Pipeline *pipeline) {
    for (Rival *other = rival->all->items; other < rival->all->items + rival->all->count; other++)
        if (other->pipeline && runs_alike(other->pipeline, pipeline))
            return other;
    return NULL;
}

// Registers can limit a workgroup to less than the device's limit, which shows once it is compiled.
static bool fits_registers(const Pipeline *pipeline) {
    const Backend *backend = pipeline->device->backend;
    const uint32_t *size = pipeline->lowered->physical_size;
    uint32_t most = backend->pipeline_threads ? backend->pipeline_threads(pipeline->handle) : 0;
    return !most || size[0] * size[1] * size[2] <= most;
}

// The caller holds no lock. A failure only takes the rival out of the running.
static void compile(Rival *rival) {
    shoal_kernel *kernel = rival->all->kernel;
    shoal_device *device = guess_of(rival)->device;
    Pipeline *pipeline = NULL;
    bool usable = !pipeline_lower_rival(kernel, guess_of(rival), rival->choices, &pipeline) &&
                  takes_same_arguments(rival, pipeline);
    device_relock(device);
    rival->same = usable ? find_same(rival, pipeline) : NULL;
    bool kept = usable && !rival->same;
    rival->pipeline = kept ? pipeline : NULL;
    device_unlock(device);
    if (kept)
        usable = !pipeline_build_rival(kernel, pipeline) && fits_registers(pipeline);
    else
        pipeline_release(pipeline);
    device_relock(device);
    rival->state = usable ? RIVAL_COMPILED : RIVAL_REFUSED;
    device_unlock(device);
}

static void run_task(BackgroundTask *task, bool cancelled) {
    Rival *rival = OWNER(task, Rival, task);
    shoal_kernel *kernel = rival->all->kernel;
    if (!cancelled)
        compile(rival);
    pipeline_release(guess_of(rival));
    kernel_release(kernel);
}

void rival_compile_later(Rival *rival) {
    shoal_kernel *kernel = rival->all->kernel;
    rival->task.run = run_task;
    rival->state = RIVAL_COMPILING;
    kernel->references++;
    guess_of(rival)->references++;
    if (background_add(kernel->context->background, &rival->task))
        return;
    rival->state = RIVAL_REFUSED;
    kernel->references--; // the launch in hand holds both
    guess_of(rival)->references--;
}

void rival_compile_now(Job *job, Rival *rival) {
    arena_check(job->arena, device_await_driver(job->device));
    if (rival->state != RIVAL_WANTED) // another thread took it during that wait
        return;
    rival->state = RIVAL_COMPILING;
    device_unlock(job->device);
    compile(rival);
    device_relock(job->device);
}

bool rival_is_finished(const Rival *rival) {
    if (rival->state != RIVAL_COMPILED)
        return rival->state == RIVAL_REFUSED;
    if (rival->same)
        return rival_is_finished(rival->same);
    const Backend *backend = rival->pipeline->device->backend;
    return !backend->pipeline_is_improving ||
           !backend->pipeline_is_improving(rival->pipeline->handle);
}

Rival *rival_resolve(Rival *rival) {
    rival = rival->same ? rival->same : rival;
    return rival->state == RIVAL_COMPILED ? rival : NULL;
}
