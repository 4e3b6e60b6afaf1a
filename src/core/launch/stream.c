// A map over large host arrays: each chunk of threads runs on its own chunk of each array, so the
// upload, the kernel and the download overlap, and no array need fit on the device.
#include "core/launch/stage.h"

#include "core/memory/staging_ring.h"

// For all the arrays of one chunk.
#define CHUNK_LIMIT MIB(16)
// Fewer threads than this leave a large GPU partly idle, which matters once they have work to do.
#define BUSY_CHUNK ((uint64_t)1 << 20)

typedef struct Stream {
    Staged *staged;
    uint64_t first, end, chunk_threads;
    uint32_t count;
    uint32_t *params;
    RingArray *ring_arrays;
    Block **copies; // on the device, for the arrays that the kernel should not reach over the link
    Tallies tallies;
} Stream;

static uint64_t bytes_per_thread(const Call *call, uint32_t param) {
    return call->pipeline->lowered->params[param].own_elements *
           call->bound.arguments[param].stride;
}

static void run_chunk(Job *job, void *state, uint64_t chunk, Block *const *staging) {
    Stream *stream = state;
    Staged *staged = stream->staged;
    const Call *call = staged->call;
    uint64_t first = stream->first + chunk * stream->chunk_threads;
    for (uint32_t i = 0; i < stream->count; i++) {
        const RingArray *ring_array = &stream->ring_arrays[i];
        uint32_t param = stream->params[i];
        Span span = {stream->copies[i] ? stream->copies[i] : staging[i]};
        uint64_t size = round_up(ring_array_chunk(ring_array, chunk).size, 4);
        if (stream->copies[i] && ring_array->fill)
            job_copy(job, span, (Span){staging[i]}, size);
        else if (stream->copies[i] && start_of(staged, param) == START_ZEROS)
            job_fill(job, span, size, 0);
        ArgumentPlace *place = &staged->places[param];
        place->span = span;
        place->size = round_up(ring_array->chunk_size, 4);
        place->shift = (uint32_t)(0 - first * call_placement(call, param)->own_elements);
    }
    uint32_t timer = has_tallies(stream->tallies) ? job_start_timer(job) : 0;
    staged->unfinished = first + stream->chunk_threads < stream->end;
    dispatch_threads(staged, first, MIN(first + stream->chunk_threads, stream->end));
    if (has_tallies(stream->tallies))
        job_end_timer(job, timer, stream->tallies);
    for (uint32_t i = 0; i < stream->count; i++)
        if (stream->copies[i] && stream->ring_arrays[i].drain)
            job_copy(job, (Span){staging[i]}, (Span){stream->copies[i]},
                     ring_array_chunk(&stream->ring_arrays[i], chunk).size);
}

static uint64_t staging_for(const Stream *stream, uint64_t threads) {
    uint64_t size = 0;
    for (uint32_t i = 0; i < stream->count; i++)
        size += pool_capacity(MEMORY_HOST,
                              threads * bytes_per_thread(stream->staged->call, stream->params[i]),
                              &(uint32_t){0});
    return size;
}

static uint64_t choose_chunk(const Stream *stream) {
    const Call *call = stream->staged->call;
    uint64_t bytes = 0, unit = dispatch_unit(call, 0), threads = stream->end - stream->first;
    for (uint32_t i = 0; i < stream->count; i++)
        bytes += bytes_per_thread(call, stream->params[i]);
    uint64_t chunk = staging_chunk_size(threads * bytes / stream->count) * stream->count / bytes;
    if (call->pipeline->lowered->has_loops)
        chunk = MAX(chunk, BUSY_CHUNK);
    chunk = MIN(chunk, round_up(threads, unit));
    while (chunk > unit && staging_for(stream, chunk) > CHUNK_LIMIT)
        chunk /= 2;
    return MAX(chunk / unit, 1) * unit;
}

void stream_threads(Staged *staged, uint64_t first, uint64_t end, Tallies tallies) {
    Job *job = staged->job;
    const Call *call = staged->call;
    uint32_t count = call->kernel->signature->info.param_count;
    Stream stream = {staged,
                     first,
                     end,
                     .params = NEW_ARRAY(job->arena, uint32_t, count),
                     .ring_arrays = NEW_ARRAY(job->arena, RingArray, count),
                     .copies = NEW_ARRAY(job->arena, Block *, count),
                     .tallies = tallies};
    for (uint32_t i = 0; i < count; i++)
        if (route_streams(call, i))
            stream.params[stream.count++] = i;
    if (first >= end || !stream.count)
        return;
    stream.chunk_threads = choose_chunk(&stream);
    for (uint32_t i = 0; i < stream.count; i++) {
        uint32_t param = stream.params[i];
        const Argument *argument = &call->bound.arguments[param];
        uint64_t each = bytes_per_thread(call, param);
        Start start = start_of(staged, param);
        RingArray *ring_array = &stream.ring_arrays[i];
        *ring_array =
            (RingArray){host_array_part(argument->host, first * each, (end - first) * each),
                        stream.chunk_threads * each, .fill = start == START_COPY,
                        .clear = start == START_ZEROS, .drain = is_host_output(argument->kind)};
        if (staged->places[param].route == ROUTE_DEVICE_STREAM) {
            stream.copies[i] = job_borrow(job, MEMORY_DEVICE, ring_array->chunk_size);
            ring_array->clear = false;
        }
    }
    staging_ring_run(job, stream.ring_arrays, stream.count,
                     divide_up(end - first, stream.chunk_threads), run_chunk, &stream);
}

void clear_unreached_outputs(const Call *call) {
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Argument *argument = &call->bound.arguments[i];
        bool unused = call_placement(call, route_first_sharer(call, i))->slot == NOWHERE;
        if (argument->kind != SHOAL_ARG_OUT || !(unused || route_streams(call, i)))
            continue;
        uint64_t reached = unused ? 0 : call_thread_count(call) * bytes_per_thread(call, i);
        host_array_move(host_array_part(argument->host, reached, UINT64_MAX), NULL, CLEAR_HOST);
    }
}
