"""Buffers, textures, sequences and DLPack."""

import gc
import weakref

import numpy as np
import pytest
import shoal
from numpy.testing import assert_array_equal
from shoal import Pipe, _native


@pytest.fixture(scope="module")
def double():
    return shoal.Kernel.build("x: array<f32>", "x[i] *= 2;")


def test_buffers_and_their_slices(double):
    expected = np.arange(12, dtype="f4").reshape(6, 2)
    buffer = shoal.Buffer(np.asfortranarray(expected.astype(">f4")))
    double(x=buffer)
    double(x=buffer[1:][1:-2])
    buffer[:1].fill(-1)
    buffer[5:].write(buffer[2:3])
    buffer[4:5].write(np.float32([[7, 8]]))
    assert np.asarray(buffer).tolist() == [[-1, -1], [4, 6], [16, 20], [24, 28], [7, 8], [16, 20]]
    assert_array_equal(buffer.read(np.empty((2, 6), "f4").T), buffer.read())
    wide = shoal.Buffer.zeros(3, np.float64)
    wide[1:].fill(0.1)
    assert wide.read().tolist() == [0, 0.1, 0.1]


def test_buffer_refusals(double):
    buffer = shoal.Buffer.zeros(4)
    for attempt in (
        lambda: double(x=shoal.Buffer.zeros(4, np.int32)),
        lambda: double(x=shoal.Buffer(np.zeros(4, "f4"), constant=True)),
        lambda: buffer.write(np.zeros(4)),
        lambda: buffer.read(np.zeros(5, "f4")),
        lambda: shoal.Buffer(["text"]),
    ):
        with pytest.raises(shoal.ArgumentError):
            attempt()


def test_a_host_array_lives_as_long_as_its_views(double):
    part = shoal.host_array((100, 3))[10]
    gc.collect()
    part += 1
    double(x=part)
    assert part.tolist() == [2, 2, 2]


def test_textures():
    kernel = shoal.Kernel("""
        @group(0) @binding(0) var source: texture_2d<f32>;
        @group(0) @binding(1) var s: sampler;
        @group(0) @binding(2) var result: texture_storage_2d<r32float, write>;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            let at = (vec2f(id.xy) + vec2f(1, 0.5)) / vec2f(4, 2);
            textureStore(result, id.xy, textureSampleLevel(source, s, at, 0));
        }""")
    texels = np.float32([[0, 2, 4, 6], [8, 0, 0, 2]])
    sampling = shoal.Sampling.LINEAR | shoal.Sampling.REPEAT
    result = np.zeros((2, 4), "f4")
    kernel(source=texels, s=sampling, result=result)
    assert_array_equal(result, (texels + np.roll(texels, -1, 1)) / 2)
    source, target = shoal.Texture(texels, sampling=sampling), shoal.Texture.zeros((2, 4))
    source.write(np.float32([[4, 4]]), at=(1, 1))
    kernel(source=source, result=target)
    assert target.read().tolist() == [[1, 3, 5, 3], [6, 4, 3, 5]]
    with pytest.raises(shoal.ArgumentError, match="within"):
        source.write(texels, at=(0, 1))
    with pytest.raises(shoal.ArgumentError, match="shape"):
        shoal.Texture(texels, dimensions=3)


def test_sequences():
    step = shoal.Kernel.build(
        "now: array<f32>, next: array<f32>, done: array<u32>, gain: f32",
        "next[i] = now[i] * gain; if (next[i] > 100) { done[0] = 1; }",
    )
    sequence = shoal.Sequence()
    pipes = {"now": Pipe("now"), "next": Pipe("next"), "done": Pipe("done", 1)}
    sequence.add(step, name="grow", threads=2, gain=2.0, **pipes)
    sequence.repeat(swap=[("now", "next")], until="done")
    sequence.run(now=np.float32([1, 3]))
    assert sequence.read("now").tolist() == [64, 192]
    sequence.run({"grow.gain": 10}, now=shoal.Buffer(np.float32([1, 3])), timed=True)
    assert sequence.read("next").tolist() == [100, 300]
    assert sequence.seconds("grow") > 0
    with pytest.raises(shoal.ArgumentError, match="astype"):
        sequence.run(now=np.zeros(2))
    with pytest.raises(shoal.ArgumentError, match="no pipe or value"):
        sequence.run(later=1)


def test_dlpack_on_the_host(double):
    array = np.ones(6, "f4")

    class Foreign:
        __dlpack__ = array[::2].__dlpack__
        __dlpack_device__ = array.__dlpack_device__

    double(x=Foreign())
    assert array.tolist() == [2, 1] * 3
    assert_array_equal(np.from_dlpack(shoal.Buffer(array, device="cpu")), array)


def test_dlpack_capsules_agree_with_numpy():
    array = np.zeros((2, 3), "i2")
    for capsule in (array.__dlpack__(), array.__dlpack__(max_version=(1, 0))):
        assert _native.dlpack_read(capsule) == (array.ctypes.data, (0, 16, 1), (2, 3), None, True)
    array.flags.writeable = False
    assert _native.dlpack_read(array.T.__dlpack__(max_version=(1, 0)))[3:] == ((1, 3), False)
    alive = weakref.ref(array)
    capsule = _native.dlpack_export(array, 4096, 0, 2, 32, (5, 7), (7, 1))
    del array
    assert _native.dlpack_read(capsule) == (4096, (2, 32, 1), (5, 7), None, True)
    assert alive() is not None
    del capsule
    assert alive() is None


def test_a_pipe_of_a_struct_that_ends_in_an_array():
    kernel = shoal.Kernel("""
        struct List { total: u32, items: array<f32> }
        @group(0) @binding(0) var<storage, read_write> list: List;
        @compute @workgroup_size(1) fn main() { list.total = 2; list.items[1] = 5; }""")
    sequence = shoal.Sequence()
    sequence.add(kernel, threads=1, list=shoal.Pipe("list", 3))
    sequence.run()
    (record,) = sequence.read("list")
    assert (record["total"], record["items"].tolist()) == (2, [0, 5, 0])
