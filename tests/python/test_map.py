"""What a map takes: every number type, numbers that fit their use, shapes, vectors and atomics."""

import numpy as np
import pytest
import shoal
from numpy.testing import assert_allclose, assert_array_equal

INTEGERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
# One for each back end that has narrow integers.
NARROW = {each.backend: each for each in shoal.devices() if {"i8", "i16"} <= each.features}


def numbers(shape, dtype):
    return np.random.default_rng(1).integers(0, 100, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [*INTEGERS, "f2", "f4", "f8", "c8", "c16"])
def test_every_number_type_with_a_python_number(dtype):
    x = numbers(37, dtype)
    expected = x * 3 + 2
    shoal.map("x[i] = x[i] * s + 2;", x=x, s=3)
    assert_array_equal(x, expected + 2j if x.dtype.kind == "c" else expected)


@pytest.mark.parametrize("device", NARROW.values(), ids=NARROW)
def test_narrow_types_on_each_back_end(device):
    signed, wide, pixels = np.int8([-128, -1, 5]), np.int16([-300, 7, 9]), numbers((3, 3), "u1")
    flags = np.array([False, True, True])
    expected = pixels[:, ::-1] + np.uint8(200)
    shoal.map(
        """flags[i] = flags[i] && signed[i] < 0; wide[i] *= signed[i]; signed[i] -= 1;
        pixels[i] = pixels[i].zyx + 200;""",
        args={"signed": signed, "wide": wide, "flags": flags, "pixels": pixels},
        device=device,
    )
    assert (flags.tolist(), signed.tolist()) == ([False, True, False], [127, -2, 4])
    assert wide.tolist() == [38400 - 65536, -7, 45]
    assert_array_equal(pixels, expected)


@pytest.mark.parametrize(
    ("expression", "dtype", "values", "expected"),
    [
        ("select(0.0, 1.0, i < n) / n", "f4", {"n": 2}, [0.5, 0.5, 0]),
        ("x[i] * (1 - s * s)", "f8", {"s": 0.1}, np.arange(3) * (1 - 0.1 * 0.1)),
        ("x[i] + sqrt(s)", "f8", {"s": 2}, np.arange(3) + 2**0.5),
        ("x[i] + n / 2", "f4", {"n": 5}, [2, 3, 4]),
        ("x[i] + n * n", "i8", {"n": 2**20}, np.arange(3) + 2**40),
        ("x[i] - n", "i8", {"n": -(2**40)}, np.arange(3) + 2**40),
        ("x[i] ^ n", "u8", {"n": 2**63}, [2**63, 2**63 + 1, 2**63 + 2]),
        ("x[i] * n", "u4", {"n": 0x9E3779B9}, [0, 0x9E3779B9, 0x3C6EF372]),
        ("i + n", "u4", {"n": -1}, [2**32 - 1, 0, 1]),
        ("(1 << n) + x[i]", "u4", {"n": 31}, np.arange(3) + 2**31),
        ("min(x[i], n) - -n", "i4", {"n": 1}, [1, 2, 2]),
        ("x[i] + v.y + w[i]", "f8", {"v": (1, 0.1), "w": [1, 2, 3]}, [1.1, 1 + 0.1 + 2, 5.1]),
        ("w[i + 2]", "f4", {"w": [0, 0, 0.5, 1, 2]}, [0.5, 1, 2]),
        ("select(x[i], s, n > 2 && flag == 1)", "f2", {"s": 0.5, "n": 3, "flag": True}, [0.5] * 3),
        ("f32(n) + f32(u32(s))", "f4", {"n": np.int16(-4), "s": np.float32(2.5)}, [-2] * 3),
    ],
)
def test_a_number_fits_its_use(expression, dtype, values, expected):
    x = np.arange(3, dtype=dtype)
    shoal.map(f"x[i] = {expression};", x=x, **values)
    assert_array_equal(x, np.array(expected, dtype))


