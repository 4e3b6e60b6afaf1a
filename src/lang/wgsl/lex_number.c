// Numeric literals.
#include "lang/wgsl/compiler.h"

#include <stdlib.h>
#include <string.h>

typedef struct Numeral {
    uint32_t base;
    const char *whole, *fraction; // digits; `fraction` is NULL when there is no point
    int whole_size, fraction_size;
    const char *exponent; // its sign and digits, or NULL
} Numeral;

static uint32_t digit_value(char digit) {
    uint32_t decimal = digit - '0', letter = (digit | 0x20) - 'a';
    return decimal < 10 ? decimal : letter < 26 ? letter + 10 : digit == '_' ? 36 : UINT32_MAX;
}

static int skip_digits(const char **text, uint32_t base) {
    const char *start = *text;
    while (digit_value(**text) < base)
        ++*text;
    return (int)(*text - start);
}

static Numeral scan(const char **text) {
    bool hexadecimal = (*text)[0] == '0' && ((*text)[1] | 0x20) == 'x';
    Numeral numeral = {hexadecimal ? 16 : 10};
    numeral.whole = *text += hexadecimal ? 2 : 0;
    numeral.whole_size = skip_digits(text, numeral.base);
    if (**text == '.') {
        numeral.fraction = ++*text;
        numeral.fraction_size = skip_digits(text, numeral.base);
    }
    if ((**text | 0x20) == (hexadecimal ? 'p' : 'e')) {
        const char *end = *text + 1 + ((*text)[1] == '+' || (*text)[1] == '-');
        if (skip_digits(&end, 10)) {
            numeral.exponent = *text + 1;
            *text = end;
        }
    }
    return numeral;
}

static ScalarKind read_suffix(const char **text, const Numeral *numeral) {
    static const char *const suffixes[] = {
        [SCALAR_I32] = "i", [SCALAR_U32] = "u", [SCALAR_I64] = "li", [SCALAR_U64] = "lu",
        [SCALAR_F32] = "f", [SCALAR_F16] = "h", [SCALAR_F64] = "lf"};
    bool real = numeral->fraction || numeral->exponent;
    const char *start = *text;
    int size = skip_digits(text, UINT32_MAX);
    if (!size)
        return real ? SCALAR_ABSTRACT_FLOAT : SCALAR_ABSTRACT_INT;
    char suffix[4] = {0};
    memcpy(suffix, start, MIN(size, 3));
    int found = FIND_WORD(suffixes, suffix);
    if (found < 0 || (is_float(found) ? numeral->base == 16 && !numeral->exponent : real))
        return SCALAR_NONE;
    return found;
}

static Scalar read_integer(Compiler *c, Position at, const Numeral *numeral, ScalarKind kind) {
    uint64_t value = 0;
    for (int i = 0; i < numeral->whole_size; i++) {
        uint32_t digit = digit_value(numeral->whole[i]);
        if (value > (wgsl_highest(kind) - digit) / numeral->base)
            wgsl_fail(c, at, "this number does not fit in %s",
                      is_abstract(kind) ? "64 bits with a sign" : wgsl_scalar_names[kind]);
        value = value * numeral->base + digit;
    }
    return (Scalar){.u = value};
}

// strtod is given no point, since it would look for the locale's.
static Scalar read_float(Compiler *c, Position at, const Numeral *numeral, ScalarKind kind) {
    const long long far = 1LL << 30;
    bool hexadecimal = numeral->base == 16;
    long long exponent = numeral->exponent ? strtoll(numeral->exponent, NULL, 10) : 0;
    exponent = MIN(MAX(exponent, -far), far) - numeral->fraction_size * (hexadecimal ? 4 : 1);
    const char *text = arena_format(c->arena, hexadecimal ? "0x%.*s%.*sp%lld" : "%.*s%.*se%lld",
                                    numeral->whole_size, numeral->whole, numeral->fraction_size,
                                    numeral->fraction ? numeral->fraction : "", exponent);
    double exact = strtod(text, NULL);
    Scalar value = wgsl_float(c, at, kind, exact);
    if (hexadecimal && value.f != exact)
        wgsl_fail(c, at, "%s cannot hold this hexadecimal number exactly", wgsl_scalar_names[kind]);
    return value;
}

Constant *wgsl_lex_number(Compiler *c, Position at, const char **end) {
    Numeral numeral = scan(end);
    ScalarKind kind = read_suffix(end, &numeral);
    if (!kind || !(numeral.whole_size + numeral.fraction_size))
        wgsl_fail(c, at, "this is not a number; numbers look like 1, 1u, 0x1f, 1.5, 1e-3 or 1.5f");
    if (numeral.base == 10 && !numeral.fraction && !numeral.exponent && numeral.whole_size > 1 &&
        numeral.whole[0] == '0')
        wgsl_fail(c, at, "a whole number cannot start with 0");
    Constant *number = wgsl_zero(c, wgsl_scalar(c, kind));
    number->lanes[0] = (is_float(kind) ? read_float : read_integer)(c, at, &numeral, kind);
    return number;
}
