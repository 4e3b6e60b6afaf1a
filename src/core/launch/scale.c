// Tells a kernel whose threads could share their loads what it needs to size its tiles.
#include "core/launch/indices.h"

// Fewer threads than the first make too few tiles, and past 2^ the second the tiles grow no more.
enum { LEAST_SCALED_LAUNCH = 1 << 14, GREATEST_SCALE = 22 };
// Each count has code of its own, so a longer loop is not worth unrolling.
enum { MOST_TRIPS = 16 };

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

bool find_scale(Call *call) {
    const Lowered *lowered = call->pipeline->lowered;
    const IndexModel *model = lowered->trips;
    uint8_t scale = lowered->wants_scale ? scale_of(call) : 0;
    if (!scale)
        return false;
    uint64_t values[MAX_TERMS];
    if (model) {
        read_model_inputs(call, model, values);
        model_evaluate(model, &(Witness){{UNKNOWN_VALUE, UNKNOWN_VALUE, UNKNOWN_VALUE}, ROUND_ANY},
                       values);
    }
    for (uint32_t i = 0; model && i < model->trip_count; i++) {
        if (values[model->trips[i]] > MOST_TRIPS)
            return false;
        call->trips[i] = (uint8_t)values[model->trips[i]];
    }
    call->scale = scale;
    return true;
}
