"""Views and copies of buffers, compared with NumPy's; and tickets, budgets and the log."""

import logging
import random

import numpy as np
import pytest
import shoal
from numpy.testing import assert_array_equal

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8"]


def both(shape, dtype="f4"):
    array = (np.arange(np.prod(shape)) % 101).astype(dtype).reshape(shape)
    return array, shoal.Buffer(array)


def random_key(chance, shape):
    key = []
    for extent in shape[: chance.randint(1, len(shape))]:
        ends = [chance.choice([None, chance.randint(-extent - 1, extent + 1)]) for _ in "ab"]
        part = slice(*ends, chance.choice([None, 2, -1, -3]))
        key += chance.choice([[part], [part], [chance.randrange(-extent, extent)], [None, part]])
    return (*key, ...)


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
def test_random_views_read_and_write_as_numpys_do(dtype):
    chance = random.Random(dtype)
    array, buffer = both((5, 6, 7), dtype)
    for turn in range(25):
        axes = chance.sample(range(3), 3)
        key = random_key(chance, array.transpose(axes).shape)
        expected, view = array.transpose(axes)[key], buffer.transpose(axes)[key]
        assert view.shape == expected.shape
        assert_array_equal(view, expected)
        row = np.arange(expected.shape[-1] if expected.shape else 1)
        value = [turn, row, shoal.Buffer(row)][turn % 3]
        expected[...] = np.asarray(value).squeeze()
        view[...] = value
        assert_array_equal(buffer, array)


def test_a_launch_works_on_a_strided_view_in_place():
    array, buffer = both((4, 6))
    shoal.map("x[id.y, id.x] += f32(id.x) * y[id.y];", x=buffer.T[::-2], y=buffer[0, :3].copy())
    array.T[::-2] += np.arange(4) * array[0, :3, None]
    assert_array_equal(buffer, array)
    kernel = shoal.Kernel.for_map("x[i] = 0;", x=buffer)
    with pytest.raises(shoal.ArgumentError, match="strided"):
        shoal.Sequence().add(kernel, x=buffer[:, ::2])


def test_an_assignment_may_overlap_its_source():
    array, buffer = both((9, 9))
    for each in (array, buffer):
        each[...] = each.T
        each[1:, ::2] = each[:-1, ::-2]
    assert_array_equal(buffer, array)


def test_reshape_view_copy_and_item():
    array, buffer = both((2, 3, 4))
    copy = buffer.copy()
    buffer.reshape(-1, 8)[1].fill(-1)
    assert_array_equal(copy, array)
    array.reshape(-1, 8)[1] = -1
    assert_array_equal(buffer.T.reshape((6, 4)), array.T.reshape(6, 4))
    for dtype in ("u4", "u1", "f8", "c8"):
        assert_array_equal(buffer[:, ::2].view(dtype), array[:, ::2].view(dtype))
    assert (buffer.item(5), buffer.item(1, 2, 3), float(buffer[0, 0, 2])) == (5, 23, 2)
    assert [int(item) for item in buffer[0, 0]] == [0, 1, 2, 3]
    assert (buffer.ndim, buffer.size, bool(buffer[0, 0, 0])) == (3, 24, False)


def test_fields_of_records():
    records = np.zeros(5, [("tag", "u1"), ("place", "f4", 3), ("mass", "f8")])
    buffer = shoal.Buffer(records)
    for each in (records, buffer):
        each["place"][1:, 1] = np.int32([1, 2, 3, 4])
        each["mass"] = each["place"][:, 1]
        each["tag"][::2] = 9
    assert_array_equal(buffer[::-1], records[::-1])


@pytest.mark.parametrize("dtype", DTYPES)
def test_astype(dtype):
    array, buffer = both((3, 5), "i2")
    converted = buffer.astype(dtype)
    assert converted.dtype == dtype
    assert_array_equal(converted, array.astype(dtype))
    back = "c16" if dtype == "c8" else "f4"
    assert_array_equal(converted.T.astype(back), array.astype(dtype).T.astype(back))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
def test_astype_gives_a_float_the_nearest_narrow_integer(dtype):
    reals = np.float32([300, -300, 1e10, -1e10, np.inf, 7.9, -0.5, 70000])
    limits = np.iinfo(dtype)
    wanted = reals.clip(limits.min, limits.max).astype(dtype)
    assert_array_equal(shoal.Buffer(reals).astype(dtype), wanted)
    assert_array_equal(shoal.Buffer(reals)[::-1].astype(dtype), wanted[::-1])


