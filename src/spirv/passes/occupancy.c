// Lets tuning trade registers against the threads that a core holds at once.
//
// Left alone, NVIDIA's assembler keeps a small kernel to 32 registers, so that a core can hold
// 2,048 threads, and puts each load of an unrolled loop just before its use. A launch with fewer
// threads than that then waits for every load. Told that fewer will do, it issues the loads first.
// The same bound makes it squeeze a large kernel that would leave a core nearly empty.
//
//   __launch_bounds__(128)    =>    __launch_bounds__(128, 8)
#include "spirv/passes/lowering.h"

enum { THREADS_A_STEP = 256 };

void choose_occupancy(Lowering *lowering) {
    Lowered *lowered = lowering->lowered;
    uint32_t steps = lowering->choices.occupancy;
    if (steps) {
        // Of NVIDIA's GPUs, some hold no more than 1,024 threads, or 16 workgroups, in a core.
        uint32_t groups = MIN(steps * THREADS_A_STEP, 1024) / volume(lowered->physical_size);
        lowered->least_resident_groups = MIN(MAX(groups, 1), 16);
        add_note(lowering, "its registers let a core hold %u workgroups",
                 lowered->least_resident_groups);
    } else if (lowered->has_loops) {
        // These leave each thread 64 registers, and 128.
        offer_choices(lowering, (Choices){.occupancy = 4});
        offer_choices(lowering, (Choices){.occupancy = 2});
    }
}
