"""The built-in operations against NumPy. tests/operations tries their sizes and devices."""

import numpy as np
import pytest
import shoal
from shoal import Buffer, Pipe

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


def numbers(shape, dtype="f4"):
    return np.random.default_rng(1).integers(0, 9, shape).astype(dtype)


def assert_same(got, wanted):
    np.testing.assert_array_equal(np.asarray(got), wanted, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_each_dtype_gives_what_numpy_gives(dtype):
    x = numbers(201, dtype)
    assert_same(shoal.reduce(x), x.sum())
    assert_same(shoal.reduce(x, "max"), x.max())
    assert shoal.reduce(x, "argmax") == x.argmax()
    assert_same(shoal.scan(x), np.cumsum(x, dtype=dtype if x.itemsize == 4 else None))
    assert_same(shoal.sort(x), np.sort(x))
    assert_same(shoal.argsort(x, dtype="i8"), np.argsort(x, kind="stable"))
    assert_same(shoal.select(x, "x[i] > 0"), x[x > 0])
    assert_same(shoal.histogram(x, 4, (0, 7), dtype="i8"), np.histogram(x + 0, 4, (0, 7))[0])


def test_host_arrays_give_arrays_and_buffers_give_buffers():
    x = numbers(100)
    assert type(shoal.reduce(x)) is np.float32
    results = [
        shoal.reduce(Buffer(x)),
        shoal.scan(Buffer(x)),
        shoal.select(Buffer(x), "x[i] > limit", limit=4),
        *shoal.sort(x, Buffer(-x), descending=True),
    ]
    wanted = [x.sum(), x.cumsum(), x[x > 4], np.sort(x)[::-1], np.sort(-x)]
    for result, right in zip(results, wanted, strict=True):
        assert isinstance(result, Buffer)
        assert_same(result, right)


@pytest.mark.parametrize("shape", [(4, 5, 6), (3, 0, 2)])
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_an_axis_of_a_view(shape, axis):
    x = numbers(shape)
    assert_same(shoal.reduce(x.T, axis=axis), x.T.sum(axis))
    assert_same(shoal.reduce(Buffer(x).T, axis=axis), x.T.sum(axis))
    assert_same(shoal.reduce("x[i] * x[i]", axis=axis, x=x), (x * x).sum(axis))


def test_out_may_be_a_view_or_the_input():
    x, table = numbers(50, ">i4"), np.zeros((50, 2), "i8")
    shoal.scan(x[::-1], out=table[:, 1])
    assert_same(table, np.stack([np.zeros(50, "i8"), x[::-1].cumsum()], 1))
    buffer = Buffer(x)
    assert shoal.sort(buffer, out=buffer) is buffer
    assert_same(buffer, np.sort(x).astype("i4"))
    kept, count = Buffer.zeros(50, "i4"), Buffer.zeros(1, "u4")
    shoal.select(buffer, "x[i] == 3", out=(kept, count))
    assert count.item() == (x == 3).sum()


def test_expressions_and_operators():
    x = numbers(1000, "u4")
    assert shoal.reduce(x, "a ^ b", identity=0) == np.bitwise_xor.reduce(x)
    assert shoal.reduce("x[i] > 4", x=x) == (x > 4).sum()
    assert shoal.reduce("i", count=1000) == 499500
    assert shoal.reduce("select(0, x[i + 1], i + 1 < n)", x=x, n=1000, count=1000) == x[1:].sum()
    with pytest.raises(shoal.FaultError, match=r"^expression:1:2: reduce read x\[1000\].*`count`"):
        shoal.reduce("x[i + 1]", x=x, count=1000)


def test_numbers_fit_their_use():
    x, keys = numbers(1000), numbers(1000, "i4")
    kept = shoal.select(x, "i < n && k[i] != tile && x[i] * n > min", k=keys, n=500, tile=3, min=2)
    assert_same(kept, x[:500][(keys[:500] != 3) & (x[:500] > 0)])
    assert shoal.reduce("x[i] * s", x=np.ones(1), s=0.1) == 0.1


def test_an_array_of_one_element_is_a_number_too():
    x = numbers(1000)
    top = shoal.reduce(Buffer(x), "max")
    assert shoal.reduce("top - x[i]", x=x, top=top).item() == (x.max() - x).sum()


def test_select_takes_a_mask():
    x = numbers(1000)
    assert_same(shoal.select(x, x > 4), x[x > 4])


def test_a_long_sum_of_floats_keeps_its_digits():
    x = np.full(1 << 22, 0.1, "f4")
    assert shoal.reduce(x) == pytest.approx(x.sum(dtype="f8"), rel=2e-6)


def test_histogram_has_numpys_bins():
    x = np.random.default_rng(2).integers(-100, 1100, 20000) / 1000
    for data in x, x.astype("f4"):
        wanted = np.histogram(data, 100, (0, 1))[0]
        assert_same(shoal.histogram(data, 100, (0, 1)), wanted.astype("u4"))


def test_random_numbers_depend_on_the_seed_and_index_alone():
    first = shoal.random((10, 30), seed=5).read()
    assert first.shape == (10, 30)
    assert_same(shoal.random(100, seed=5, device="host"), first.ravel()[:100])
    assert not (shoal.random(300, seed=6).read() == first.ravel()).any()


def test_in_a_sequence():
    x, steps = numbers(5000), shoal.Sequence()
    shoal.sort(Pipe("x", 5000, "f4"), out=Pipe("sorted"), sequence=steps)
    shoal.scan(Pipe("sorted"), out=Pipe("sums"), sequence=steps)
    shoal.reduce("a[i] - b[i]", "max", a=Pipe("sums"), b=Pipe("x"), out=Pipe("m"), sequence=steps)
    shoal.histogram(Pipe("x"), 9, (0, 9), out=Pipe("counts"), sequence=steps)
    for data in x, x[::-1] // 2:
        steps.run(x=data)
        assert steps.read("m") == (np.sort(data).cumsum() - data).max()
        assert_same(steps.read("counts"), np.histogram(data, 9, (0, 9))[0].astype("u4"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: shoal.reduce(x, "sum"), "give `identity`"),
        (lambda x: shoal.reduce(x, axis=1), "axis must be"),
        (lambda x: shoal.reduce(x[:0], "min"), "empty array"),
        (lambda x: shoal.reduce(x.astype("c8")), "complex"),
        (lambda x: shoal.reduce("x[i] + y[i]", x=x, y=x[1:]), "one length"),
        (lambda x: shoal.reduce(x, devise="host"), "devise"),
        (lambda x: shoal.reduce("x * 2", x=x), "give it an index"),
        (lambda x: shoal.reduce("target[i]", target=x), "choose another name"),
        (lambda x: shoal.reduce(x, np.add), "op must be text"),
        (lambda x: shoal.histogram(x, 4, None), "pair of numbers"),
        (lambda x: shoal.scan(x, out=x[1:]), "`out` has 9 elements"),
        (lambda x: shoal.sort(x.reshape(2, 5)), "one axis"),
        (lambda x: shoal.sort(x, x[1:]), "10 keys and 9 values"),
        (lambda x: shoal.select(x, "x[i] >"), "expression:1"),
        (lambda x: shoal.histogram(x, 0, (0, 1)), "bins must be"),
        (lambda x: shoal.random(3, out=x), "3 elements"),
    ],
)
def test_refusals_name_the_cause(call, words):
    with pytest.raises(shoal.Error, match=words):
        call(numbers(10))
