// How the user's statements use an array, as far as their tokens show.
#pragma once

#include "lang/scan.h"

typedef struct ArrayUses {
    uint32_t indices;  // the most that it is given at once: 2 for `a[y, x]`
    bool shape;        // shape(a)
    bool atomic;       // atomicAdd(&a[k], 1)
    bool whole_atomic; // atomicAdd(&a, 1)
} ArrayUses;

// Adds to `uses` what `text` does with the array of that name.
void find_array_uses(const char *text, const char *name, ArrayUses *uses);

// How many indices stand between the square bracket `open` and its partner.
uint32_t count_indices(Token open);
// The comma or bracket that ends the index that starts after `before`.
Token end_of_index(Token before);
// The token NAME, if `token` starts `shape(NAME)`. Otherwise an empty one.
Token shape_argument(Token token);
// The next token that is not a member's name, nor in a directive.
Token next_free_token(Token token);
