// One launch, from checked arguments to the device and pipeline that will run it.
#pragma once

#include "core/device/select.h"
#include "core/kernel/bind.h"
#include "core/kernel/pipeline.h"

typedef struct Call {
    shoal_kernel *kernel;
    const shoal_launch_options *options;
    Bound bound;
    uint64_t extent[3]; // as given, collapsed to three dimensions
    uint32_t dimensions;
    bool by_groups;
    bool indirect;            // the extent is only the most that a buffer may ask for
    const shoal_buffer *gate; // or NULL: the launch does nothing if its first word is not 0
    bool hurried; // it is made once, at once, so it may take a pipeline that stands in for the best

    // Set by call_prepare.
    Pipeline *pipeline;
    bool *streamed;     // for each parameter: see route_streams
    bool may_alias;     // a buffer that it writes may overlap another of its arguments
    bool over_link;     // it works on host memory, where several elements a thread are slower
    bool stands_in;     // its pipeline does, so the launch is neither cached nor tuned
    uint8_t group_bits; // as in Variant
    uint8_t scale, sizes[MAX_SIZES]; // as in Variant
    uint8_t unmet;          // the premises that it is known not to meet, as bits of Variant.assumed
    uint32_t local_size[3]; // zeros where a native kernel leaves it to the driver
    uint64_t threads[3], groups[3];
} Call;

// Up to the last dimension that has more than one thread.
static inline uint32_t call_used_dimensions(const Call *call) {
    return call->threads[2] > 1 ? 3 : call->threads[1] > 1 ? 2 : 1;
}

// Binds the arguments and reads the extent. The call keeps `options`.
void call_begin(Arena *arena, Call *call, shoal_kernel *kernel, const shoal_launch_options *options,
                ArgList args, bool pipes);

// The device for the passes of a sequence, or for one launch. With `may_stream`, host arrays are
// taken to need no room on it.
shoal_device *choose_device(Arena *arena, shoal_device *named, const Call *const *calls,
                            uint32_t count, bool may_stream);
// After `unfit` have refused a launch that names no device: the best of the others, or NULL.
shoal_device *choose_other_device(const Call *call, const DeviceList *unfit);
// Finds the pipeline, and checks the launch against the device. Call call_end even if this fails.
void call_prepare(Arena *arena, Call *call, shoal_device *device);
// The first part of that, which settles the launch's shape.
void call_find_pipeline(Arena *arena, Call *call, shoal_device *device);
// Works out `threads` and `groups` from `extent`, for a workgroup of `local_size`.
void call_shape(Arena *arena, Call *call);
void call_end(Call *call);

// The elements of a parameter's runtime array.
uint64_t call_length(const Call *call, uint32_t param);
// Of buffers and pipes.
bool arguments_overlap(const Argument *a, const Argument *b);

static inline const Placement *call_placement(const Call *call, uint32_t param) {
    return &call->pipeline->lowered->params[param];
}

// As asked for, not as rounded up for threads that cooperate.
static inline uint64_t call_most_threads(const Call *call, uint32_t d) {
    return call->by_groups ? call->threads[d] : call->extent[d];
}

static inline uint64_t call_thread_count(const Call *call) {
    return multiply_saturating(multiply_saturating(call->threads[0], call->threads[1]),
                               call->threads[2]);
}
