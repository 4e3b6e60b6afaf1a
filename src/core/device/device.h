// A device: one lock, one queue and one pool, opened when it is first given work.
#pragma once

#include "base/hash.h"
#include "core/device/drivers.h"
#include "core/device/fault.h"
#include "core/device/launch_cache.h"
#include "core/device/pool.h"
#include "core/device/print_log.h"
#include "core/device/profile.h"
#include "core/device/queue.h"

// See operations/kept.h.
typedef struct KeptBuffers {
    atomic_bool claimed;
    shoal_buffer *buffers[8];
    void (*_Atomic release)(shoal_device *device); // NULL until there are any
} KeptBuffers;

struct shoal_device {
    // Constant.
    shoal_context *context;
    const Backend *backend;
    void *driver;
    Adapter adapter;
    Target target;
    Digest identity; // changes with the hardware or the driver
    char label[288]; // for messages

    KeptBuffers kept;

    Mutex lock;  // guards the rest; released while waiting
    void *state; // the back end's, once `open`
    atomic_bool open;
    atomic_bool passed_over; // it would not open, so a search takes another while there is one
    Queue queue;
    Pool pool;
    Faults faults;
    Prints prints;
    LaunchCache launch_cache;
    DeviceProfile profile;
    IntrusiveList host_arrays; // blocks from shoal_host_alloc
    uint32_t deliveries;       // host arrays that asynchronous calls have still to write
};

void device_init(shoal_device *device, shoal_context *context, const Driver *driver,
                 const Adapter *adapter);
void device_close(shoal_device *device);
// Opens it if need be, and takes its lock.
shoal_status device_lock(shoal_device *device);
// Takes the lock of an open device in order to free something, which a lost device allows too.
// False where nothing can be freed: in the child of a fork, or once exit has shut the driver down.
bool device_lock_to_free(shoal_device *device);
void device_unlock(shoal_device *device);
// Takes the lock back after a wait.
void device_relock(shoal_device *device);
// For a wait with a time limit: fails if another thread keeps the lock for longer than that.
shoal_status device_await_lock(shoal_device *device, uint64_t nanoseconds);
// Runs `work`, which calls the driver's compiler, through driver_call. The caller holds no lock.
void device_compile(shoal_device *device, Arena *arena, void (*work)(Arena *arena, void *state),
                    void *state);
shoal_status device_open(shoal_device *device);
// Comes before a call that the driver would hold up until its work in flight is done. The caller
// holds the lock, which this releases as it waits.
shoal_status device_await_driver(shoal_device *device);
void device_trim(shoal_device *device);
// Stops its thread and gives its work a moment to end, as the process exits.
void device_drain_at_exit(shoal_device *device);
