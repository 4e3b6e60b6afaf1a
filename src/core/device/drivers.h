// The back ends of a context, each loaded when it is first needed.
#pragma once

#include "backend/backend.h"
#include "os/os.h"

#include <stdatomic.h>

enum { LAST_BACKEND = SHOAL_BACKEND_WEBGPU };

typedef struct Driver {
    atomic_bool loaded; // the rest is constant from then on
    const Backend *backend;
    void *state;
    shoal_device *devices;
    uint32_t device_count;
    char problem[512];
} Driver;

typedef struct Drivers {
    Mutex lock;
    Driver by_backend[LAST_BACKEND + 1];
    uint32_t processor_count;
    bool may_have_gpu;
} Drivers;

typedef struct DeviceList {
    shoal_device *devices[LAST_BACKEND * MAX_ADAPTERS];
    uint32_t count;
} DeviceList;

// NULL where this build leaves it out.
const Backend *backend_built_in(shoal_backend backend);

void drivers_init(Drivers *drivers);
void drivers_close(Drivers *drivers);
// A back end that is missing is no failure: it has no devices, and a `problem`.
shoal_status drivers_load(shoal_context *context, shoal_backend backend, Driver **driver);
DeviceList drivers_loaded(Drivers *drivers);
// Fails in the child of a process that had loaded a driver.
shoal_status drivers_check_process(void);
