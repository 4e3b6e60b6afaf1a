#include "core/operations/passes.h"

#include "core/sequence/sequence.h"

#include <string.h>

// The first use that a pass has made of a pipe, or NULL.
static const PipeUse *first_use(const shoal_sequence *sequence, const char *name,
                                const Pipe **found) {
    const Pipe *pipe = *found = map_get(&sequence->pipe_names, name, strlen(name));
    return pipe && pipe->pass && pipe->layouts.count ? &pipe->layouts.items[0] : NULL;
}

// The size that the pipe has if no run gives it data, or 0 if that is not known yet.
static uint64_t planned_size(const Pipe *pipe, PipeUse use) {
    const Call *call = &use.pass->call;
    const ParamLayout *layout = pipe_use_layout(use);
    if (pipe->declared_size)
        return pipe->declared_size;
    if (!layout->runtime)
        return layout->prefix;
    if (!may_write(&call->kernel->signature->params[use.param]))
        return 0;
    uint64_t size = layout->stride;
    for (int d = 0; d < 3; d++)
        size = multiply_saturating(
            size, multiply_saturating(call->extent[d], call->by_groups ? call->local_size[d] : 1));
    return size;
}

ArrayRef read_pipe_operand(Operation *op, const shoal_arg *arg, ArrayRef operand,
                           shoal_type fallback) {
    if (!op->options.sequence || !arg->data)
        arena_fail(op->arena, SHOAL_ERROR_USAGE,
                   "`%s` is a pipe, which needs a name and a sequence", operand.name);
    operand.pipe = arg->data;
    const Pipe *pipe;
    const PipeUse *use = first_use(op->options.sequence, operand.pipe, &pipe);
    shoal_type held = use ? pipe_use_layout(*use)->layout->type : SHOAL_TYPE_ANY;
    if (!operand.type)
        operand.type = held ? held : fallback;
    if (!operand.type || operand.type > SHOAL_TYPE_F64 || is_narrow(operand.type))
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "%s needs pipe `%s` to hold numbers of 32 or 64 bits; give their type, or add "
                   "the pass that writes it first",
                   op->name, operand.pipe);
    if (operand.count == ANY_COUNT)
        operand.count = 0;
    if (arg->count)
        operand.count = arg->count;
    if (!operand.count && use)
        operand.count = planned_size(pipe, *use) / shoal_type_size(operand.type);
    if (!operand.count || operand.count > (uint64_t)1 << 31)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "%s needs the length of pipe `%s`, from 1 to 2^31; declare it, or add the pass "
                   "that writes it first",
                   op->name, operand.pipe);
    return operand;
}

shoal_status add_operation_pass(Operation *op, shoal_kernel *kernel,
                                const shoal_launch_options *options, ArgList args) {
    shoal_sequence *sequence = op->options.sequence;
    TRY(sequence_add(sequence, op->launches ? NULL : op->options.name, kernel, options, args));
    sequence->passes.items[sequence->passes.count - 1]->continues = op->launches > 0;
    return SHOAL_OK;
}
