"""shoal.matmul takes NumPy's shapes and views. tests/operations has the kernels' own cases."""

import numpy as np
import pytest
import shoal
from numpy.testing import assert_array_equal


def numbers(random, shape, dtype="f4"):
    return random.integers(-3, 4, shape).astype(dtype)


@pytest.mark.parametrize("place", [np.asarray, shoal.Buffer])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((5, 7), (7, 3)),
        ((7,), (7, 3)),
        ((5, 7), (7,)),
        ((7,), (7,)),
        ((1,), (1,)),
        ((2, 3, 5, 7), (7, 3)),
        ((2, 1, 5, 7), (3, 7, 2)),
        ((5, 0), (0, 3)),
        ((0, 5, 7), (7, 3)),
    ],
)
def test_shapes_follow_numpy(random, place, left, right):
    a, b = numbers(random, left), numbers(random, right)
    result = shoal.matmul(place(a), place(b))
    assert isinstance(result, shoal.Buffer) == (place is shoal.Buffer)
    assert_array_equal(np.asarray(result), a @ b, strict=True)


@pytest.mark.parametrize("place", [np.asarray, shoal.Buffer])
def test_views(random, place):
    x = numbers(random, (24, 3, 20))
    views = [
        lambda x: (x.transpose(1, 0, 2), x.transpose(1, 2, 0)),
        lambda x: (x[1:, 1, 1:], x[:19, 2]),
        lambda x: (x[::-1, 0], x[:20, 1, ::2]),
        lambda x: (x[:, 0].T, x[:, 1, 3]),
    ]
    for view in views:
        assert_array_equal(np.asarray(shoal.matmul(*view(place(x)))), np.matmul(*view(x)))


def test_types(random):
    a, b = numbers(random, (9, 40), "i1") * 40, numbers(random, (40, 6), "i1")
    for left, right in [(a, b), (a, b.astype("f8")), (a > 0, b > 2), (a.astype(">i4"), b)]:
        assert_array_equal(shoal.matmul(left, right), left @ right, strict=True)
    halves, out = np.full((1, 4096), 255, "f2"), np.zeros((1, 1), "f4")
    assert shoal.matmul(halves, np.ones((4096, 1), "f2"), out=out) is out
    assert out == 255 * 4096


def test_the_result_may_be_an_operand(random):
    a = numbers(random, (40, 40))
    buffer = shoal.Buffer(a)
    shoal.matmul(buffer, buffer.T, out=buffer)
    assert_array_equal(buffer.read(), a @ a.T)
    assert_array_equal((buffer @ buffer[0]).read(), a @ a.T @ (a @ a.T)[0])


def test_in_a_sequence(random):
    a, weights = numbers(random, (20, 24)), numbers(random, (28, 24))
    kept, result = shoal.Buffer(weights), shoal.Buffer.zeros((20, 24))
    sequence, hidden = shoal.Sequence(), shoal.Pipe("hidden")
    given = shoal.Buffer(a)
    shoal.matmul(given, kept.T, out=hidden, sequence=sequence)
    shoal.matmul(hidden, kept, a_shape=(20, 28), out=result, sequence=sequence)
    for scale in (1, 2):
        given.write(scale * a)
        sequence.run()
        assert_array_equal(result.read(), scale * a @ weights.T @ weights)


def test_mistakes_are_explained():
    a = np.ones((2, 3, 4), "f4")
    for arguments, options, message in [
        ((a, a), {}, "as many columns"),
        ((a, 2.0), {}, "as many columns"),
        ((a, np.ones((3, 4, 2), "f4")), {}, "leading axes"),
        ((a[0], a[0, :2].T), {"out": np.ones((2, 3), "f4")}, "out has the shape"),
        ((a[0], a[0].T), {"out": np.ones((3, 3), "f8")}, "is f64, and matmul gives f32"),
        ((a[0], shoal.Pipe("b")), {}, "b_shape"),
    ]:
        with pytest.raises(shoal.ArgumentError, match=message):
            shoal.matmul(*arguments, **options)
