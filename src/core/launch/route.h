// How each argument of a launch reaches the kernel. This is the one place that decides; stage.c
// and stream.c carry the decision out.
#pragma once

#include "core/launch/call.h"

typedef enum Route {
    ROUTE_NONE, // the kernel does not use it, or it travels in the launch block
    ROUTE_VIEW, // it is another view of what an earlier parameter has put in place
    // A buffer or texture:
    ROUTE_BUFFER, // is bound where it lies
    ROUTE_BOUNCE, // is copied to a block that the device can bind, and back if it is written
    // A host array:
    ROUTE_PINNED,      // comes from shoal_host_alloc, and the kernel works on it in place
    ROUTE_WRAPPED,     // is handed to a device that shares the host's memory, in place
    ROUTE_HOST_COPY,   // is copied to pinned memory, where the kernel works on it
    ROUTE_DEVICE_COPY, // is copied to the device
    // A large host array, of which each thread touches only its own elements, goes in chunks:
    ROUTE_HOST_STREAM,  // through pinned memory, where the kernel works on them
    ROUTE_DEVICE_STREAM // through pinned memory and on to the device
} Route;

// Where the kernel finds one parameter.
typedef struct ArgumentPlace {
    Route route;
    Span span;
    uint64_t size;
    uint32_t shift; // elements between the start of the binding and of the array
    bool pinned;    // the device can copy to and from the user's own array
} ArgumentPlace;

// The kernel's code depends on some of the routes, and those depend on what lowering finds out
// about the kernel. So a call is lowered between these two steps, and once more if the second
// returns true.
void route_before_lowering(Call *call, const shoal_device *device);
bool route_after_lowering(Call *call);

static inline bool route_streams(const Call *call, uint32_t param) {
    return call->streamed[param] && call_placement(call, param)->shift != NOWHERE;
}

static inline bool route_any_streams(const Call *call) {
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++)
        if (route_streams(call, i))
            return true;
    return false;
}

// The first parameter that has a slot and the same argument as this one; else this one.
uint32_t route_first_sharer(const Call *call, uint32_t param);

// The route of a prepared call's argument. It sets `span` for ROUTE_BUFFER and ROUTE_PINNED, which
// need no new memory. The caller holds the device's lock, and the call's buffers.
ArgumentPlace route_argument(const Call *call, uint32_t param);
