// How a kernel tells the host that it went wrong.
#pragma once

#include "spirv/module.h"

typedef enum FaultKind {
    FAULT_READ,
    FAULT_WRITE,
    FAULT_ADDED_THREAD, // a thread that only fills out a workgroup stores to its own element
    FAULT_ASSERT,       // its index is 1 in such a thread, and else 0
    FAULT_MISALIGNED,   // a cooperative matrix, for a driver that cannot take that
    FAULT_LOOP_CUT
} FaultKind;

// A place in a kernel that can fault.
typedef struct FaultSite {
    FaultKind kind;
    SourceLine line;
    const char *array;
    const char *coordinate; // of a texture: "x", "layer" and so on, in static storage
    bool signed_index;
} FaultSite;

// What the first thread to fault in a dispatch leaves behind.
typedef struct FaultRecord {
    uint32_t serial; // of that dispatch; any other value means that it has not faulted
    uint32_t site;   // 1 + an index into Lowered.sites
    uint32_t index, length;
    uint32_t thread[3];
    uint32_t base; // no part of the record: the first FAULT_BASES of these are the log's bases
} FaultRecord;

// Each dispatch in flight has a record, so a launch waits once this many are ahead of it.
enum { FAULT_RECORDS = 8192, FAULT_BASES = 64 };

// What a kernel's fault slot holds. All of a device's kernels share one. It has 65,536 words,
// which is all that a device need allow in a texel buffer.
typedef struct FaultLog {
    FaultRecord records[FAULT_RECORDS]; // by serial number, wrapping round
} FaultLog;

// The tag in a launch block is the serial number of its dispatch. A block that is recorded or in
// device memory cannot be given a new number for each run, so its tag is relative: the serial
// number is one of the log's bases, which the host sets for each run, plus an offset.
#define FAULT_TAG_RELATIVE 0x80000000U
enum { FAULT_TAG_OFFSET_BITS = 24 };

static inline uint32_t fault_tag(uint32_t base, uint32_t offset) {
    return FAULT_TAG_RELATIVE | base << FAULT_TAG_OFFSET_BITS |
           offset % (1U << FAULT_TAG_OFFSET_BITS);
}

static inline uint32_t fault_tag_base(uint32_t tag) {
    return (tag >> FAULT_TAG_OFFSET_BITS) % FAULT_BASES;
}

static inline uint32_t fault_tag_offset(uint32_t tag) {
    return tag % (1U << FAULT_TAG_OFFSET_BITS);
}
