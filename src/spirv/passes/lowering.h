// The state of one call to lower, and the passes that it runs.
#pragma once

#include "base/text.h"
#include "spirv/analysis/dependence.h"
#include "spirv/analysis/values.h"
#include "spirv/lower.h"
#include "spirv/passes/general.h"

// A u32, or a vector of them, in the launch block. The code has an OP_LAUNCH_FIELD for it until
// the block is laid out.
typedef struct Field {
    Inst *value;        // that instruction, which has no parent while the code does not use it
    uint32_t *position; // in Lowered
    bool kept;          // though the code may not load it
} Field;

// A position in Lowered that is to name some bytes of a field or parameter.
typedef struct Reference {
    Placement *placement;
    const Inst *variable; // or an OP_LAUNCH_FIELD
    uint32_t member;      // of a block; NO_MEMBER for a field
    uint32_t offset;      // in that member
} Reference;

// How the user's threads are laid on the device's. Axes are the user's.
typedef struct Tiling {
    uint32_t order[3];   // the axis that each of the device's runs along
    uint32_t threads[3]; // of the device, in a workgroup
    uint32_t copies;     // of the user's threads in each of those
    uint32_t copy_axis;
    bool adjacent;        // a thread's copies are neighbours, not a row of threads apart
    const char *obstacle; // to running it other than as written
    bool shares_loads;    // share_loads has laid the threads out, and there is nothing to widen
    bool splits;          // each of the user's workgroups runs as several, along x
} Tiling;

typedef struct SiteState {
    Inst *limit; // the length that its index must stay below
    Inst *index; // the variable that holds its last index outside, where a fault is found later
    // The variables that hold the greatest index that it has had, and whether it has had any.
    Inst *greatest, *reached;
} SiteState;

// The variables in which a thread notes its first fault. They are NULL until they are needed.
typedef struct FaultState {
    Inst *faulted, *site, *index;
    Inst *report;            // the stand-in that a thread stores them to as it returns
    LIST(SiteState) sites;   // one for each of Lowering.sites
    uint32_t index_count;    // of different SiteState.index variables
    uint32_t greatest_count; // and of SiteState.greatest
} FaultState;

// How a kernel's cooperative matrices run.
typedef enum MatrixForm {
    MATRICES_NONE,
    MATRICES_EMULATED,
    MATRICES_IN_FRAGMENTS, // on NVIDIA's matrix units, but for any product that they lack
    MATRICES_OF_DRIVER
} MatrixForm;

typedef struct Lowering {
    Module *module;
    EntryPoint *entry;
    Inst *function;
    const Target *target;
    const Variant *variant;
    const ParamVariant *params;
    Signature *signature;
    Lowered *lowered;
    Arena *lasting; // that holds it
    LIST(Field) fields;
    uint32_t zero_position; // of the field for hidden.h, which no launch writes
    LIST(Reference) guards; // for Placement.overwritten_below
    Inst *ids[ID_KINDS][3]; // the OP_THREAD_ID instructions, or NULL
    Inst *faults;           // the variable of the fault log, or NULL
    Inst *print_log;        // likewise
    Inst *gate;             // likewise
    LIST(FaultSite) sites;
    FaultState fault_state;
    Choices choices; // the variant's, and those that SHOAL_DEBUG forces
    LIST(Choices) offers;
    Tiling tiling;
    MatrixForm matrix_form;
    Text notes;
    struct Costs *costs; // for Variant.advised
    uint32_t promises;   // that the passes so far have made
    const char *printed; // the last text that SHOAL_DEBUG showed
} Lowering;

// These two begin and end a lowering. Its result is in `arena`.
Lowering *lowering_new(Arena *arena, Module *module, EntryPoint *entry, const Target *target,
                       const Variant *variant, const ParamVariant *params);
Lowered *lowering_result(Arena *arena, Lowering *lowering);

// NOWHERE for a variable that is no parameter.
uint32_t param_of(const Lowering *lowering, const Inst *variable);
const char *name_of(const Lowering *lowering, const Inst *variable);
PRINTF_LIKE(2, 3) void add_note(Lowering *lowering, const char *format, ...);
// Says that the present choices, with those that are set in `changes` replaced, are worth timing.
// If they win, their own offers are timed next, so a pass need offer only a few steps from where it
// stands. Offers that turn out to give the same code cost little.
void offer_choices(Lowering *lowering, Choices changes);
// Whether passes may give threads, workgroups and loads a shape other than the user's.
bool may_reshape(const Lowering *lowering);
// The first loop's header, or NULL.
Inst *first_loop(const Inst *function);
void note_loops(Lowering *lowering);
// Puts an OP_THREAD_ID or OP_LAUNCH_FIELD ahead of all code that could use it, and returns it.
Inst *move_to_top(Lowering *lowering, Inst *value);

static inline uint32_t volume(const uint32_t size[3]) {
    return size[0] * size[1] * size[2];
}

// entry.c
void keep_only_entry(Lowering *lowering);
void lower_vertex_kernel(Lowering *lowering);
void lower_textures(Lowering *lowering);

// specialize.c
void specialize_constants(Lowering *lowering);
void settle_local_size(Lowering *lowering);

// subgroup_size.c
void settle_subgroup_size(Lowering *lowering);

