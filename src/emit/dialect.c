#include "emit/dialect.h"

static const Syntax dialects[] = {
    [DIALECT_OPENCL] =
        {
            .helpers = {opencl_helpers, lane_helpers},
            .unsigned_prefix = "u",
            .long_name = "long",
            .qualifiers = {"global ", "local ", "", "constant "},
            .restricted = "restrict ",
            .table = "constant ",
            .workgroup_array = "local ",
            .aligned = "__attribute__((aligned(%u)))",
            .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
            .compare_exchange = {"atomic_cmpxchg", "atom_cmpxchg"},
            .local_id = "(u32)get_local_id(%c)",
            .group_id = "(u32)get_group_id(%c)",
            .group_count = "(u32)get_num_groups(%c)",
            .subgroup_size = OPENCL_SUBGROUP_SIZE,
            .limits_braces = true,
            .volatile_atomics = true,
            .keeps_names = true,
        },
    [DIALECT_CUDA] =
        {
            .helpers = {cuda_helpers},
            .unsigned_prefix = "unsigned ",
            .long_name = "long long",
            .qualifiers = {"", "", "", ""},
            .restricted = "__restrict__ ",
            .table = "static __device__ const ",
            .workgroup_array = "__shared__ ",
            .aligned = "__align__(%u)",
            .barrier = "__syncthreads();",
            .subgroup_barrier = "__syncwarp(warp);",
            .compare_exchange = {"atomicCAS", "atomicCAS"},
            .local_id = "threadIdx.%c",
            .group_id = "blockIdx.%c",
            .group_count = "gridDim.%c",
            .lettered_axes = true,
            .subgroup_size = 32,
            .keeps_names = true,
        },
    [DIALECT_HOST] =
        {
            .helpers = {host_number_helpers, host_memory_helpers},
            .unsigned_prefix = "unsigned ",
            .long_name = "long long",
            .qualifiers = {"", "", "", ""},
            .restricted = "restrict ",
            .table = "static const ",
            .compare_exchange = {"__sync_val_compare_and_swap", "__sync_val_compare_and_swap"},
            .group_id = "group_%c",
            .group_count = "dispatch->groups_%c",
            .lettered_axes = true,
            .subgroup_size = 32,
            .limits_braces = true,
            .plain_c = true,
        },
};

const Syntax *syntax_of(Dialect dialect) {
    return &dialects[dialect];
}
