#include "spirv/passes/lowering.h"

Tiling choose_tiling(Lowering *lowering) {
    const Lowered *lowered = lowering->lowered;
    Tiling tiling = {{0, 1, 2}, .copies = 1};
    for (uint32_t axis = 0; axis < 3; axis++)
        tiling.threads[axis] = lowered->whole_workgroups || axis < lowering->variant->dimensions
                                   ? lowered->local_size[axis]
                                   : 1;
    return tiling;
}
