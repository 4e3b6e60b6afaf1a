// Pipes that trade buffers after each round of a repeat.
//
// A swap copies nothing, and what it leaves lasts until the next run, so that two runs of
// five rounds equal one run of ten. The name that a round reads then holds the newest data, and the
// name that it writes holds the level before that. Where no round reads that older level, a user
// who asks for the written name wants the result, so that name shows its partner's buffer until
// the repeat runs again. A buffer of the user's is read with no help from the sequence, so a pair
// that has one is simply traded.
#include "core/sequence/sequence.h"

// What the first pass of a round to use a pipe does with it. Later means more like an output.
typedef enum Role { ROLE_READ, ROLE_UNKNOWN_WITH_DATA, ROLE_UNKNOWN, ROLE_WRITTEN } Role;

static Role role_in_pass(const Pass *pass, uint32_t param) {
    const shoal_param *info = pass->call.kernel->signature->info.params[param];
    // Shoal cannot see into OpenCL C or CUDA C++, but an input must have been given data.
    if (info->maybe_written)
        return pass->pipes[param]->supplied ? ROLE_UNKNOWN_WITH_DATA : ROLE_UNKNOWN;
    return info->written && !call_placement(&pass->call, param)->reads_old ? ROLE_WRITTEN
                                                                           : ROLE_READ;
}

static Role role_in_round(const shoal_sequence *sequence, const Repeat *repeat, const Pipe *pipe) {
    for (uint32_t p = repeat->first; p < repeat->end; p++) {
        const Pass *pass = sequence->passes.items[p];
        const shoal_kernel_info *info = &pass->call.kernel->signature->info;
        bool used = pass->counts_pipe == pipe;
        Role role = used ? ROLE_READ : ROLE_WRITTEN;
        for (uint32_t i = 0; i < info->param_count; i++)
            if (pass->pipes[i] == pipe && info->params[i]->used) {
                role = MIN(role, role_in_pass(pass, i));
                used = true;
            }
        if (used)
            return role;
    }
    return ROLE_READ;
}

static void count_retains(const shoal_sequence *sequence, Pipe *pipe) {
    pipe->retains = 0;
    for (uint32_t i = 0; pipe->is_users && i < sequence->retained.count; i++)
        pipe->retains += sequence->retained.items[i] == pipe->buffer;
}

void plan_swaps(const shoal_sequence *sequence, const Repeat *repeat) {
    for (Swap *swap = repeat->swaps; swap < repeat->swaps + repeat->swap_count; swap++) {
        Role first = role_in_round(sequence, repeat, swap->pipes[0]);
        Role second = role_in_round(sequence, repeat, swap->pipes[1]);
        count_retains(sequence, swap->pipes[0]);
        count_retains(sequence, swap->pipes[1]);
        // Where only the order of the names can tell, the output is the second.
        bool alike = first == second && (first == ROLE_READ || first == ROLE_WRITTEN);
        swap->output = alike ? NULL : swap->pipes[second >= first];
    }
}

static Pipe *partner_in(const Repeat *repeat, const Pipe *pipe) {
    for (uint32_t i = 0; repeat && i < repeat->swap_count; i++)
        for (int side = 0; side < 2; side++)
            if (repeat->swaps[i].pipes[side] == pipe)
                return repeat->swaps[i].pipes[!side];
    return NULL;
}

shoal_buffer *pipe_buffer(const Pipe *pipe, const Repeat *repeat, bool odd) {
    const Pipe *other = odd ? partner_in(repeat, pipe) : NULL;
    return (other ? other : pipe->shows ? pipe->shows : pipe)->buffer;
}

shoal_buffer *swapped_buffer(shoal_buffer *buffer, const Repeat *repeat, bool odd) {
    for (uint32_t i = 0; buffer && odd && i < repeat->swap_count; i++)
        for (int side = 0; side < 2; side++)
            if (repeat->swaps[i].pipes[side]->buffer == buffer)
                return repeat->swaps[i].pipes[!side]->buffer;
    return buffer;
}

void connect_pipes(Pass *pass, bool odd) {
    for (uint32_t i = 0; i < pass->call.kernel->signature->info.param_count; i++)
        pass->call.bound.arguments[i].buffer =
            pass->pipes[i] ? pipe_buffer(pass->pipes[i], pass->repeat, odd)
                           : swapped_buffer(pass->buffers[i], pass->repeat, odd);
}

