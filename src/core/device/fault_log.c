#include "core/device/fault_log.h"

#include "core/device/device.h"

#include <string.h>

static Memory *bound_memory(Log *log) {
    return log->device.size ? &log->device : &log->host;
}

shoal_status log_execute(shoal_device *device, Command command) {
    command.barrier = device->queue.barrier_owed = true;
    TRY(queue_note_failure(device, device->backend->execute(device->state, &command)));
    queue_count_command(&device->queue);
    return SHOAL_OK;
}

static shoal_status fill(shoal_device *device, uint64_t offset, uint64_t size, uint32_t pattern) {
    Memory *memory = bound_memory(&device->faults.log);
    return log_execute(device, (Command){COMMAND_FILL, .fill = {memory, offset, size, pattern}});
}

shoal_status log_create(shoal_device *device, Memory *memory, MemoryKind kind, uint64_t size) {
    if (memory->size)
        return SHOAL_OK;
    *memory = (Memory){.kind = kind, .size = size};
    shoal_status status = device->backend->memory_create(device->state, memory);
    if (status)
        *memory = (Memory){0};
    return queue_note_failure(device, status);
}

void log_destroy(shoal_device *device, Memory *memory) {
    if (memory->size)
        device->backend->memory_destroy(device->state, memory);
}

shoal_status fault_log_restart(shoal_device *device) {
    Log *log = &device->faults.log;
    memset(log->host.mapped, 0, sizeof(FaultLog));
    if (log->device.size)
        TRY(fill(device, 0, sizeof(FaultLog), 0));
    log->next = log->oldest = log->copied = 1;
    return SHOAL_OK;
}

shoal_status fault_log_binding(shoal_device *device, Binding *binding) {
    Log *log = &device->faults.log;
    if (!log->next) {
        TRY(log_create(device, &log->host, MEMORY_HOST, sizeof(FaultLog)));
        if (!device->adapter.binds_host || device->adapter.copies_host)
            TRY(log_create(device, &log->device, MEMORY_DEVICE, sizeof(FaultLog)));
        TRY(fault_log_restart(device));
    }
    *binding = (Binding){bound_memory(log), 0, sizeof(FaultLog), .written = true};
    return SHOAL_OK;
}

void fault_log_close(shoal_device *device) {
    log_destroy(device, &device->faults.log.host);
    log_destroy(device, &device->faults.log.device);
}

shoal_status fault_log_rebase(shoal_device *device, uint32_t tag) {
    Log *log = &device->faults.log;
    uint32_t base = fault_tag_base(tag), value = log->next - fault_tag_offset(tag);
    if (log->device.size || log->base_used_until[base] > device->queue.retired)
        return fill(device, base * sizeof(FaultRecord) + offsetof(FaultRecord, base), sizeof value,
                    value);
    ((FaultLog *)log->host.mapped)->records[base].base = value;
    return SHOAL_OK;
}

shoal_status fault_log_end_tick(shoal_device *device) {
    Log *log = &device->faults.log;
    while (log->device.size && log->copied != log->next) {
        uint32_t first = log->copied % FAULT_RECORDS;
        uint32_t count = MIN(log->next - log->copied, FAULT_RECORDS - first);
        uint64_t offset = first * sizeof(FaultRecord), size = count * sizeof(FaultRecord);
        TRY(log_execute(device, (Command){COMMAND_COPY, .copy = {&log->host, &log->device, offset,
                                                                 offset, size}}));
        log->copied += count;
    }
    return SHOAL_OK;
}
