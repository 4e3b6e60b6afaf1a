// Tells a kernel whose threads could share their loads what it needs to size its tiles.
#include "core/launch/indices.h"

#include "core/kernel/stand_in.h"

#include <string.h>

// Fewer threads than the first make too few tiles, and past 2^ the second the tiles grow no more.
enum { LEAST_SCALED_LAUNCH = 1 << 12, GREATEST_SCALE = 22 };
// Of loops whose count the host cannot work out.
enum { USUAL_ROUNDS = 256 };

// It goes in steps of two bits, so that few sizes need code of their own.
static uint8_t scale_of(const Call *call) {
    uint64_t threads = call_thread_count(call);
    if (threads < LEAST_SCALED_LAUNCH || threads >> 31 || call->indirect)
        return 0;
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++)
        if (call->kernel->param_layouts[i].runtime && !call_length(call, i))
            return 0;
    uint8_t scale = 0;
    while (scale < GREATEST_SCALE && threads >> scale >= 3)
        scale += 2;
    return scale;
}

void find_scaled_pipeline(Arena *arena, Call *call) {
    const IndexModel *model = call->pipeline->lowered->sizes;
    shoal_device *device = call->pipeline->device;
    call->stands_in = false;
    if (!model || !(call->scale = scale_of(call)))
        return;
    uint64_t values[MAX_TERMS];
    read_model_inputs(call, model, values);
    memset(call->sizes, 0, sizeof call->sizes);
    model_find_sizes(model, values, call->sizes);
    uint64_t rounds = values[model->sizes[SIZE_ROUNDS]];
    uint64_t work = call_thread_count(call) * (rounds == UNKNOWN_VALUE ? USUAL_ROUNDS : rounds);
    Digest plain = call->pipeline->key;
    call_find_pipeline(arena, call, device);
    call->stands_in = call->hurried && !digest_equal(plain, call->pipeline->key) &&
                      needs_stand_in(arena, call->kernel, call->pipeline, work);
    if (!call->stands_in)
        return;
    call->scale = 0;
    call_find_pipeline(arena, call, device);
}
