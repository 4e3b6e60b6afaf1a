"""Blocks that share a binding, and blocks whose length is a specialization constant."""

import numpy as np
import pytest
import shoal

HEAD = "#version 450\nlayout(local_size_x = 8) in;\n#define I gl_GlobalInvocationID.x\n"
VIEWS = """
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 0) buffer Quads { uvec4 quads[]; };
layout(binding = 0) buffer Reals { float reals[]; };
layout(binding = 1) buffer Result { uint result[]; };
"""

pytestmark = pytest.mark.parametrize("device", shoal.devices(), ids=lambda device: device.backend)


def kernel(declarations, body):
    return shoal.Kernel(f"{HEAD}{declarations}\nvoid main() {{ {body} }}")


@pytest.mark.parametrize("count", [4, 100_000])
def test_one_array_serves_every_view(device, count):
    double = kernel(VIEWS, "words[4 * I] = 2 * words[4 * I + 1]; result[I] = quads[I].x;")
    start = np.arange(4 * count + 3, dtype=np.uint32)
    wanted = start.copy()
    wanted[:-3:4] = 2 * start[1:-3:4]
    for name in ("words", "Quads", "reals", "0.0", None):
        for place in (np.copy, lambda array: shoal.Buffer(array, device=device)):
            data, result = place(start), np.zeros(count, np.uint32)
            if name:
                double(args={name: data}, result=result, threads=count, device=device)
            else:
                double(data, result, threads=count, device=device)
            assert np.array_equal(data if place is np.copy else data.read(), wanted)
            assert np.array_equal(result, wanted[:-3:4])


def test_each_view_has_its_own_bounds(device):
    lengths = kernel(VIEWS, "result[0] = words.length(); result[1] = quads.length();")
    result = np.zeros(2, np.uint32)
    for count in (0, 3, 11):
        lengths(np.zeros(count, np.float32), result, threads=1, device=device)
        assert list(result) == [count, count // 4]
    with pytest.raises(shoal.FaultError, match="quads"):
        kernel(VIEWS, "quads[words[0]].x = 1;")(np.full(11, 2, np.uint32), threads=1, device=device)


def test_an_output_may_be_given_to_a_view_that_is_not_used(device):
    data = np.ones(8, np.float32)
    kernel(VIEWS, "quads[1].y = 0x40000000u;")(reals=shoal.Out(data), threads=1, device=device)
    assert list(data) == [0, 0, 0, 0, 0, 2, 0, 0]


def test_views_that_are_given_their_own_arrays_stay_apart(device):
    both = kernel(VIEWS, "words[0] = 5; result[0] = quads[0].x;")
    words, quads, result = (np.full(4, value, np.uint32) for value in (1, 2, 3))
    both(words, quads, None, result, threads=1, device=device)
    assert (words[0], quads[0], result[0]) == (5, 2, 2)
    both(words=quads, quads=words, result=result, threads=1, device=device)
    assert (words[0], quads[0], result[0]) == (5, 5, 5)
    with pytest.raises(shoal.ArgumentError, match="`quads` is missing"):
        both(words=words, reals=np.zeros(4, np.float32), result=result, threads=1, device=device)
    words.flags.writeable = False
    with pytest.raises(shoal.ArgumentError, match="writes `quads`"):
        both(quads=words, result=result, threads=1, device=device)


def test_a_pipe_serves_every_view(device):
    sequence = shoal.Sequence(device=device)
    fill = kernel(VIEWS, "words[I] = 0x3f800000u; reals[I] += float(I);")
    sequence.add(fill, reals=shoal.Pipe("data"), threads=4)
    data = np.zeros(4, np.float32)
    sequence.run(data=shoal.Out(data))
    assert list(data) == [1, 2, 3, 4]


SIZED = """
layout(constant_id = 0) const uint N = 4;
layout(binding = 0) buffer Data { float data[2 * N]; };
layout(binding = 1) buffer Tally { uint count; uint seen[N]; } tally;
layout(binding = 2) uniform Table { vec4 table[N]; };
"""


@pytest.mark.parametrize("n", [1, 4, 100])
def test_a_constant_sizes_the_last_array_of_a_block(device, n):
    fill = kernel(SIZED, "data[2 * I + 1] = table[I].y; tally.seen[I] = data.length();")
    data, tally = np.zeros(2 * n, np.float32), np.zeros(n + 1, np.uint32)
    table = np.arange(4 * n, dtype=np.float32).reshape(n, 4)
    fill(data, tally, table, N=n, threads=n, device=device)
    assert np.array_equal(data[1::2], table[:, 1])
    assert list(tally) == [0] + [2 * n] * n
    with pytest.raises(shoal.ArgumentError, match=f"`data` needs {8 * n} bytes"):
        fill(data[1:], tally, table, N=n, threads=n, device=device)
    with pytest.raises(shoal.FaultError):
        fill(np.tile(data, 2), tally, table, N=n, threads=n + 1, device=device)
