// A launch whose thread counts stay on the device: a small kernel turns them into the launch block
// and the groups of an indirect dispatch.
#include "core/launch/indirect.h"

#include <string.h>

// One thread for each dimension. A count past `most` is a fault, by way of a checked write.
static const char counting[] =
    "struct Axis { most: u32, local: u32, unit: u32, whole: u32,\n"
    "              span_at: u32, count_at: u32, groups_at: u32, given: u32,\n"
    "              @size(16) asked_at: u32 }\n"
    "@group(0) @binding(0) var<storage> counts: array<u32>;\n"
    "@group(0) @binding(1) var<storage, read_write> block: array<u32>;\n"
    "@group(0) @binding(2) var<uniform> axes: array<Axis, 3>;\n"
    "@compute @workgroup_size(3)\n"
    "fn main(@builtin(local_invocation_index) d: u32) {\n"
    "    let axis = axes[d];\n"
    "    var threads = axis.most;\n"
    "    if axis.given != 0 { threads = counts[d]; }\n"
    "    if threads > axis.most { block[arrayLength(&block)] = 0; threads = 0; }\n"
    "    let groups = (threads + axis.local - 1) / axis.local;\n"
    "    if axis.asked_at < axis.groups_at { block[axis.asked_at] = threads; }\n"
    "    if axis.whole != 0 { threads = groups * axis.local; }\n"
    "    if axis.span_at < axis.groups_at { block[axis.span_at] = threads; }\n"
    "    if axis.count_at < axis.groups_at { block[axis.count_at] = groups; }\n"
    "    block[axis.groups_at] = (threads + axis.unit - 1) / axis.unit;\n"
    "}\n";

// Positions count words.
typedef struct Axis {
    uint32_t most, local, unit, whole, span_at, count_at, groups_at, given, asked_at, unused[3];
} Axis;

static void make_setup_kernel(Arena *scratch, shoal_kernel *kernel,
                              const shoal_kernel_options *options, const void *input) {
    kernel_compile(scratch, kernel, options, input);
    kernel->fault_text = TOO_MANY_THREADS;
}

static uint32_t groups_position(const Lowered *lowered) {
    return round_up(lowered->block_size, 16);
}

static bool fits_one_dispatch(const Call *call) {
    for (int d = 0; d < 3; d++)
        if (call->threads[d] > longest_dispatch(call, d))
            return false;
    return true;
}

void indirect_prepare(Arena *arena, IndirectSetup *setup, const Call *call, const char *pass) {
    static const shoal_launch_options three = {.threads = {3}, .unoptimized = true};
    const Lowered *lowered = call->pipeline->lowered;
    indirect_end(setup);
    if (!call->pipeline->variant.indirect || !fits_one_dispatch(call))
        return;
    shoal_kernel_options options = {.context = call->kernel->context,
                                    .language = SHOAL_LANGUAGE_WGSL,
                                    .name = arena_format(arena, "pass `%s`", pass),
                                    .checked = true};
    Bytes source = {counting, strlen(counting)};
    arena_check(arena, kernel_obtain(&options, digest_add_string((Digest){0}, "counter"),
                                     make_setup_kernel, &source, &setup->call.kernel));
    Axis axes[3];
    bool whole = call->by_groups || lowered->whole_workgroups;
    for (uint32_t d = 0; d < 3; d++)
        axes[d] = (Axis){.most = call_most_threads(call, d),
                         .local = lowered->local_size[d],
                         .unit = dispatch_unit(call, d),
                         .whole = whole,
                         .span_at = lowered->span[d] / 4,
                         .count_at = lowered->group_count[d] / 4,
                         .groups_at = groups_position(lowered) / 4 + d,
                         .given = d < call->dimensions,
                         .asked_at = lowered->asked[d] / 4};
    shoal_arg args[] = {SHOAL_PIPE("counts"), SHOAL_PIPE("block"), SHOAL_VALUES(axes, 3)};
    arena_join(&setup->arena, arena);
    call_begin(&setup->arena, &setup->call, setup->call.kernel, &three,
               (ArgList){args, COUNT_OF(args), sizeof *args}, true);
    setup->call.bound.arguments[0].size = call->dimensions * sizeof(uint32_t);
    setup->call.bound.arguments[1].size = groups_position(lowered) + sizeof(uint32_t[3]);
    call_prepare(arena, &setup->call, call->pipeline->device);
}

void indirect_end(IndirectSetup *setup) {
    call_end(&setup->call);
    kernel_release(setup->call.kernel);
    arena_free(&setup->arena);
    *setup = (IndirectSetup){0};
}

void dispatch_counted(Staged *staged, const IndirectSetup *setup, shoal_buffer *counts,
                      uint64_t offset) {
    Job *job = staged->job;
    const Lowered *lowered = staged->call->pipeline->lowered;
    Argument *arguments = setup->call.bound.arguments;
    shoal_buffer block = {.size = arguments[1].size};
    Span span = {block.block = job_borrow(job, MEMORY_DEVICE, block.size)};
    uint8_t *launch_block = write_dispatch_block(staged);
    transfer_upload(job, span, (HostArray){launch_block, lowered->block_size});
    arguments[0].buffer = counts;
    arguments[0].offset = offset;
    arguments[1].buffer = &block;
    Staged counting_steps = stage_call(job, &setup->call);
    dispatch_threads(&counting_steps, 0, 3);
    arguments[0].buffer = arguments[1].buffer = NULL;
    dispatch_indirectly(staged, launch_block, span, groups_position(lowered));
}
