// Decides whether a launch may run a variant that leaves out bounds checks. spirv/passes/assume.c
// says what a premise is.
#include "core/launch/indices.h"

// A loop launches with the same sizes again and again, so the pipeline keeps the last inputs that
// it was asked about. They are compared whole, since a hash that collided would let a kernel out of
// its arrays.
static bool has_last_inputs(const Pipeline *pipeline, const uint64_t *values) {
    const IndexModel *model = pipeline->lowered->premises;
    for (uint32_t i = 0; pipeline->premises.asked && i < model->input_count; i++)
        if (pipeline->premises.inputs[i] != values[model->inputs[i]])
            return false;
    return pipeline->premises.asked;
}

uint8_t unmet_premises(const Call *call) {
    Pipeline *pipeline = call->pipeline;
    const IndexModel *model = pipeline->lowered->premises;
    if (!model || !call_thread_count(call))
        return 0;
    uint64_t values[MAX_PREMISE_TERMS];
    read_model_inputs(call, model, values);
    mutex_lock(&call->kernel->lock);
    if (!has_last_inputs(pipeline, values)) {
        for (uint32_t i = 0; i < model->input_count; i++)
            pipeline->premises.inputs[i] = values[model->inputs[i]];
        pipeline->premises.unmet = model_unmet_premises(model, values);
        pipeline->premises.asked = true;
    }
    uint8_t unmet = pipeline->premises.unmet;
    mutex_unlock(&call->kernel->lock);
    return unmet & pipeline->variant.assumed;
}
