"""Derives the math library's constants and polynomials.

`python3 constants.py` rewrites constants_f32.wgsl and constants_f64.wgsl beside this file. Each
polynomial is the shortest whose least-squares fit, at Chebyshev's points, meets its error bound.
"""

import math
import pathlib
from collections.abc import Callable
from decimal import Decimal, getcontext
from typing import NamedTuple

getcontext().prec = 420  # enough for the 1,200 bits of 2/pi that the largest f64 needs
ONE, TWO = Decimal(1), Decimal(2)
FIT_POINTS = 80
Function = Callable[[Decimal], Decimal]


class Format(NamedTuple):
    name: str
    precision: int  # bits of the significand
    bias: int
    digit_bits: int  # a digit times half a significand is exact
    cancellation: int  # no number is nearer to a multiple of pi/2 than 2 to minus this
    unfused_cuts: tuple[int, ...]  # see half_pi_parts


FORMATS = (
    Format("f32", 24, 127, 12, 30, (12, 24, 37)),
    Format("f64", 53, 1023, 24, 62, (32, 53, 86)),
)


def odd_series(x: Decimal, ratio: Callable[[int], Decimal]) -> Decimal:
    """x + ..., where the term in x^(n+2) is ratio(n) x^2 times the term in x^n."""
    total, term, n = Decimal(0), x, 1
    while total + term != total:
        total, term, n = total + term, term * x * x * ratio(n), n + 2
    return total


def sin(x: Decimal) -> Decimal:
    return odd_series(x, lambda n: -ONE / ((n + 1) * (n + 2)))


def sinh(x: Decimal) -> Decimal:
    return odd_series(x, lambda n: ONE / ((n + 1) * (n + 2)))


def asin(x: Decimal) -> Decimal:
    return odd_series(x, lambda n: ONE * n * n / ((n + 1) * (n + 2)))


def atanh(x: Decimal) -> Decimal:
    return odd_series(x, lambda n: ONE * n / (n + 2))


def atan(x: Decimal) -> Decimal:
    return asin(x / (1 + x * x).sqrt())


def tanh(x: Decimal) -> Decimal:
    return sinh(x) / (1 + sinh(x) ** 2).sqrt()


def cos(x: Decimal) -> Decimal:
    return (1 - sin(x) ** 2).sqrt()


PI, LN2 = 6 * asin(ONE / 2), TWO.ln()


def cut(x: Decimal, places: int) -> Decimal:
    """x to that many binary places."""
    return (x * TWO**places).to_integral_value() / TWO**places


def rounded(x: Decimal, bits: int) -> Decimal:
    """x to that many significant bits."""
    return cut(x, bits - math.frexp(float(x))[1])


def literal(x: Decimal, form: Format) -> str:
    digits, exponent = float(rounded(x, form.precision)).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}"


