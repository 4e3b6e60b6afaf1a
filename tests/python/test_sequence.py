import numpy as np
import pytest
import shoal


@pytest.mark.parametrize("counts", ["mistyped", "n\0", 3])
def test_a_refused_pass_is_not_added(counts):
    count = shoal.Kernel.build("x: array<u32>", "x[i] += 1;")
    steps = shoal.Sequence()
    steps.add(shoal.Kernel.build("n: array<u32>", "n[0] = 2;"), threads=1, n=shoal.Pipe("n"))
    with pytest.raises(shoal.ArgumentError, match="threads_from names no pipe"):
        steps.add(count, name="count", threads=3, x=shoal.Pipe("x"), threads_from=counts)
    steps.add(count, name="count", threads=3, x=shoal.Pipe("x"), threads_from="n")
    steps.run()
    assert steps.read("x").tolist() == [1, 1, 0]


def test_maps_with_indices_in_nested_repeats_and_runs():
    steps, total = shoal.Sequence(), shoal.Buffer.zeros(1, "f8")
    indices = {name: shoal.Round(outer) for outer, name in enumerate("abc")}
    steps.map("y[i] = a + 10 * b + 100 * c;", threads=1, y=shoal.Pipe("y", dtype="f8"), **indices)
    steps.map("total[i] = total[i] / 2 + y[i];", name="sum", total=total, y=shoal.Pipe("y"))
    for times in (2, 3):
        steps.repeat(times, first="#1")
    steps.run(runs=2, ticket=True).wait()
    expected = 0
    for c, b, a in np.ndindex(2, 3, 2):
        expected = expected / 2 + a + 10 * b + 100 * c
    assert (total.item(), steps.rounds("sum"), steps.rounds()) == (expected, 12, 6)


def test_a_value_may_have_the_name_of_an_option():
    steps, x = shoal.Sequence(), shoal.Buffer.zeros(1)
    steps.map("x[i] += runs;", x=x, runs=1)
    steps.run(runs=5)
    assert (x.item(), steps.rounds()) == (5, 1)


def test_what_cannot_be_swapped_is_refused():
    steps, a, b = shoal.Sequence(), shoal.Buffer.zeros(4), shoal.Buffer.zeros(8)
    steps.map("a[i] = b[i];", a=a, b=b[:4])
    for attempt, message in (
        (lambda: steps.repeat(1, swap=[(a, b[:4])]), "whole buffer"),
        (lambda: steps.repeat(1, swap=[(a, a.astype("i4"))]), "expected float32"),
        (lambda: steps.run(runs=0), "from 1"),
        (lambda: steps.map("x[i] = 1;", x=shoal.Pipe("new"), threads=1), "dtype"),
    ):
        with pytest.raises(shoal.ArgumentError, match=message):
            attempt()


def test_a_repeat_takes_all_the_launches_of_an_operation(random):
    keys = random.integers(0, 2**32, 100_000, "u4")
    x, steps = shoal.Buffer(keys), shoal.Sequence()
    steps.map("x[i] = x[i] * 5 + x[i] / 3;", name="stir", x=x)
    shoal.sort(x, out=x, sequence=steps, name="sort")
    steps.repeat(2, first="stir", last="sort")
    steps.run()
    for _ in range(2):
        keys = np.sort(keys * 5 + keys // 3)
    np.testing.assert_array_equal(x.read(), keys)


def test_an_input_longer_than_the_launch_is_refused():
    double = shoal.Kernel.build("x: array<f32>", "x[i] *= 2;")
    steps = shoal.Sequence()
    steps.add(double, threads=2, x=shoal.Pipe("x"))
    with pytest.raises(shoal.ArgumentError, match="3 elements, and the threads reach only 2"):
        steps.run(x=np.float32([1, 2, 3]))
