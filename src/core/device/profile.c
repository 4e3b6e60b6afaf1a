#include "core/device/profile.h"

#include "base/text.h"
#include "core/device/context.h"
#include "core/device/job.h"
#include "os/exit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

shoal_profile_entry *profile_entry(Arena *arena, shoal_device *device, Digest kernel,
                                   const char *name, const char *entry) {
    DeviceProfile *profile = &device->profile;
    arena_join(&profile->arena, arena);
    void **slot = map_slot(&profile->arena, &profile->by_kernel, &kernel, sizeof kernel);
    if (!*slot) {
        shoal_profile_entry *added = NEW(&profile->arena, shoal_profile_entry);
        added->name = arena_string(&profile->arena, name);
        added->entry = arena_string(&profile->arena, entry);
        added->device = device;
        PUSH(&profile->arena, profile->entries, added);
        *slot = added;
    }
    return *slot;
}

// Takes the lock of an open device once the times of its launches have been read.
static shoal_status lock_when_timed(shoal_device *device) {
    // A signal handler may be calling exit on the very thread that has the lock.
    TRY(device_await_lock(device, exit_has_begun() ? 0 : UINT64_MAX));
    TRY(device_lock(device));
    shoal_status status = SHOAL_OK;
    if (exit_has_begun())
        job_profile_at_exit(device);
    else if (device->profile.entries.count)
        status = queue_wait(device, queue_last_tick(device));
    if (status)
        device_unlock(device);
    return status;
}

// Launches that were cached would not be counted.
static shoal_status clear_profiles(shoal_context *context) {
    DeviceList list = drivers_loaded(&context->drivers);
    for (uint32_t d = 0; d < list.count; d++) {
        shoal_device *device = list.devices[d];
        if (!device->open || device->queue.lost)
            continue;
        TRY(lock_when_timed(device));
        launch_cache_clear(device);
        for (uint32_t i = 0; i < device->profile.entries.count; i++) {
            shoal_profile_entry *entry = device->profile.entries.items[i];
            *entry = (shoal_profile_entry){entry->name, entry->entry, device};
        }
        device_unlock(device);
    }
    return SHOAL_OK;
}

shoal_status profile_start(shoal_context *context) {
    context->profiling = true;
    shoal_status status = clear_profiles(context);
    context->profiling = !status;
    return status;
}

typedef struct Report {
    shoal_profile profile;
    Arena arena;
    LIST(shoal_profile_entry *) entries;
    shoal_context *context;
    const shoal_device *device; // the one in hand
} Report;

static void copy_entries(Arena *arena, void *state) {
    Report *report = state;
    const DeviceProfile *profile = &report->device->profile;
    for (uint32_t i = 0; i < profile->entries.count; i++) {
        if (!profile->entries.items[i]->launches)
            continue;
        shoal_profile_entry *entry = arena_copy(arena, profile->entries.items[i], sizeof *entry);
        entry->name = arena_string(arena, entry->name);
        entry->entry = arena_string(arena, entry->entry);
        PUSH(arena, report->entries, entry);
    }
}

static int longest_first(const void *a, const void *b) {
    double first = (*(shoal_profile_entry *const *)a)->seconds;
    double second = (*(shoal_profile_entry *const *)b)->seconds;
    return (first < second) - (first > second);
}

static const char *table_of(Arena *arena, const shoal_profile *profile) {
    double total = 0;
    for (size_t i = 0; i < profile->count; i++)
        total += profile->entries[i]->seconds;
    Text text = text_new(arena);
    text_format(&text, "%6s %10s %10s %10s %8s  %s\n", "share", "total ms", "launches", "us each",
                "GB/s", "kernel");
    for (size_t i = 0; i < profile->count; i++) {
        const shoal_profile_entry *entry = profile->entries[i];
        double seconds = entry->seconds;
        if (seconds > 0)
            text_format(&text, "%5.1f%% %10.3f %10" PRIu64 " %10.1f %8.1f", 100 * seconds / total,
                        seconds * 1e3, entry->launches, seconds * 1e6 / (double)entry->launches,
                        (double)entry->bytes / seconds * 1e-9);
        else
            text_format(&text, "%6s %10s %10" PRIu64 " %10s %8s", "-", "-", entry->launches, "-",
                        "-");
        const shoal_device_info *info = &entry->device->adapter.info;
        text_format(&text, "  %s of %s on %s:%u\n", entry->entry, entry->name,
                    shoal_backend_name(info->backend), info->index);
    }
    return text.data;
}

static void make_report(Arena *arena, void *state) {
    Report *report = state;
    DeviceList list = drivers_loaded(&report->context->drivers);
    for (uint32_t d = 0; d < list.count; d++) {
        if (!list.devices[d]->open || list.devices[d]->queue.lost)
            continue;
        report->device = list.devices[d];
        arena_check(arena, lock_when_timed(list.devices[d]));
        shoal_status status = arena_try(arena, copy_entries, report);
        device_unlock(list.devices[d]);
        arena_check(arena, status);
    }
    if (report->entries.count)
        qsort(report->entries.items, report->entries.count, sizeof(shoal_profile_entry *),
              longest_first);
    report->profile.count = report->entries.count;
    report->profile.entries = (const shoal_profile_entry *const *)report->entries.items;
    report->profile.text = table_of(arena, &report->profile);
}

shoal_status profile_stop(shoal_context *context, shoal_profile **profile) {
    Report *report = calloc(1, sizeof *report);
    if (!report)
        return FAIL_NO_MEMORY();
    report->context = context;
    shoal_status status = arena_try(&report->arena, make_report, report);
    if (status) {
        profile_destroy(&report->profile);
        return status;
    }
    context->profiling = false;
    *profile = &report->profile;
    return SHOAL_OK;
}

void profile_destroy(shoal_profile *profile) {
    Report *report = (Report *)profile;
    if (report)
        arena_free(&report->arena);
    free(report);
}

// Nobody is left to take a status, so a failure goes where the profile was asked to.
void profile_write(shoal_context *context) {
    const char *path = context->profile_path;
    shoal_profile *profile = NULL;
    context->profile_path = NULL;
    if (!path)
        return;
    shoal_status status = profile_stop(context, &profile);
    if (!status && strcmp(path, "1") == 0)
        fputs(profile->text, stderr);
    else if (!status)
        status = file_save(path, (Bytes){profile->text, strlen(profile->text)});
    if (status)
        fprintf(stderr, "shoal: there is no profile for SHOAL_PROFILE: %s\n", shoal_error());
    profile_destroy(profile);
}