def test_a_number_that_a_use_cannot_hold_is_refused():
    x = np.zeros(3, "i4")
    for body, value, message in (
        ("if i < n { x[i] = 1; }", -1, "takes u32, which cannot hold -1"),
        ("x[i] = n;", 2**31, "takes i32, which cannot hold"),
        ("if i < n { x[i] = n; }", 2**31, "takes i32, which cannot hold"),
    ):
        with pytest.raises(shoal.ArgumentError, match=message):
            shoal.map(body, x=x, n=value)
    with pytest.raises(shoal.CompileError, match="i32"):
        shoal.map("x[i] *= n;", x=x, n=0.5)
    assert not x.any()


def test_a_number_needs_no_wide_type_unless_it_meets_one():
    x = np.zeros(1, "f4")
    kernel = shoal.Kernel.for_map("let k = n; x[i] = s * f32(k);", x=x, s=0.5, n=2)
    assert [param.layout.name for param in kernel.params] == ["array<f32>", "f32", "i32"]
    assert kernel.features == {"compute"}


@pytest.mark.parametrize("resident", [False, True])
def test_an_array_knows_its_shape(resident):
    for shape in ((5, 7), (300, 2)):
        a = numbers(shape, "f4")
        b = shoal.Buffer.zeros(shape[::-1]) if resident else np.zeros(shape[::-1], "f4")
        shoal.map("b[id.x, id.y] = a[id.y, id.x] + f32(shape(a)[0]);", a=a, b=b)
        assert_array_equal(b, a.T + shape[0])


def test_shapes_of_other_ranks_and_nested_indices():
    a, where = numbers((2, 3, 4, 2, 5), "i4"), np.int64([[1, 2], [0, 1]])
    picked, extents = np.zeros(2, "i4"), np.zeros(4, "u4")
    shoal.map(
        "picked[i] = a[at[i, 0], at[i, 1], min(3, 9), 1, k];", a=a, at=where, picked=picked, k=4
    )
    assert_array_equal(picked, a[where[:, 0], where[:, 1], 3, 1, 4])
    body = "let s = vec2u(shape(at)); e[0] = s.x; e[1] = shape(a)[4]; e[2] = shape(e)[0];"
    shoal.map(body, a=a, at=where, e=extents, threads=1)
    assert extents.tolist() == [2, 5, 4, 0]


def test_an_index_never_reaches_into_the_next_row():
    a, b = numbers((3, 5), "f4") + 1, np.zeros((3, 5), "f4")
    body = "b[id.y, id.x] = a[id.y, id.x + 1];"
    with pytest.raises(shoal.FaultError, match="body:1"):
        shoal.map(body, a=a[:, :], b=b, threads=(5, 2))
    shoal.map(body, a=a, b=b, lenient=True)
    assert_array_equal(b, np.pad(a[:, 1:], ((0, 0), (0, 1))))
    shoal.map("b[id.y, id.x] = select(-1.0, a[id.y, id.x - 1], id.x > 0);", a=a, b=b)
    assert_array_equal(b, np.pad(a[:, :-1], ((0, 0), (1, 0)), constant_values=-1))


def test_wrong_indices_are_refused_where_they_stand():
    a = np.zeros((2, 5, 6), "f4")
    with pytest.raises(shoal.ArgumentError, match="`a` has 3 axes, and the kernel gives it 2"):
        shoal.map("a[0, i] = 1;", a=a, threads=1)
    with pytest.raises(shoal.CompileError, match=r"body:1:2: .* has 3 indices elsewhere"):
        shoal.map("a[0, i] = a[0, 0, 0];", a=a, threads=1)
    with pytest.raises(shoal.CompileError, match=r"body:2:10: .*nothing"):
        shoal.map("a[0, 0, 0] = // a[1, 2]\n a[0, 0, nothing];", a=a, threads=1)


