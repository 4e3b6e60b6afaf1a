// Finds four loads, or four stores, of neighbouring elements that can be made as one.
//
//   i = x & ~3;  a[i], a[i + 1], a[i + 2], a[i + 3]
#pragma once

#include "spirv/analysis/values.h"

// The 32-bit elements in the widest access that a GPU makes.
enum { WIDE_ELEMENTS = 4 };

typedef struct Neighbours {
    Inst *accesses[WIDE_ELEMENTS]; // in the order of their elements
    Offset first;                  // the last index of the first, which is a multiple of four
} Neighbours;

// They are this access and three that follow it in its block, and all can be made where it stands.
// The caller must know that the elements are scalars, with no gaps.
bool find_neighbours(Inst *access, Neighbours *found);
