// IEEE 754 binary16, which C11 lacks.
#pragma once

#include "base/base.h"

// Rounds to nearest, ties to even; too large a value becomes an infinity.
uint16_t half_from_double(double value);
double half_to_double(uint16_t half);
