// The tests take long double as the truth. MinGW's functions of it are the bare x87 instructions,
// which lose most digits of some results, so these take their place.
#include <quadmath.h>

#define UNARY(name) \
    long double name##l(long double x) { \
        return (long double)name##q(x); \
    }
#define BINARY(name) \
    long double name##l(long double x, long double y) { \
        return (long double)name##q(x, y); \
    }

UNARY(sin)
UNARY(cos)
UNARY(tan)
UNARY(asin)
UNARY(acos)
UNARY(sinh)
UNARY(cosh)
UNARY(tanh)
UNARY(asinh)
UNARY(acosh)
UNARY(atanh)
UNARY(exp)
UNARY(exp2)
UNARY(log)
UNARY(log2)
BINARY(pow)
BINARY(atan2)

long double modfl(long double x, long double *whole) {
    __float128 wide;
    long double fraction = (long double)modfq(x, &wide);
    *whole = (long double)wide;
    return fraction;
}
