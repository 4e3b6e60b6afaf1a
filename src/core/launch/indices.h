// What the core learns from a kernel's IndexModel.
#pragma once

#include "core/launch/call.h"
#include "spirv/index_model.h"

// try_indices.c
// Fills the `values` of a model's inputs. Those that only the device knows are unknown.
void read_model_inputs(const Call *call, const IndexModel *model, uint64_t *values);
// Changes with them and with `more`.
uint64_t hash_model_inputs(const IndexModel *model, const uint64_t *values, uint64_t more);
// Refuses a prepared call if some thread is sure to fault.
void try_indices(Arena *arena, const Call *call);

// premises.c
// The bits of Variant.assumed that the call's pipeline relies on, and that its sizes and values do
// not bear out. The call may run only if there are none.
uint8_t unmet_premises(const Call *call);

// scale.c
// If the call's pipeline has a use for a scale, sets its `scale` and `sizes`, and takes the
// pipeline for those.
void find_scaled_pipeline(Arena *arena, Call *call);

// infer_threads.c
// The elements at the start of a runtime array that a shaped call can touch, counting all of its
// last thread's or row's; or UINT64_MAX where that is not known.
uint64_t infer_reach(Arena *arena, const Call *call, uint32_t param);
// Sets the call's extent from its arguments, or refuses.
void infer_threads(Arena *arena, Call *call);
