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


def test_an_input_longer_than_the_launch_is_refused():
    double = shoal.Kernel.build("x: array<f32>", "x[i] *= 2;")
    steps = shoal.Sequence()
    steps.add(double, threads=2, x=shoal.Pipe("x"))
    with pytest.raises(shoal.ArgumentError, match="3 elements, and the threads reach only 2"):
        steps.run(x=np.float32([1, 2, 3]))