@pytest.mark.parametrize(
    ("language", "params", "helpers"),
    [
        ("wgsl", "a: array<f32>, b: array<f32>", "fn top(x: u32) -> f32 { return a[0, x]; }"),
        ("glsl", "float[] a, float[] b", "float top(uint x) { return a[0, x]; }"),
    ],
)
def test_shapes_in_the_builder(language, params, helpers):
    body = "b[id.y, id.x] = a[shape(a)[0] - 1 - id.y, id.x] - top(id.x);"
    kernel = shoal.Kernel.build(params, body, helpers=helpers, language=language)
    a, b = numbers((6, 9), "f4"), np.zeros((6, 9), "f4")
    kernel(a, b)
    assert_array_equal(b, a[::-1] - a[0])
    sequence = shoal.Sequence()
    sequence.add(kernel, a=a, b=shoal.Pipe("b"), shape_of_b=(6, 9), threads=(9, 6))
    sequence.run()
    assert_array_equal(sequence.read("b"), b.ravel())


@pytest.mark.parametrize("width", [2, 3, 4])
def test_the_last_axis_holds_vectors_where_the_statements_need_them(width):
    points, sizes = numbers((4, 4, width), "f4"), np.zeros((4, 4), "f4")
    shoal.map("sizes[i] = length(points[i]);", points=points, sizes=sizes)
    assert_allclose(sizes, np.linalg.norm(points, axis=-1), rtol=1e-6)
    buffer, shift = shoal.Buffer(points), tuple(range(width))
    shoal.map("p[i] += shift; p[i].yx = p[i].xy;", p=buffer, shift=shift)
    expected = (points + shift)[..., [1, 0, 2, 3][:width]]
    assert_array_equal(buffer, expected)
    shoal.map("p[id.y, id.x] = p[id.y, id.x] * 2;", p=buffer)
    shoal.map("p[i] += f32(i);", p=buffer)
    assert_array_equal(buffer, expected * 2 + np.arange(points.size).reshape(points.shape))


@pytest.mark.parametrize("dtype", ["i4", "u4", "i8", "f4", "f8"])
def test_atomics(dtype):
    keys, counts, total = numbers(5000, "i8") % 6, np.zeros((2, 3), dtype), np.zeros(1, dtype)
    body = "atomicAdd(&counts[keys[i] / 3, keys[i] % 3], 1); atomicAdd(&total, step);"
    shoal.map(body, keys=keys, counts=counts, total=total, step=2)
    assert_array_equal(counts.ravel(), np.bincount(keys))
    assert total[0] == 10000


@pytest.mark.parametrize("shape", [(5, 1, 1), (1, 5, 1), (2, 1, 5), (2, 5, 1), (1, 1, 1)])
def test_a_launch_is_inferred_where_an_axis_has_one_element(shape):
    a, b = np.arange(np.prod(shape)).reshape(shape), np.zeros(shape[::-1], int)
    shoal.map("b[id.x, id.y, id.z] += a[id.z, id.y, id.x] + 1;", a=a, b=b)
    assert_array_equal(b, a.T + 1)


@pytest.mark.parametrize("dtype", ["f2", "f8", "i8"])
def test_an_array_with_no_axes_is_one_number(dtype):
    x = shoal.Buffer(np.array([2, 6, 4], dtype))
    shoal.map("x[i] = top - x[i] + one;", x=x, top=shoal.reduce(x, "max"), one=np.ones((), dtype))
    assert x.tolist() == [5, 1, 3]


def test_what_a_map_cannot_declare():
    x = np.zeros(4, "u1")
    with pytest.raises(shoal.ArgumentError, match="32 or 64 bits"):
        shoal.map("atomicAdd(&x[i], 1);", x=x)
    with pytest.raises(shoal.ArgumentError, match="must be a number"):
        shoal.map("x[i] = s;", x=x, s="1")
    with pytest.raises(shoal.ArgumentError, match="read-only"):
        shoal.map("x[i] = 1;", x=np.broadcast_to(x, 4))
