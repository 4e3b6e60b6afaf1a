// GLSL's built-in functions on constants. Each is worked out in f64 from arguments that have been
// rounded to their type, and its result is rounded once, which is within what a device promises.
#include "lang/glsl/value.h"

#include <math.h>
#include <string.h>

#define HALF_TURN 3.14159265358979323846

static double radians(double x) {
    return x * (HALF_TURN / 180);
}

static double degrees(double x) {
    return x * (180 / HALF_TURN);
}

static double inverse_root(double x) {
    return 1 / sqrt(x);
}

static double fraction(double x) {
    return x - floor(x);
}

static double sign(double x) {
    return x > 0 ? 1 : x < 0 ? -1 : x;
}

static double modulo(double x, double y) {
    double rest = fmod(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static double step(double edge, double x) {
    return x < edge ? 0 : 1;
}

typedef struct Function {
    const char *name;
    double (*unary)(double);
    double (*binary)(double, double);
    bool takes_integers;
} Function;

static const Function *find_function(GlslToken name) {
    static const Function functions[] = {
        {"sin", sin},
        {"cos", cos},
        {"tan", tan},
        {"asin", asin},
        {"acos", acos},
        {"atan", atan, atan2},
        {"sinh", sinh},
        {"cosh", cosh},
        {"tanh", tanh},
        {"asinh", asinh},
        {"acosh", acosh},
        {"atanh", atanh},
        {"exp", exp},
        {"exp2", exp2},
        {"log", log},
        {"log2", log2},
        {"sqrt", sqrt},
        {"inversesqrt", inverse_root},
        {"radians", radians},
        {"degrees", degrees},
        {"floor", floor},
        {"ceil", ceil},
        {"trunc", trunc},
        {"roundEven", nearbyint},
        {"fract", fraction},
        {"pow", NULL, pow},
        {"mod", NULL, modulo},
        {"step", NULL, step},
        {"abs", fabs, NULL, true},
        {"sign", sign, NULL, true},
        {"min", NULL, fmin, true},
        {"max", NULL, fmax, true},
        // These are not worked out one component at a time.
        {"clamp", NULL, NULL, true},
        {"dot"},
        {"length"},
        {"normalize"},
        // These are left to the device.
        {"mix"},
        {"smoothstep"},
        {"distance"},
        {"cross"},
        {"reflect"},
        {"refract"},
        {"faceforward"},
        {"outerProduct"},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (spells(name, functions[i].name))
            return &functions[i];
    return NULL;
}

bool is_real_function(GlslToken name) {
    const Function *function = find_function(name);
    return function && !function->takes_integers;
}

static double dot(Value a, Value b) {
    double sum = 0;
    for (uint32_t i = 0; i < a.count; i++)
        sum = round_to(sum + round_to(a.numbers[i] * b.numbers[i], a.kind), a.kind);
    return sum;
}

static double length(Value vector) {
    double total = 0;
    for (uint32_t i = 0; i < vector.count; i++)
        total = hypot(total, vector.numbers[i]);
    return total;
}

Value apply_function(GlslToken name, const Value *arguments, uint32_t count) {
    const Function *function = find_function(name);
    Value in[3], result = {KIND_STRUCT};
    if (!function || !count || count > COUNT_OF(in))
        return result;
    memcpy(in, arguments, count * sizeof *in);
    bool has_half = false;
    for (uint32_t i = 0; i < count; i++)
        has_half |= in[i].kind == KIND_HALF;
    result = unify_values(in, count, function->takes_integers || has_half ? KIND_INT : KIND_FLOAT);
    if (!result.count)
        return result;
    if (spells(name, "dot") && count == 2)
        return (Value){result.kind, 1, {dot(in[0], in[1])}};
    if (spells(name, "length") && count == 1)
        return (Value){result.kind, 1, {round_to(length(in[0]), result.kind)}};
    for (uint32_t i = 0; i < result.count; i++) {
        double x = in[0].numbers[i];
        if (function->unary && count == 1)
            x = function->unary(x);
        else if (function->binary && count == 2)
            x = function->binary(x, in[1].numbers[i]);
        else if (spells(name, "clamp") && count == 3)
            x = fmin(fmax(x, in[1].numbers[i]), in[2].numbers[i]);
        else if (spells(name, "normalize") && count == 1)
            x /= length(in[0]);
        else
            return (Value){result.kind};
        result.numbers[i] = x;
    }
    return convert_value(result, result.kind);
}