def test_arrays_of_indices_and_masks():
    array, buffer = both((6, 3), "i2")
    picks, mask = np.array([[5, -2], [0, 1]]), array % 4 == 0
    for key in (picks, [2, 4], mask, mask[:, 0], []):
        on_device = shoal.Buffer(key) if len(key) else key
        assert_array_equal(buffer[key], array[key])
        assert_array_equal(buffer[::-1][on_device], array[::-1][key])
        buffer[::-1][on_device] = array[::-1][key] = array[key] + 1
        assert_array_equal(buffer, array)
    with pytest.raises(shoal.FaultError):
        buffer[shoal.Buffer(np.int64([2**32]))].read()


def test_wrong_views_are_refused():
    _, buffer = both((2, 3))
    for key in (2, (0, 0, 0), (..., ...), 0.5, [2], [0.5], (0, [3]), np.ones(3, bool)):
        with pytest.raises(IndexError):
            buffer[key]
    for attempt in (
        lambda: buffer.reshape(4, -1),
        lambda: buffer.transpose(0, 0),
        lambda: buffer.view("f8"),
        lambda: buffer.T.view("u1"),
        lambda: buffer.item(),
        lambda: buffer.__setitem__(..., [1, 2]),
    ):
        with pytest.raises(shoal.UsageError):
            attempt()


def test_a_ticket_stands_for_a_launch():
    x = np.arange(1 << 16, dtype="f4")
    ticket = shoal.map("x[i] *= 2;", x=x, ticket=True)
    ticket.wait()
    assert ticket.done()
    assert x[-1] == 2 * (x.size - 1)
    shoal.map("x[i] = 7;", x=x, ticket=True)  # dropping it waits
    assert (x == 7).all()
    assert shoal.map("x[i] = ticket;", x=x, ticket=3) is None
    assert x[0] == 3
    wild = shoal.Buffer(np.uint32([9]))
    with pytest.raises(shoal.FaultError):
        shoal.map("x[x[0]] = 1;", x=wild, threads=1, ticket=True).wait()


def test_a_ticket_times_out():
    flag = shoal.Buffer.zeros(1, "u4", device="host")
    ticket = shoal.map("while atomicLoad(&flag) == 0 {}", flag=flag, threads=1, ticket=True)
    assert not ticket.done()
    with pytest.raises(shoal.StillRunningError):
        ticket.wait(0.01)
    shoal.cancel("host")
    with pytest.raises(shoal.FaultError):
        ticket.wait()


def test_a_budget_limits_a_devices_memory():
    device = shoal.device()
    shoal.trim()
    before = device.memory_use()
    device.set_budget(before.held + (64 << 20))
    try:
        kept = shoal.Buffer.zeros(1 << 20, "u1", device=device)
        assert device.memory_use().used >= before.used + kept.nbytes
        with pytest.raises(shoal.OutOfMemoryError, match="budget"):
            shoal.Buffer.zeros(128 << 20, "u1", device=device)
    finally:
        device.set_budget(None)


def test_the_librarys_notes_go_to_the_logger(caplog):
    with caplog.at_level(logging.INFO, "shoal"):
        shoal.map("x[i] = 20250101;", x=np.zeros(1, "u4"))
    assert any(record.name == "shoal" and "compil" in record.message for record in caplog.records)


@pytest.mark.parametrize(
    "key",
    [
        np.s_[:, [2, 0]],
        np.s_[..., [[4], [-1]]],
        np.s_[[0, 2], [1, -1]],
        np.s_[::-1, [[0], [3]], [1, 2, 4]],
        np.s_[[2, 0], 1:3, [4, 0]],
        np.s_[1, :, [0, 3]],
        np.s_[None, 1:, np.arange(20).reshape(4, 5) % 3 == 0],
        np.s_[:, [True, False, True, True], ..., None],
        np.s_[:, []],
    ],
)
def test_arrays_index_any_axes_as_in_numpy(key):
    expected = np.arange(60).reshape(3, 4, 5)
    buffer = shoal.Buffer(expected)
    np.testing.assert_array_equal(buffer[key].read(), expected[key], strict=True)
    buffer[key] = expected[key] = -expected[key]
    np.testing.assert_array_equal(buffer.read(), expected)
