// A library that has the operations, on arrays of u32. It calls fail() when anything goes wrong.
#pragma once

#include "task.h"

typedef enum Job { SUM, SCAN, SELECT, HISTOGRAM, SORT } Job;

// SELECT keeps the words below this. HISTOGRAM counts each of their bytes.
#define SELECTED_BELOW 0x80000000U
enum { BINS = 256 };

typedef struct Library {
    // Makes room on the device for `words` and a result as long, and uploads the words. False if
    // there is no such device.
    bool (*open)(const char *device, const uint32_t *words, size_t count);
    // Starts the job on the first `count` words.
    void (*start)(Job job, size_t count);
    void (*wait)(void);
    // Gives the first `count` words of the result, and for SELECT the number that it kept.
    uint32_t (*read)(uint32_t *result, size_t count);
    // SUM, SCAN or SORT, from one array in the host's memory to another.
    void (*round_trip)(Job job, const uint32_t *words, uint32_t *result, size_t count);
    void (*close)(void);
} Library;

static inline size_t result_length(Job job, size_t count) {
    return job == SUM ? 1 : job == HISTOGRAM ? BINS : count;
}

extern const Library shoal_library, cub_library;