Digest pipe_arrangement(const shoal_sequence *sequence) {
    Digest digest = {0};
    for (uint32_t i = 0; i < sequence->swapped.count; i++) {
        const Block *block = pipe_buffer(sequence->swapped.items[i], NULL, false)->block;
        digest = digest_add(digest, &block, sizeof block);
    }
    return digest;
}

// Gives a pipe its own copy of what it shows.
static void separate(Job *job, Pipe *pipe) {
    job_copy(job, (Span){pipe->buffer->block}, (Span){pipe->shows->buffer->block}, pipe->size);
    pipe->shows = NULL;
}

void separate_before_write(Job *job, const shoal_sequence *sequence, Pipe *written) {
    for (uint32_t i = 0; written->partner && i < sequence->swapped.count; i++) {
        Pipe *pipe = sequence->swapped.items[i];
        if (pipe->shows && (pipe == written || pipe->shows == written))
            separate(job, pipe);
    }
}

void begin_rounds(Job *job, const shoal_sequence *sequence, const Repeat *repeat) {
    for (const Swap *swap = repeat->swaps; swap < repeat->swaps + repeat->swap_count; swap++) {
        Pipe *output = swap->output, *input = output ? partner_in(repeat, output) : NULL;
        if (output && output->shows == input)
            output->shows = NULL;
        separate_before_write(job, sequence, swap->pipes[0]);
        separate_before_write(job, sequence, swap->pipes[1]);
        // The user may have changed the buffer since the last run. As for a pipe that is given
        // data, a kernel that skips its borders must find them in both.
        if (output && input->is_users && !output->supplied && !repeat->total)
            job_copy(job, (Span){output->buffer->block}, (Span){input->buffer->block}, input->size);
    }
    if (repeat->until)
        separate_before_write(job, sequence, repeat->until);
}

void begin_passes(Job *job, const shoal_sequence *sequence, uint32_t first, uint32_t end) {
    if (!sequence->swapped.count)
        return;
    for (uint32_t p = first; p < end; p++) {
        const Pass *pass = sequence->passes.items[p];
        const Signature *signature = pass->call.kernel->signature;
        for (uint32_t i = 0; i < signature->info.param_count; i++)
            if (pass->pipes[i] && may_write(&signature->params[i]))
                separate_before_write(job, sequence, pass->pipes[i]);
    }
}

// Whether something that this sequence cannot update may point at the buffer's block: another
// sequence's recording, or a native handle.
static bool is_shared(const Pipe *pipe) {
    const shoal_buffer *buffer = pipe->buffer;
    return (pipe->is_users ? buffer->fixed != pipe->retains : buffer->references > 1) ||
           buffer->block->exported;
}

// Each name keeps its buffer, which the user may be holding.
static void trade_content(Job *job, const Pipe *a, const Pipe *b) {
    Block *first = a->buffer->block, *second = b->buffer->block;
    if (is_shared(a) || is_shared(b) || a->buffer->usage != b->buffer->usage) {
        Span spare = {job_borrow(job, MEMORY_DEVICE, a->size)};
        job_copy(job, spare, (Span){first}, a->size);
        job_copy(job, (Span){first}, (Span){second}, a->size);
        job_copy(job, (Span){second}, spare, a->size);
        return;
    }
    a->buffer->block = second;
    b->buffer->block = first;
    launch_cache_clear(job->device);
}

void trade_pipes(Job *job, const shoal_sequence *sequence, const Repeat *repeat) {
    for (const Swap *swap = repeat->swaps; swap < repeat->swaps + repeat->swap_count; swap++) {
        separate_before_write(job, sequence, swap->pipes[0]);
        separate_before_write(job, sequence, swap->pipes[1]);
        trade_content(job, swap->pipes[0], swap->pipes[1]);
    }
}

void end_rounds(const Repeat *repeat) {
    for (const Swap *swap = repeat->swaps; swap < repeat->swaps + repeat->swap_count; swap++)
        if (swap->output && !swap->pipes[0]->is_users && !swap->pipes[1]->is_users)
            swap->output->shows = partner_in(repeat, swap->output);
}
