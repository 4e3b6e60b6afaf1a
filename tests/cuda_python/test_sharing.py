"""Sharing memory with PyTorch and CuPy. It needs both and an NVIDIA GPU, so ctest leaves it out.

pytest tests/cuda_python
"""

import cupy
import numpy as np
import pytest
import shoal
import torch

COUNT = 1 << 22
DELAY = 100_000_000  # clock cycles, for which a stream is kept busy


@pytest.fixture(scope="module")
def slow_double():
    """Long enough that a reader who did not wait for it would see the old values."""
    body = "var v = x[i]; for (var k = 0; k < 20000; k++) { v = v * one; } x[i] = v * 2;"
    kernel = shoal.Kernel.build("x: array<f32>, one: f32", body)
    kernel(x=torch.ones(COUNT, device="cuda"), one=1.0)
    torch.cuda.synchronize()
    return lambda x: kernel(x=x, one=1.0)


@pytest.mark.parametrize("side", [False, True])
def test_a_torch_tensor_is_used_in_place_and_in_stream_order(slow_double, side):
    with torch.cuda.stream(torch.cuda.Stream() if side else torch.cuda.default_stream()):
        whole = torch.zeros(COUNT + 1, device="cuda")
        torch.cuda._sleep(DELAY)
        whole += 3
        slow_double(whole[1:])
        assert not torch.cuda.current_stream().query(), "the call blocked"
        result = whole + 1
        assert result[0] == 4
        assert (result[1:] == 7).all()


def test_matmul_takes_views_of_tensors_in_stream_order():
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY)
        x = torch.randint(-3, 4, (3, 70, 40), device="cuda").half()
        out = torch.empty(3, 69, 70, device="cuda")
        shoal.matmul(x[:, 1:], x.mT, out=out)
        assert torch.equal(out, x[:, 1:].float() @ x.mT.float())
        assert torch.equal(torch.from_dlpack(shoal.matmul(x[0].T, x[1])), x[0].T @ x[1])


def test_a_cupy_array_likewise(slow_double):
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.full(COUNT, 3, "f4")
        slow_double(x)
        assert (x == 6).all()


def test_a_buffer_becomes_a_tensor(slow_double):
    buffer = shoal.Buffer(np.ones(COUNT, "f4"), device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        slow_double(buffer)
        tensor = torch.from_dlpack(buffer)
        assert (tensor == 2).all()
        torch.cuda._sleep(DELAY)
        tensor += 1
        slow_double(buffer)
        tensor += 1
        assert (buffer.read() == 7).all()
        assert cupy.from_dlpack(buffer[4:]).data.ptr == tensor.data_ptr() + 16
        del buffer
        shoal.Buffer.zeros(COUNT, device="cuda").read()
        assert (tensor == 7).all()


def test_what_would_be_misread_is_refused(slow_double):
    x = torch.ones(8, device="cuda")
    for wrong, message in (
        (x[:1].expand(8), "read-only"),
        (x.double(), "float32"),
        (x.bfloat16(), "dtype"),
    ):
        with pytest.raises(shoal.ArgumentError, match=message):
            slow_double(wrong)


def test_launches_in_several_streams_keep_their_order(slow_double):
    buffer = shoal.Buffer(np.ones(COUNT, "f4"), device="cuda")
    result = torch.zeros(COUNT, device="cuda")
    torch.cuda.synchronize()
    for stream in (torch.cuda.Stream(), torch.cuda.default_stream(), torch.cuda.Stream()):
        slow_double(buffer)
        with torch.cuda.stream(stream):
            shoal.map("x[i] += 1; y[i] = x[i];", x=buffer, y=result)
            slow_double(result)
    assert (buffer.read() == 15).all()
    assert (result == 30).all()


def test_arrays_of_two_libraries_in_two_streams():
    with torch.cuda.stream(torch.cuda.Stream()), cupy.cuda.Stream(non_blocking=True):
        for _ in range(2):
            x, y = torch.zeros(COUNT, device="cuda"), cupy.ones(COUNT, "f4")
            torch.cuda._sleep(DELAY)
            x += 2
            shoal.map("y[i] += x[i];", x=x, y=y)
            assert (y == 3).all()


def test_strided_arrays(slow_double):
    table = torch.arange(24.0, device="cuda").reshape(4, 6)
    expected = table.clone()
    expected[1:, ::2] *= 2
    slow_double(table[1:, ::2].T)
    assert torch.equal(table, expected)
    x, y = cupy.arange(5, dtype="f4"), cupy.zeros(5, "f4")
    shoal.map("y[i] = x[i];", x=x[::-1], y=y)
    assert y.tolist() == [4, 3, 2, 1, 0]


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_a_tensor_that_needs_a_gradient(device):
    weights = torch.nn.Parameter(torch.ones(8, device=device))
    copy = torch.zeros(8, device=device)
    for _ in range(2):
        loss = (weights * weights).sum()
        shoal.map("copy[i] = weights[i];", weights=weights, copy=copy)
        loss.backward()
    assert weights.grad.tolist() == [4] * 8
    stale = (weights * weights).sum()
    shoal.map("w[i] -= 0.5 * g[i];", w=weights, g=weights.grad)
    assert weights.tolist() == [-1] * 8
    with pytest.raises(RuntimeError, match="inplace"):
        stale.backward()


def test_a_tensor_on_the_host(slow_double):
    x = torch.ones(8)
    slow_double(x[::2])
    assert x.tolist() == [2, 1] * 4
