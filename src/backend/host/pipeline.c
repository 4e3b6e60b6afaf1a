#include "backend/host/internal.h"

#include <stdlib.h>
#include <string.h>

void host_translate(Arena *arena, void *device, Program *program) {
    (void)arena, (void)device;
    program->code = module_write(program->module);
    memcpy(program->local_size, program->lowered->physical_size, sizeof program->local_size);
}

typedef struct Creation {
    HostDevice *device;
    const Program *program;
    HostPipeline *pipeline;
} Creation;

static void create(Arena *arena, void *state) {
    const Creation *creation = state;
    HostPipeline *pipeline = creation->pipeline;
    arena_join(&pipeline->arena, arena);
    pipeline->interpreted = interpreter_translate(arena, &pipeline->arena, creation->program);
    pipeline->code = &pipeline->interpreted->code;
    pipeline->workgroup_picoseconds = pipeline->interpreted->workgroup_nanoseconds * 1000;
    if (creation->device->compiler && !creation->program->variant->races)
        pipeline->compilation =
            compilation_create(creation->device->compiler, creation->program, &pipeline->code);
}

void *host_pipeline_create(Arena *arena, void *device, const Program *program, Bytes *binary) {
    (void)binary; // which a saved kernel could supply, and no machine code is taken from one
    HostPipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        arena_unwind(arena, FAIL_NO_MEMORY());
    shoal_status status = arena_try(arena, create, &(Creation){device, program, pipeline});
    if (status)
        host_pipeline_destroy(device, pipeline);
    arena_check(arena, status);
    return pipeline;
}

void host_pipeline_destroy(void *device, void *state) {
    (void)device;
    HostPipeline *pipeline = state;
    compilation_destroy(pipeline->compilation);
    arena_free(&pipeline->arena);
    free(pipeline);
}

bool host_pipeline_is_improving(const void *pipeline) {
    return compilation_is_busy(((const HostPipeline *)pipeline)->compilation);
}