// variables.c
void localize_private_variables(Lowering *lowering);
// Says of each buffer whether it is written and whether it may overlap another.
void describe_buffers(Lowering *lowering);
void use_glsl_memory_model(Lowering *lowering);
void measure_workgroup_memory(Lowering *lowering);
void limit_thread_memory(Lowering *lowering);

// ids.c
void replace_builtins(Lowering *lowering);
Inst *thread_id(Lowering *lowering, IdKind kind, uint32_t axis);
Inst *local_index(Lowering *lowering, Builder *builder);
// Does nothing if the kernel does not use that id.
void replace_thread_id(Lowering *lowering, IdKind kind, uint32_t axis, Inst *value);
// A component of a built-in, as the device gives it.
Inst *physical_id(Builder *builder, SpvBuiltIn builtin, uint32_t axis);

// launch_block.c
Inst *launch_field(Lowering *lowering, uint32_t *position, const char *name, uint32_t components);
// The field for one axis, which is named NAME_x, NAME_y or NAME_z.
Inst *axis_field(Lowering *lowering, uint32_t positions[3], const char *name, uint32_t axis);
Inst *array_length(Lowering *lowering, uint32_t param);
void replace_array_lengths(Lowering *lowering);
void shift_indices(Lowering *lowering);
void lay_out_arguments(Lowering *lowering);

// ownership.c. Fills Placement's facts about accesses.
void find_ownership(Lowering *lowering);
// old_reads.c. Sets Placement.reads_old.
void find_old_reads(Lowering *lowering);

// bounds.c and hoist.c. An OpInBoundsAccessChain needs no check.
void hoist_bounds_checks(Lowering *lowering);
void check_bounds(Lowering *lowering);
// Drivers refuse a constant index that is negative or too large, even where a check shields it.
void hide_constant_overruns(Lowering *lowering);
// What the index at `position` must stay below, or NULL if it cannot go wrong.
Inst *index_limit(Lowering *lowering, const Inst *access, uint32_t position);

// faults.c
// The number of a site, from 1. The copies of one access share it.
uint32_t add_fault_site(Lowering *lowering, FaultSite site, Inst *limit);
// Makes that site the thread's fault if `happened` holds and it has none yet. Without an `index`,
// the site's is the one that remember_index has kept.
void note_fault(Lowering *lowering, Builder *builder, Inst *happened, Inst *site, Inst *index);
// Notes a fault unless `index` is below `limit`, which `inside` says.
void note_index(Lowering *lowering, Builder *builder, FaultSite site, Inst *index, Inst *limit,
                Inst *inside);
void remember_index(Lowering *lowering, Builder *builder, uint32_t site, Inst *inside, Inst *index);
void report_faults_on_return(Lowering *lowering);
void write_fault_records(Lowering *lowering);
// Reports a site at once, with no index.
void claim_fault_record(Lowering *lowering, Builder *builder, FaultSite site);

// prints.c
void make_print_records(Lowering *lowering);
void note_failed_asserts(Lowering *lowering);
void write_print_records(Lowering *lowering);

// counters.c, negations.c, complements.c and low_bits.c
void hide_wrapping_counters(Lowering *lowering);
void hide_negations(Lowering *lowering);
void hide_negated_extremes(Lowering *lowering);
void hide_complements(Lowering *lowering);
void hide_low_bits(Lowering *lowering);

// reductions.c. A subgroup must have at most 32 lanes.
void expand_integer_reductions(Lowering *lowering);

// special_floats.c
void hide_float_zeros(Lowering *lowering);
void hide_comparisons(Lowering *lowering);
void keep_half_rounding(Lowering *lowering);

// gate.c
void add_gate(Lowering *lowering);

// llvmpipe.c
void work_round_llvmpipe(Lowering *lowering);

// zeroing.c
void zero_workgroup_memory(Lowering *lowering);

// unroll.c
void unroll_copy_loops(Lowering *lowering);
void unroll_loops(Lowering *lowering);

// promote_elements.c and sharing/share_loads.c
void promote_elements(Lowering *lowering);
void share_loads(Lowering *lowering);

// tiling.c
void choose_tiling(Lowering *lowering);
void explain_tiling(Lowering *lowering);
// widen.c. Replaces the thread ids, and stops the threads past the end of the launch.
void widen(Lowering *lowering);
// The threads that this dispatch covers along an axis.
Inst *span_field(Lowering *lowering, uint32_t axis);
// coarsen.c. Runs the function `copies` times in step, with `which` 0, 1 and so on.
void coarsen_threads(Lowering *lowering, Inst *which, uint32_t copies);

// batch_rounds.c and combine_atomics.c
void batch_rounds(Lowering *lowering);
void combine_atomics(Lowering *lowering);

// expand.c, fuse.c, link_math.c and saturate.c
void expand_arithmetic(Lowering *lowering);
void fuse_products(Module *module, Inst *function);
void link_math(Lowering *lowering);
void saturate_conversions(Module *module, Inst *function);

// occupancy.c
void choose_occupancy(Lowering *lowering);

// advice.c
void weigh_costs(Lowering *lowering);
void give_advice(Lowering *lowering);

// finish.c
void remove_hints(Module *module, Inst *function);
void forbid_contraction(Module *module, Inst *function);
void remove_unused_globals(Lowering *lowering);
