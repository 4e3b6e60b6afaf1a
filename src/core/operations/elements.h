// What an operation works on: the elements of an array, or of the user's expression of arrays.
#pragma once

#include "core/operations/operation.h"

// A name in the expression: an array, or else one number.
typedef struct ElementName {
    ArrayRef array; // of a number, only the name and the type
    shoal_arg number;
    bool is_adaptive; // a number that came with no type of its own, and fits its use
    bool at_i;        // it is an array, and somewhere the expression has NAME[i]
    bool is_single;   // it is an array of one element, which the expression uses as a number
} ElementName;

typedef struct Elements {
    const char *expression; // NULL for the elements of the sole array
    ElementName *names;
    uint32_t count_of_names;
    shoal_type type;
    uint64_t count;
    // The expression has no index but NAME[i], and no other use of `i`. It then cannot leave its
    // arrays, and can run on a piece of them at a time.
    bool elementwise;
    Digest digest; // of all that the kernel's text depends on
} Elements;

// The elements of one array.
Elements elements_of(Arena *arena, ArrayRef array);
// The same, of an argument, and only as many as the option `count` asks for.
Elements read_array(Operation *op, const shoal_arg *arg, const char *name);
// The elements of an expression, whose names are the named arguments, and `x` if that is not NULL.
// An argument named `reserved`, which may be NULL, is the operation's own.
Elements read_expression(Operation *op, const char *expression, const ArrayRef *x,
                         const char *reserved);
// For the operations that take an array and a result, or the option `expression` and a result.
// Gives the result's argument too; if `result` is NULL, the call has none.
Elements read_elements(Operation *op, const char *reserved, const shoal_arg **result);
// Fails if an argument has a name, other than `reserved`.
void refuse_names(Operation *op, const char *reserved);

// Once the device is chosen: copies any array that writing `output` would change.
void keep_elements_from(Operation *op, Elements *elements, ArrayRef output);
// The most elements that one launch should take, where each gives a result of type `result`.
uint64_t elements_piece(const Operation *op, const Elements *elements, shoal_type result);
// Some of the elements, with their arrays ready for a launch.
Elements elements_part(Operation *op, const Elements *elements, uint64_t first, uint64_t count);

// For built_in.c and operation.c: the kernel's `element` function, and the argument for each name.
void add_element_function(KernelText *out, const Elements *elements);
shoal_arg element_arg(const Elements *elements, uint32_t index);
