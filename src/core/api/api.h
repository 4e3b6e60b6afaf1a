// What each public call does on its way in and out. The files of this folder hold every public
// call that takes an object. They check pointers, read options and report failures, so that the
// folders below need do none of that.
#pragma once

#include "core/device/context.h"

// Replaces NULL with the context of `device`, if that is given, or else the default one.
shoal_status context_resolve(shoal_context **context, const shoal_device *device);
// Ends a public call: hands a failure to the log. `context` may be NULL.
shoal_status context_report(shoal_context *context, shoal_status status);

// Copies a caller's option struct, of whichever version, into ours. `first_size` is what the
// struct held in 0.1, which is what a size of 0 stands for.
shoal_status options_read(void *ours, size_t our_size, size_t first_size, const void *theirs);
shoal_status options_write(void *theirs, const void *ours, size_t our_size);

#define READ_OPTIONS(ours, theirs) options_read(ours, sizeof *(ours), FIRST_SIZE(ours), theirs)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type cannot stand in parentheses here.
#define ENDED_WITH(Type, field) Type * : offsetof(Type, field) + sizeof(((Type *)0)->field)
// A struct that gains a field is listed here, and its calls at the end of shoal.h.
#define FIRST_SIZE(ours) \
    _Generic(ours, ENDED_WITH(shoal_context_options, no_cpu), \
             ENDED_WITH(shoal_kernel_options, checked), \
             ENDED_WITH(shoal_launch_options, prepared_local_size), \
             ENDED_WITH(shoal_repeat_options, until), ENDED_WITH(shoal_replay_options, timed), \
             default \
             : sizeof *(ours))

// Copies a caller's options, checks them and resolves the context.
shoal_status read_kernel_options(shoal_kernel_options *options, const shoal_kernel_options *given);
