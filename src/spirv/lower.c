// The passes, in the order that they run. docs/extending.md says how to add one.
#include "spirv/integer_dot.h"
#include "spirv/passes/bounds.h"
#include "spirv/passes/matrices.h"
#include "spirv/passes/pass.h"

static bool is_vertex_kernel(const Lowering *lowering) {
    return lowering->entry->model == SpvExecutionModelVertex;
}

static bool is_optimized(const Lowering *lowering) {
    return lowering->variant->optimize;
}

static bool needs_checks(const Lowering *lowering) {
    return !lowering->variant->trusted;
}

static bool may_hoist_checks(const Lowering *lowering) {
    return needs_checks(lowering) && is_optimized(lowering);
}

static bool may_assume(const Lowering *lowering) {
    return lowering->variant->assumed;
}

static bool is_advised(const Lowering *lowering) {
    return lowering->variant->advised;
}

static bool is_gated(const Lowering *lowering) {
    return lowering->variant->gated;
}

static bool may_fuse(const Lowering *lowering) {
    return !lowering->variant->strict && !lowering->target->arithmetic.slow_fma;
}

static bool is_reproducible(const Lowering *lowering) {
    return !lowering->variant->fast;
}

static bool lacks_saturation(const Lowering *lowering) {
    return !lowering->target->arithmetic.saturates;
}

static bool lacks_integer_dots(const Lowering *lowering) {
    return !lowering->target->arithmetic.integer_dots;
}

static bool has_matrices(const Lowering *lowering) {
    return lowering->matrix_form != MATRICES_NONE;
}

static bool is_for_gpu(const Lowering *lowering) {
    return !lowering->target->cpu_lanes;
}

static bool misjudges_counters(const Lowering *lowering) {
    return is_for_gpu(lowering) || lowering->target->counts_rounds;
}

static bool misjudges_comparisons(const Lowering *lowering) {
    return is_reproducible(lowering) &&
           (is_for_gpu(lowering) || lowering->target->quirks.forgets_nan);
}

static bool drops_zeros(const Lowering *lowering) {
    return lowering->target->quirks.drops_zeros;
}

static bool skips_half_rounding(const Lowering *lowering) {
    return lowering->target->quirks.skips_half_rounding &&
           lowering->target->features & SHOAL_FEATURE_F16;
}

static bool drops_complements(const Lowering *lowering) {
    return lowering->target->quirks.drops_complements;
}

static bool misreads_low_bits(const Lowering *lowering) {
    return lowering->target->quirks.misreads_low_bits;
}

static bool skips_reductions(const Lowering *lowering) {
    return lowering->target->quirks.skips_reductions;
}

static bool is_for_llvmpipe(const Lowering *lowering) {
    return lowering->target->cuts_loops;
}

static bool may_batch(const Lowering *lowering) {
    return may_reshape(lowering) && is_for_gpu(lowering);
}

// The loops that it adds would count toward llvmpipe's limit.
static bool may_combine_atomics(const Lowering *lowering) {
    return may_reshape(lowering) && !is_for_llvmpipe(lowering) &&
           !lowering->target->copies_accumulators;
}

