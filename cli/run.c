#include "commands.h"

#include "input.h"
#include "map.h"
#include "progress.h"
#include "system.h"

#include <string.h>

typedef struct Run {
    const Options *options;
    shoal_kernel *kernel;
    const shoal_kernel_info *info;
    Binding *bindings;
    size_t count;
    shoal_launch_options launch; // those of `options`, with the threads inferred if need be
} Run;

// Two members of one struct may share a layout, so members are told apart by name.
static Binding *find_binding(Run *run, const char *name) {
    Binding wanted = {name, run->kernel};
    if (run->kernel) // a map has none yet
        check(shoal_kernel_find_param(run->kernel, name, &wanted.param, &wanted.layout));
    for (Binding *binding = run->bindings; binding < run->bindings + run->count; binding++)
        if (binding->param == wanted.param && binding->layout == wanted.layout &&
            ((wanted.param && wanted.layout == wanted.param->layout) ||
             !strcmp(binding->name, name)))
            return binding;
    run->bindings[run->count] = wanted;
    return &run->bindings[run->count++];
}

static void gather_bindings(Run *run) {
    const Options *options = run->options;
    run->bindings = allocate(options->assignment_count, sizeof *run->bindings);
    for (size_t i = 0; i < options->assignment_count; i++) {
        const Assignment *assignment = &options->assignments[i];
        Binding *binding = find_binding(run, assignment->name);
        if (binding->given[assignment->role])
            fail_usage("%s is given twice for %s", role_option(assignment->role), assignment->name);
        binding->given[assignment->role] = assignment;
        if (run->kernel)
            binding_check(binding);
        if (assignment->role == ROLE_OUT) {
            refuse_same_file(assignment->text, options->file);
            binding->output = output_plan(assignment->text);
        }
    }
}

// The threads in each dimension, with x last, as the rows of an array lie.
static Shape launch_shape(const Run *run, const uint32_t *local) {
    const shoal_launch_options *launch = &run->launch;
    Shape shape = {0};
    for (uint32_t axis = 0; axis < launch->dimensions || axis < 3; axis++) {
        bool given = axis < launch->dimensions, by_groups = launch->groups[0];
        uint64_t extent = !given ? 1 : by_groups ? launch->groups[axis] : launch->threads[axis];
        if (by_groups && axis < 3 && local[axis])
            extent = multiply(extent, local[axis]);
        shape = shape_join(SHAPE(extent), shape);
    }
    while (shape.rank > launch->dimensions && shape.extents[0] == 1)
        shape = (Shape){shape.extents + 1, shape.rank - 1};
    return shape;
}

static const char *option_for(const shoal_param *param) {
    if (param->kind == SHOAL_PARAM_LOCAL)
        return format("--size %s=N", param->name);
    if (param->kind == SHOAL_PARAM_UNIFORM && param->layout->kind == SHOAL_LAYOUT_STRUCT)
        return format("--set %s.MEMBER=VALUE", param->name);
    if (param->kind >= SHOAL_PARAM_UNIFORM && param->kind <= SHOAL_PARAM_CONSTANT)
        return format("--set %s=VALUE", param->name);
    return format("--%s %s=FILE", param->written ? "out" : "in", param->name);
}

static bool are_views(const shoal_param *a, const shoal_param *b) {
    return a->next_view && b->next_view && a->kind == b->kind && a->group == b->group &&
           a->binding == b->binding;
}

// The options that would supply what the kernel needs and was not given.
static const char *missing_options(const Run *run) {
    const char *text = "";
    for (uint32_t i = 0; i < run->info->param_count; i++) {
        const shoal_param *param = run->info->params[i];
        bool missing = param->used && !param->optional && param->kind != SHOAL_PARAM_SAMPLER;
        for (size_t j = 0; j < run->count; j++)
            missing &= run->bindings[j].param != param && !are_views(run->bindings[j].param, param);
        if (missing)
            text = format("%s %s", text, option_for(param));
    }
    return *text ? format("\nStill to give:%s", text) : "";
}

// On a CPU device, a kernel with raw pointers runs inside this process.
static const char crash_explanation[] =
    "shoal: the kernel crashed, most likely by leaving an array; OpenCL C is not checked, so "
    "compare --threads and --size with the indices that it uses\n";

static shoal_device *prepare(const Run *run, const shoal_arg *args, uint32_t *local) {
    shoal_launch_options launch = run->launch;
    launch.prepared_local_size = local;
    shoal_device *device;
    progress_stage("preparing", run->info->name);
    shoal_status status =
        shoal_prepare(run->kernel, &launch, args, run->count, sizeof *args, &device);
    // The outputs may be short only because the workgroup's size is still to be found. If they stay
    // so, the launch itself is refused.
    if (status == SHOAL_ERROR_FAULT) {
        launch.checked = false;
        launch.lenient = true;
        status = shoal_prepare(run->kernel, &launch, args, run->count, sizeof *args, &device);
    }
    if (status == SHOAL_ERROR_ARGUMENT)
        fail("%s%s", shoal_error(), missing_options(run));
    check(status);
    return device;
}

static bool follows_launch(const Binding *binding) {
    shoal_param_kind kind = binding->param->kind;
    return !binding->given[ROLE_IN] && !binding->given[ROLE_SIZE] && !binding->given[ROLE_SET] &&
           kind != SHOAL_PARAM_SAMPLER;
}

