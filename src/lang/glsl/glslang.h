// The few lines of C++ that drive glslang. No exception leaves them, and nothing may unwind
// through them.
#pragma once

#include "base/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct GlslangJob {
    bool vertex, vulkan, only_preprocess;
    const char *text;
    // Is lent the preprocessed text, the SPIR-V or, after a failure, the log. False if memory ran
    // out.
    bool (*deliver)(void *state, Bytes result);
    void *state;
    // SPIR-V 1.5 rather than 1.3, which a broadcast from a lane that is no constant needs.
    bool newer_spirv;
} GlslangJob;

typedef enum GlslangOutcome { GLSLANG_DONE, GLSLANG_REFUSED, GLSLANG_NO_MEMORY } GlslangOutcome;

GlslangOutcome glslang_run(const GlslangJob *job);

#ifdef __cplusplus
}
#endif