// The comment on each row says why it stands there.
const LoweringPass lowering_passes[] = {
    // First, so that no later pass works on another entry point's code.
    {"keep_only_entry", keep_only_entry, .promises = PROMISE_ONE_ENTRY},
    // Array lengths and the workgroup's size may be specialization constants.
    {"specialize_constants", specialize_constants, .promises = PROMISE_SPECIALIZED},
    // It wraps the entry point in a new function, so it comes before calls are inlined.
    {"lower_vertex_kernel", lower_vertex_kernel, .when = is_vertex_kernel,
     .promises = PROMISE_COMPUTE},
    // A vertex kernel has only now been given a size.
    {"settle_local_size", settle_local_size},
    // It reads the operands of loads and stores that the next two passes drop.
    {"use_glsl_memory_model", use_glsl_memory_model},
    // Their sizes are known by now, and no pass has yet met an instruction on one.
    {"prepare_matrices", prepare_matrices},
    // Every later pass sees one function, and can follow each pointer to its variable.
    {"inline_calls", .run_on_function = inline_calls, .promises = PROMISE_NORMAL_FORM},
    // With one function, a private variable is a local one, which can be promoted.
    {"localize_private_variables", localize_private_variables, .promises = PROMISE_CONSTANT_TABLES},
    // Simplifying shares the loads from buffers that this marks as never written.
    {"describe_buffers", describe_buffers},
    // A texture that went through a local variable can then be traced to its parameter.
    {"promote_variables", .run_on_function = promote_variables,
     .parts = "split_variables make_tables"},
    // Texels become buffer accesses before any pass reasons about those.
    {"lower_textures", lower_textures, .promises = PROMISE_NO_TEXTURES},
    // Textures are buffers now, and promotion has removed dead stores.
    {"describe_texel_buffers", describe_buffers, .optional = true},
    // The analyses know thread ids and array lengths only in these forms.
    {"replace_builtins", replace_builtins},
    {"replace_array_lengths", replace_array_lengths, .promises = PROMISE_NO_ARRAY_LENGTH},
    // It numbers subgroups by those ids, and comes before any pass adds a subgroup operation.
    {"settle_subgroup_size", settle_subgroup_size},
    // Early, so that the products are simplified like any others.
    {"expand_integer_dots", .run_on_function = expand_integer_dots, .when = lacks_integer_dots},
    // Ids that are constants in this variant fold, and so do the indices made from them.
    {"promote_after_builtins", .run_on_function = promote_variables},
    // After textures, whose filters are arithmetic too.
    {"expand_arithmetic", expand_arithmetic},
    // Before any pass that depends on whether the launch is optimised, so that no bit does.
    {"fuse_products", .run_on_function = fuse_products, .when = may_fuse, .optional = true},

    // After dead variables have gone, and before packing multiplies the rest.
    {"measure_workgroup_memory", measure_workgroup_memory},
    // Likewise, and before any pass spends time on a huge array.
    {"limit_thread_memory", limit_thread_memory},
    // Before any pass adds a loop of its own.
    {"note_loops", note_loops},
    // It reads the user's own accesses and guards, before checks are added to them.
    {"find_ownership", find_ownership},
    // Likewise, and while a store and a load of one element still have the same indices.
    {"find_old_reads", find_old_reads},
    // Likewise, and before loops are copied or unrolled.
    {"model_indices", model_indices, .when = needs_checks},
    // It reads the ids along all three axes, which the model would take for the user's own doing.
    {"make_print_records", make_print_records},
    // Once the facts about the user's own accesses are known, and before any is checked.
    {"promote_elements", promote_elements, .when = is_optimized, .optional = true},
    // After model_indices, which passes over what this marks. No pass before it may depend on
    // Variant.assumed or on a choice, since all such variants must have the same premises.
    {"assume_indices", assume_indices, .when = may_assume, .optional = true},
    // The copies keep those marks, and the next two passes find constant indices in them.
    {"unroll_copy_loops", unroll_copy_loops, .when = is_optimized, .optional = true},
    // Before check_bounds, so that a store counts only where it is known to be inside.
    {"zero_workgroup_memory", zero_workgroup_memory, .parts = "prove_filled",
     .promises = PROMISE_NO_WORKGROUP_INITIALIZER},
    // It marks more of the accesses that check_bounds may leave alone.
    {"hoist_bounds_checks", hoist_bounds_checks, .when = may_hoist_checks, .optional = true},
    // Indices that become constants need no check.
    {"unroll_loops", unroll_loops, .when = is_optimized, .optional = true,
     .parts = "hint_short_loops unroll_barrier_loops"},
    // It judges the user's work, so it runs before checks add to the code.
    {"choose_tiling", choose_tiling,
     .parts = "pack_workgroups swap_axes coarsen_threads fold_rows fold_flat_rows"},
    // Unrolling has shown which offsets are aligned, and check_bounds reports the faults it notes.
    {"choose_matrix_form", choose_matrix_form, .when = has_matrices},
    // It knows the axis that neighbouring threads run along, and still sees only the user's code.
    {"weigh_costs", weigh_costs, .when = is_advised},
    // While ids are the user's own, whose ranges are known.
    {"check_bounds", check_bounds, .when = needs_checks, .optional = true},
    // Each matrix has been checked as a whole, so its elements need not be.
    {"lower_matrices", lower_matrices, .when = has_matrices},
    // It takes the probes that check_bounds has left, so it stays when that is skipped.
    {"test_texel_coordinates", test_texel_coordinates},
    // Checks repeat their comparisons, and coarsening would copy each repeat.
    {"simplify", .run_on_function = simplify, .optional = true,
     .parts = "fold_constants drop_identities merge_offsets split_vectors split_loads split_clamps "
              "simplify_selects read_tables number_values settle_conditions fold_branches "
              "flatten_selections shorten_breaks join_blocks"},
    // Checks are ordinary code by now, so it keeps them without knowing of them.
    {"share_loads", share_loads, .when = may_reshape, .optional = true,
     .parts = "split_ids fold_workgroups forward_tiles even_out_trips jam_rounds jam_stores "
              "share_windows"},
    // On loops that have lost their checks, while it can still tell how threads differ.
    {"batch_rounds", batch_rounds, .when = may_batch, .optional = true,
     .parts = "split_workgroups"},
    // The last pass that may meet a thread id, since it replaces them.
    {"widen", widen, .promises = PROMISE_NO_THREAD_IDS},
    // It works on the device's workgroups, and on indices that have passed their checks.
    {"combine_atomics", combine_atomics, .when = may_combine_atomics, .optional = true},
    // An index is checked as the user wrote it, and shifted once no pass reasons about it.
    {"shift_indices", shift_indices},
    // Widening copies and guards one instruction for each print, and this makes many of it.
    {"write_print_records", write_print_records},
    // Its last loop must follow all others, and not be copied by widening.
    {"work_round_llvmpipe", work_round_llvmpipe, .when = is_for_llvmpipe, .optional = true},
    // While exp2 is still one instruction. The library's own comparisons need no help.
    {"hide_comparisons", hide_comparisons, .when = misjudges_comparisons, .optional = true},
    // Late, so that the optimiser sees a function as one instruction, with no branch or loop.
    {"link_math", link_math},
    // The library converts too.
    {"saturate_conversions", .run_on_function = saturate_conversions, .when = lacks_saturation,
     .optional = true},
    // Widening copies and guards one store for each report, and this makes many of it.
    {"write_fault_records", write_fault_records},
    // Widening and the last loop send values through variables.
    {"promote_after_widening", .run_on_function = promote_variables},
    // It makes minima and maxima, which may need hiding.
    {"expand_integer_reductions", expand_integer_reductions, .when = skips_reductions,
     .optional = true},
    // After the last pass that adds a loop, and before the launch block is laid out.
    {"hide_wrapping_counters", hide_wrapping_counters, .when = misjudges_counters,
     .optional = true},
    // Likewise, and after the folding that could make a negation of a subtraction.
    {"hide_negations", hide_negations, .when = is_for_gpu, .optional = true},
    // These five also follow the last folding, and the library's code.
    {"hide_negated_extremes", hide_negated_extremes, .when = is_for_gpu, .optional = true},
    {"hide_complements", hide_complements, .when = drops_complements, .optional = true},
    {"hide_low_bits", hide_low_bits, .when = misreads_low_bits, .optional = true},
    {"hide_float_zeros", hide_float_zeros, .when = drops_zeros, .optional = true},
    {"keep_half_rounding", keep_half_rounding, .when = skips_half_rounding, .optional = true},
    // After the last folding, which can make an index constant.
    {"hide_constant_overruns", hide_constant_overruns},
    // The fault record is a new buffer, and some stores have gone.
    {"describe_final_buffers", describe_buffers, .optional = true},
    // After the passes that a return ahead of everything else would hinder.
    {"add_gate", add_gate, .when = is_gated, .optional = true},
    // Only now is it known which parameters and launch fields the code still uses.
    {"lay_out_arguments", lay_out_arguments, .parts = "inline_blocks",
     .promises = PROMISE_LAID_OUT},

    // Its offers come after those that change the code, which gain more.
    {"choose_occupancy", choose_occupancy, .when = may_batch, .optional = true},
    // Its notes come after those that say what was done.
    {"give_advice", give_advice, .when = is_advised},
    // No later pass reads them.
    {"remove_hints", .run_on_function = remove_hints},
    // After every pass that adds arithmetic.
    {"forbid_contraction", .run_on_function = forbid_contraction, .when = is_reproducible},
    // Last, since any pass may leave a type or constant unused.
    {"remove_unused_globals", remove_unused_globals, .promises = PROMISE_FINISHED},
    {NULL},
};

Lowered *lower(Arena *arena, Module *module, EntryPoint *entry, const Target *target,
               const Variant *variant, const ParamVariant *params) {
    module->debug = debug_settings();
    check_debug_settings(module->arena, module->debug, lowering_passes);
    Lowering *lowering = lowering_new(arena, module, entry, target, variant, params);
    inspect(lowering, "input");
    for (const LoweringPass *pass = lowering_passes; pass->name; pass++) {
        run_pass(lowering, pass);
        if (variant->only_model && lowering->lowered->model)
            break;
    }
    return lowering_result(arena, lowering);
}
