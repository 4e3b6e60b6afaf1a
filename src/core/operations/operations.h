// The built-in operations, as work for operation_run. shoal.h says what each does, and the
// comments here what its `request` points to.
#pragma once

#include "core/operations/operation.h"

void run_reduce(Operation *op); // the operator's text