// The outputs that have no size of their own have no say, and are loaded once the launch is known.
static void infer_launch(Run *run, shoal_arg *args) {
    for (size_t i = 0; i < run->count; i++)
        args[i] = follows_launch(&run->bindings[i])
                      ? SHOAL_NAMED(run->bindings[i].name, SHOAL_PIPE(run->bindings[i].name))
                      : binding_load(&run->bindings[i], run->options, SHAPE(1));
    uint64_t *threads = run->launch.threads;
    if (shoal_infer_threads(run->kernel, args, run->count, sizeof *args, threads))
        fail_usage("run needs --threads X[,Y[,Z]] or --groups X[,Y[,Z]]: %s%s", shoal_error(),
                   missing_options(run));
    run->launch.dimensions = threads[2] != 1 ? 3 : threads[1] != 1 ? 2 : 1;
    for (uint32_t axis = run->launch.dimensions; axis < 3; axis++)
        threads[axis] = 0;
}

// Where the threads run through an input's elements one by one, an output has that input's shape.
static Shape shape_like_input(const Run *run, Shape threads) {
    for (size_t i = 0; threads.rank == 1 && i < run->count; i++) {
        Shape elements = run->bindings[i].elements;
        if (elements.rank && shape_count(elements) == threads.extents[0])
            return elements;
    }
    return threads;
}

// A constant can change the workgroup, and with it the size of outputs that follow the launch.
static shoal_device *load_and_prepare(Run *run, shoal_arg *args) {
    const Options *options = run->options;
    const uint32_t *given = options->launch.local_size;
    bool inferred = !run->launch.dimensions;
    if (inferred)
        infer_launch(run, args);
    Shape threads = launch_shape(run, given[0] ? given : run->info->local_size);
    for (size_t i = 0; i < run->count; i++)
        if (!inferred || follows_launch(&run->bindings[i]))
            args[i] = binding_load(&run->bindings[i], options,
                                   inferred ? shape_like_input(run, threads) : threads);
    bindings_plan_pictures(run->bindings, run->count);
    uint32_t local[3];
    shoal_device *device = prepare(run, args, local);
    Shape settled = launch_shape(run, local);
    if (!strcmp(shape_text(settled), shape_text(threads)))
        return device;
    for (size_t i = 0; i < run->count; i++) {
        Binding *binding = &run->bindings[i];
        if (binding->given[ROLE_IN] || binding->given[ROLE_SIZE])
            continue;
        shoal_texture_destroy(binding->texture);
        args[i] = binding_load(binding, options, settled);
    }
    bindings_plan_pictures(run->bindings, run->count);
    return prepare(run, args, local);
}

static shoal_device *launch(Run *run, const shoal_arg *args, shoal_device *device,
                            double *device_seconds) {
    shoal_launch_options launch = run->launch;
    launch.device_seconds = device_seconds;
    progress_stage("running on", shoal_device_get_info(device)->name);
    bool raw = run->info->language == SHOAL_LANGUAGE_OPENCL;
    if (raw)
        explain_crashes(crash_explanation);
    shoal_ticket ticket;
    launch.ticket = &ticket;
    check(shoal_launch_with(run->kernel, &launch, args, run->count, sizeof *args));
    check(shoal_wait(&ticket, SHOAL_FOREVER));
    if (raw)
        explain_crashes(NULL);
    return ticket.device ? ticket.device : device;
}

static bool is_printed(const Binding *binding) {
    return binding->output && parse_file_type(binding->given[ROLE_OUT]->text) == FILE_PRINTED;
}

// Files come first, so that a reader who closes the pipe early loses none of them.
static void store_results(const Run *run) {
    size_t printed = 0;
    for (size_t i = 0; i < run->count; i++) {
        printed += is_printed(&run->bindings[i]);
        if (run->bindings[i].output && !is_printed(&run->bindings[i]))
            binding_store(&run->bindings[i]);
    }
    if (run->options->save)
        check(shoal_kernel_save(run->kernel, run->options->save));
    outputs_commit();
    progress_end();
    for (size_t i = 0; i < run->count; i++) {
        if (is_printed(&run->bindings[i]) && printed > 1)
            printf("# %s\n", run->bindings[i].name);
        if (is_printed(&run->bindings[i]))
            binding_store(&run->bindings[i]);
    }
}

// `device` is the one that the launch was prepared for, and `start` the time at which work began.
static void finish(Run *run, const shoal_arg *args, shoal_device *device, double start) {
    double device_seconds = 0;
    device = launch(run, args, device, run->options->time ? &device_seconds : NULL);
    store_results(run);
    if (run->options->time) {
        const shoal_device_info *info = shoal_device_get_info(device);
        fprintf(stderr, "device: %.3f ms on %s (%s)\nend to end: %.3f ms\n", 1e3 * device_seconds,
                info->name, shoal_backend_name(info->backend), 1e3 * (shoal_clock() - start));
    }
}

// It keeps the library's objects reachable if the process ends early.
static Run this_run;

void command_run(const Options *options) {
    double start = shoal_clock();
    Run *run = &this_run;
    *run = (Run){options, .launch = options->launch};
    if (options->save) {
        refuse_same_file(options->save, options->file);
        output_plan(options->save);
    }
    progress_stage("compiling", options->file);
    run->kernel = input_kernel(options);
    run->info = shoal_kernel_get_info(run->kernel);
    gather_bindings(run);
    shoal_arg *args = allocate(run->count, sizeof *args);
    finish(run, args, load_and_prepare(run, args), start);
}

void command_map(const Options *options) {
    double start = shoal_clock();
    Run *run = &this_run;
    *run = (Run){options, .launch = options->launch};
    gather_bindings(run);
    shoal_arg *args = allocate(run->count, sizeof *args);
    run->kernel = map_load(options, run->bindings, run->count, args);
    run->info = shoal_kernel_get_info(run->kernel);
    if (!run->launch.dimensions)
        run->launch.threads[0] = SHOAL_INFER_THREADS;
    finish(run, args, prepare(run, args, NULL), start);
}
