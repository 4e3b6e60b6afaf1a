// The memory in which a device's kernels leave their faults; FaultLog in spirv/faults.h is its
// form.
//
// Each dispatch that can fault has a serial number, which picks its record. A kernel touches the
// log only when it faults, and the host only reads it, so a launch that goes well costs one word
// of its launch block and one comparison afterwards. The caller holds the device's lock.
#pragma once

#include "backend/backend.h"

typedef struct Log {
    Memory host;
    Memory device;   // where kernels cannot bind host memory; it is copied to `host` at each tick
    uint32_t next;   // the next serial number; 0 until the log is open
    uint32_t oldest; // the first whose record has not been looked at
    uint32_t copied; // the first that `host` does not have yet
    uint64_t base_used_until[FAULT_BASES];
} Log;

// These three serve the print log too. The first does nothing to memory that exists.
shoal_status log_create(shoal_device *device, Memory *memory, MemoryKind kind, uint64_t size);
void log_destroy(shoal_device *device, Memory *memory);
// The queue's hazards know nothing of a log, so its commands have barriers on both sides.
shoal_status log_execute(shoal_device *device, Command command);

// Opens the log if need be, and gives what a kernel's fault slot is bound to.
shoal_status fault_log_binding(shoal_device *device, Binding *binding);
void fault_log_close(shoal_device *device);

// Serial numbers start again before they would reach the bit that marks a relative tag.
static inline bool fault_log_has_room(const Log *log, uint32_t count) {
    return log->next + count - log->oldest <= FAULT_RECORDS &&
           log->next + count < FAULT_TAG_RELATIVE;
}

// Empties a log of which no record is still awaited.
shoal_status fault_log_restart(shoal_device *device);
// Makes the relative `tag` stand for the next serial number, from the next command on.
shoal_status fault_log_rebase(shoal_device *device, uint32_t tag);
// Comes just before a submit.
shoal_status fault_log_end_tick(shoal_device *device);

// NULL unless that dispatch, which is complete, faulted.
static inline const FaultRecord *fault_log_record(const Log *log, uint32_t serial) {
    const FaultRecord *record =
        &((const FaultLog *)log->host.mapped)->records[serial % FAULT_RECORDS];
    return record->serial == serial ? record : NULL;
}
