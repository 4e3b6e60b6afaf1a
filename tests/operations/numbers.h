// Arrays of every type, for comparing the operations with plain loops.
#pragma once

#include "device/harness.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define OPTIONS(...) (&(shoal_operation_options){__VA_ARGS__})

// It holds any number of any type exactly.
typedef long double Number;

typedef struct Numbers {
    shoal_type type;
    size_t count;
    void *data;
} Numbers;

// Zeros, in a test_array.
Numbers new_numbers(shoal_type type, size_t count);
// Whole numbers from `low` to `high`. Those that the type cannot hold wrap round.
Numbers random_numbers(shoal_type type, size_t count, int low, int high);
// Any bits, so floats include NaNs and infinities, but no denormals.
Numbers random_bits(shoal_type type, size_t count);

Number get(Numbers numbers, size_t index);
// Integers wrap round. An f16 must be exact.
void set(Numbers numbers, size_t index, Number value);
bool is_real(shoal_type type);

shoal_arg as_input(Numbers numbers);
shoal_arg as_output(Numbers numbers);
// A buffer of their type that the harness destroys, and its content.
shoal_arg as_buffer(Numbers numbers);
Numbers read_numbers(shoal_arg buffer);

// Threefry-2x32-20 as its paper gives it. The first word of the result is the high one here.
uint64_t threefry(uint64_t key, uint64_t counter);

// NaNs count as equal.
void check_same(Numbers got, Numbers wanted, const char *file, int line);
#define assert_same(got, wanted) check_same(got, wanted, __FILE__, __LINE__)

// Each type is compiled anew, so a quick run takes turns: this says whether case `index` of a list
// is for the device under test. With SHOAL_TEST_SEEDS set, all are.
bool is_this_devices_turn(size_t index);

// Runs the statement for each type that is this device's turn.
#define EACH_TYPE(type) \
    for (shoal_type type = SHOAL_TYPE_BOOL; (type) <= SHOAL_TYPE_F64; (type)++) \
        if (is_this_devices_turn(type) && \
            (shoal_type_size(type) < 8 || test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64)))

// Round the edges of words, workgroups, tiles and the ways of launching.
extern const size_t awkward_sizes[16];
