// The built-in operations, as work for operation_run. shoal.h says what each does, and the
// comments here what its `request` points to.
#pragma once

#include "core/operations/operation.h"

void run_reduce(Operation *op); // the operator's text
void run_scan(Operation *op);   // likewise
void run_sort(Operation *op);
void run_argsort(Operation *op);
void run_select(Operation *op);    // the condition's text
void run_histogram(Operation *op); // a BinRange
void run_random(Operation *op);    // the seed, a uint64_t
void run_matmul(Operation *op);    // a shoal_product