def solve(rows: list[list[Decimal]]) -> list[Decimal]:
    """Gauss-Jordan elimination. Each row ends with its right-hand side."""
    for i in range(len(rows)):
        pivot = [value / rows[i][i] for value in rows[i]]
        rows = [[a - row[i] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return [row[-1] for row in rows]


class Series(NamedTuple):
    """Asks for the P with f(x) = head(x) + factor(x) P(x^power) on [low, high]."""

    name: str
    formula: str
    f: Function
    head: Function
    factor: Function
    high: str
    low: str = "0"
    power: int = 2
    for_pow: bool = False  # pow magnifies the error, by as much as the largest exponent


def odd(name: str, f: Function, high: str) -> Series:
    return Series(name, f"{name}(x) = x + x^3 P(x^2)", f, lambda x: x, lambda x: x**3, high)


SERIES = (
    Series(
        "exp",
        "exp(x) = 1 + x + x^2 P(x)",
        Decimal.exp,
        lambda x: 1 + x,
        lambda x: x * x,
        "0.35",
        "-0.35",
        1,
    ),
    Series(
        "log",
        "2 atanh(x) = 2x + x^3 P(x^2)",
        lambda x: 2 * atanh(x),
        lambda x: 2 * x,
        lambda x: x**3,
        "0.172",
    ),
    Series(
        "long_log",
        "2 atanh(x) = 2x + 2x^3/3 + x^5 P(x^2)",
        lambda x: 2 * atanh(x),
        lambda x: 2 * x + 2 * x**3 / 3,
        lambda x: x**5,
        "0.172",
        for_pow=True,
    ),
    Series("cos", "cos(x) = 1 + x^2 P(x^2)", cos, lambda _: ONE, lambda x: x * x, "0.8"),
    odd("sin", sin, "0.8"),
    odd("tan", lambda x: sin(x) / cos(x), "0.8"),
    odd("asin", asin, "0.5"),
    odd("atan", atan, "1"),
    odd("sinh", sinh, "1"),
    odd("tanh", tanh, "0.625"),
)


def fit(series: Series, bound: Decimal) -> list[Decimal]:
    """P's coefficients, lowest first, with a relative error in f of at most `bound`."""
    low, high = Decimal(series.low), Decimal(series.high)
    samples = []
    for i in range(FIT_POINTS):
        share = Decimal(math.cos(math.pi * (i + 0.5) / FIT_POINTS / series.power))
        x = high * share if series.power == 2 else (high + low + (high - low) * share) / 2
        y = series.f(x)
        samples.append((x**series.power, series.factor(x) / y, 1 - series.head(x) / y))
    for count in range(1, FIT_POINTS):
        rows = [[weight * z**k for k in range(count)] + [goal] for z, weight, goal in samples]
        normal = [
            [sum((row[i] * row[k] for row in rows), Decimal(0)) for k in range(count + 1)]
            for i in range(count)
        ]
        found = solve(normal)
        errors = [sum(c * a for c, a in zip([*found, -ONE], row, strict=True)) for row in rows]
        if all(-bound <= error <= bound for error in errors):
            return found
    raise ValueError(f"no polynomial fits {series.name}")


def polynomial(series: Series, form: Format) -> list[str]:
    bits = form.precision + 1 + series.for_pow * form.bias.bit_length()
    first, *rest = reversed(fit(series, TWO**-bits))
    return [
        "",
        f"// {series.formula}, for |x| <= {series.high}.",
        f"fn {series.name}_series(z: Real) -> Real {{",
        f"    var p: Real = {literal(first, form)};",
        *(f"    p = fma(p, z, {literal(c, form)});" for c in rest),
        "    return p;",
        "}",
    ]


def half_pi_parts(form: Format, cuts: tuple[int, ...]) -> str:
    """Four parts of pi/2. The first end at `cuts`, so that a small multiple of each is exact."""
    parts: list[Decimal] = []
    for i in range(4):
        rest = PI / 2 - sum(parts)
        parts.append(cut(rest, cuts[i]) if i < len(cuts) else rounded(rest, form.precision))
    return f"vec4<Real>({', '.join(literal(part, form) for part in parts)})"


def constants(form: Format) -> list[str]:
    lines = []
    for name, value, bits in (
        (
            "LN2",
            LN2,
            form.precision - form.bias.bit_length() - 1,
        ),  # so any exponent times it is exact
        ("HALF_PI", PI / 2, form.precision),
        ("TWO_THIRDS", TWO / 3, form.precision),
    ):
        lines.append(f"const {name}_HIGH: Real = {literal(rounded(value, bits), form)};")
        lines.append(f"const {name}_LOW: Real = {literal(value - rounded(value, bits), form)};")
    lines.append(f"const LOG2_E: Real = {literal(1 / LN2, form)};")
    lines.append(f"const TWO_OVER_PI: Real = {literal(2 / PI, form)};")
    lines.append(f"const HALF_PI_FUSED =\n    {half_pi_parts(form, ())};")
    lines.append(f"const HALF_PI_UNFUSED =\n    {half_pi_parts(form, form.unfused_cuts)};")

    places = form.cancellation + form.precision + 4
    base = 2**form.digit_bits
    count = (form.bias + places) // form.digit_bits + 3
    digits = [f"{int(2 / PI * base ** (i + 1)) % base}," for i in range(count)]
    return [
        *lines,
        "",
        "// The digits of 2/pi, and the binary places of x 2/pi that the hardest x needs.",
        f"const DIGIT_BITS = {form.digit_bits};",
        f"const REDUCTION_PLACES = {places};",
        f"const TWO_OVER_PI_DIGITS = array<Real, {count}>(",
        *("    " + " ".join(digits[i : i + 9]) for i in range(0, count, 9)),
        ");",
    ]


def main() -> None:
    for form in FORMATS:
        lines = ["// Written by constants.py.", *constants(form)]
        for series in SERIES:
            lines += polynomial(series, form)
        path = pathlib.Path(__file__).with_name(f"constants_{form.name}.wgsl")
        path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
