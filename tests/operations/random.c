#include "operations/numbers.h"

#include <math.h>

TEST(uniform_numbers_are_the_generators_leading_bits) {
    assert_int_equal(threefry(0, 0), 0x6b20015999ba4efe); // the published answer
    const uint64_t seed = 0x123456789abcdef;
    EACH_TYPE(type) {
        Numbers got = new_numbers(type, 1003), wanted = new_numbers(type, got.count);
        int digits = type == SHOAL_TYPE_BOOL  ? 1
                     : type == SHOAL_TYPE_F16 ? 11
                     : type == SHOAL_TYPE_F32 ? 24
                     : type == SHOAL_TYPE_F64 ? 53
                                              : 8 * (int)shoal_type_size(type);
        for (size_t i = 0; i < got.count; i++)
            set(wanted, i, ldexpl(threefry(seed, i) >> (64 - digits), is_real(type) ? -digits : 0));
        assert_ok(shoal_random(seed, NULL, SHOAL_ARGS(as_output(got))));
        assert_same(got, wanted);
    }
}

TEST(normal_numbers_have_their_moments) {
    shoal_type widest =
        test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64) ? SHOAL_TYPE_F64 : SHOAL_TYPE_F32;
    for (shoal_type type = SHOAL_TYPE_F16; type <= widest; type++) {
        Numbers x = new_numbers(type, 100000);
        assert_ok(shoal_random(7, OPTIONS(.normal = true), SHOAL_ARGS(as_output(x))));
        Number mean = 0, second = 0, fourth = 0;
        for (size_t i = 0; i < x.count; i++) {
            Number value = get(x, i);
            mean += value / x.count;
            second += value * value / x.count;
            fourth += value * value * value * value / x.count;
        }
        assert_true(fabsl(mean) < 0.015 && fabsl(second - 1) < 0.02 && fabsl(fourth - 3) < 0.15);
    }
    int32_t whole;
    assert_fails(shoal_random(7, OPTIONS(.normal = true), SHOAL_ARGS(SHOAL_OUT(&whole, 1))),
                 SHOAL_ERROR_ARGUMENT, "gives floats");
}

DEVICE_SUITE(CASE(uniform_numbers_are_the_generators_leading_bits),
             CASE(normal_numbers_have_their_moments))
