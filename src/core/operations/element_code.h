// The WGSL for an operation's elements.
#pragma once

#include "core/operations/elements.h"

// The type of the expression's value. It fails, at the place in the user's text, if the expression
// is not valid with only its own names in scope.
shoal_type expression_type(Operation *op, const Elements *elements);
