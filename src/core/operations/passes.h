// An operation in a sequence: its pipes, and its launches as passes.
#pragma once

#include "core/operations/operation.h"

// Completes an operand that is a pipe, from the argument, the options or the passes so far.
ArrayRef read_pipe_operand(Operation *op, const shoal_arg *arg, ArrayRef operand,
                           shoal_type fallback);
shoal_status add_operation_pass(Operation *op, shoal_kernel *kernel,
                                const shoal_launch_options *options, ArgList args);
