"""Launches on NumPy arrays."""

import array
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import shoal
from numpy.testing import assert_array_equal

ADD = """
@group(0) @binding(0) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage, read_write> c: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    c[id.x] = a[id.x] + b[id.x];
}
"""
PARTICLE = "struct Body { mass: f32, spin: mat2x3f } struct P { v: vec3f, id: u32, body: Body }"
SPIN = """__kernel void spin(__global uint *x, ulong rounds) {
    uint v = x[0];
    for (ulong i = 0; i < rounds; i++) v = v * v + (uint)i;
    x[0] = v;
}"""


@pytest.fixture
def abc(random):
    return random.random((3, 1000), np.float32)


def test_one_call(abc):
    a, b, c = abc
    assert shoal.run(ADD, a=a, b=b, c=c) is None
    assert_array_equal(c, a + b)
    assert shoal.run(ADD, a, c, args={"0.2": b}, timed=True) > 0
    assert_array_equal(b, a + c)
    shoal.run(ADD, a=a[:0], b=b[:0], c=c[:0])


def test_what_the_kernel_leaves_alone_stays_unless_marked_out(abc):
    a, b, c = abc
    before = c.copy()
    shoal.run(ADD, a=a, b=b, c=c, threads=10)
    assert_array_equal(c, np.r_[(a + b)[:10], before[10:]])
    shoal.run(ADD, a=a, b=b, c=shoal.Out(c), groups=1)
    assert_array_equal(c, np.r_[(a + b)[:64], np.zeros(936)])


def test_views_and_byte_orders(random):
    a, b, whole = random.random((3, 6, 20), np.float32)
    expected = whole.copy()
    expected[::-1, ::2] = a[:, :10] + b[0, 0]
    shoal.run(
        ADD, a=np.asfortranarray(a[:, :10]), b=np.broadcast_to(b[0, 0], 60), c=whole[::-1, ::2]
    )
    assert_array_equal(whole, expected)
    swapped = np.zeros(120, ">f4")
    shoal.run(ADD, a=a.astype(">f4"), b=b.tobytes(), c=swapped)
    assert_array_equal(swapped, (a + b).ravel())
    typed = array.array("f", [0])
    shoal.run(ADD, a=memoryview(np.float32([1])), b=[2], c=typed)
    assert typed[0] == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"a": np.zeros(1000)}, r"astype\(numpy.float32\)"),
        ({"a": np.zeros(1000, "i4")}, r"astype\(numpy.float32\)"),
        ({"a": np.zeros(1000, object)}, "objects"),
        ({"a": np.zeros(999, "f4")}, "needs .* threads along x"),
        ({"a": "numbers"}, "a str"),
        ({"c": np.broadcast_to(np.float32(0), 1000)}, "read-only"),
        ({"c": [0.0] * 1000}, "writes it"),
        ({"b": None}, "missing"),
        ({"d": 1}, "`d`"),
        ({"args": {"a": [1]}}, "twice"),
        ({"c": shoal.Out([0.0])}, "NumPy arrays only"),
    ],
)
def test_refusals_leave_the_arrays_alone(abc, change, message):
    before = abc.copy()
    with pytest.raises(shoal.ArgumentError, match=message):
        shoal.run(ADD, **{**dict(zip("abc", abc, strict=True)), **change})
    assert_array_equal(abc, before)


def test_errors_are_exceptions(abc):
    a, b, c = abc
    with pytest.raises(shoal.CompileError, match=r":6:\d+: "):
        shoal.Kernel(ADD.replace("+ b", "+ d"))
    with pytest.raises(shoal.FaultError, match=r"\[1000\]"):
        shoal.run(ADD, a, b, c, threads=1001, checked=True)
    with pytest.raises(shoal.NoDeviceError):
        shoal.run(ADD, a, b, c, device="abacus")
    for wrong in ({"threads": -1}, {"shared": -1}, {"local": 2.5}, {"device": []}, {"device": 0}):
        with pytest.raises(shoal.UsageError):
            shoal.run(ADD, a, b, c, **wrong)
    with pytest.raises(shoal.UsageError, match=r"pathlib\.Path"):
        shoal.run("my kernels/add.wgsl", a, b, c)
    with pytest.raises(OSError, match=r"missing\.wgsl"):
        shoal.Kernel(Path("missing.wgsl"))


def test_structs(random):
    kernel = shoal.Kernel.build(
        "p: array<P>", "p[i].v += p[i].body.spin[1]; p[i].id++;", structs=PARTICLE
    )
    dtype = kernel.dtype("p")
    assert (dtype.itemsize, [dtype.fields[name][1] for name in dtype.names]) == (64, [0, 12, 16])
    assert dtype["body"]["spin"].shape == (2, 4)
    packed = [("id", ">u4"), ("body", [("mass", "f4"), ("spin", "f4", (2, 3))]), ("v", "f4", 3)]
    for particles in (np.zeros(7, dtype), np.zeros((2, 7), packed), np.zeros(14, dtype)[::2]):
        spin = particles["body"]["spin"]
        spin[...] = random.random(spin.shape)
        kernel(p=particles)
        assert_array_equal(particles["v"], spin[..., 1, :3])
        assert (particles["id"] == 1).all()
    for wrong in (packed[1:], [("id", "i4"), *packed[1:]], "f4"):
        with pytest.raises(shoal.ArgumentError, match=r"Kernel\.dtype"):
            kernel(p=np.zeros(16, wrong))


def test_vectors_are_repacked_or_refused():
    kernel = shoal.Kernel.build("v: array<vec3f>", "v[i] = vec3f(f32(i), v[i].x, 9);")
    for width in (3, 4):
        v = np.ones((2, width), "f4")
        kernel(v=v)
        assert_array_equal(v[:, :3], [[0, 1, 9], [1, 1, 9]])
    with pytest.raises(shoal.ArgumentError, match="16 bytes apart"):
        kernel(v=np.ones(12, "f4"))
    for shape in ((4, 3), (2, 4, 3)):
        with pytest.raises(shoal.ArgumentError, match=r"\(n, 4\)"):
            shoal.Kernel.build("v: array<vec4f>", "v[i].x = 1;")(v=np.ones(shape, "f4"))


@pytest.mark.parametrize("order", ["column_major", "row_major"])
@pytest.mark.parametrize(("columns", "rows"), [(2, 3), (3, 2), (3, 3), (2, 4), (3, 4), (4, 3)])
def test_matrices_go_by_column(random, order, columns, rows):
    kernel = shoal.Kernel(f"""#version 450
        layout(binding = 0, {order}) buffer M {{ mat{columns}x{rows} m[]; }};
        void main() {{ m[gl_GlobalInvocationID.x][1][0] += m[0][0][1]; }}""")
    m = random.random((2, columns, rows), np.float32)
    expected = m.copy()
    expected[:, 1, 0] += m[0, 0, 1]
    kernel(m=m)
    assert_array_equal(m, expected)
    if order == "column_major" and columns != rows:
        with pytest.raises(shoal.ArgumentError, match="by column"):
            kernel(m=m.swapaxes(1, 2).copy())


def test_blocks_that_are_not_arrays_take_plain_numbers():
    kernel = shoal.Kernel("""
        @group(0) @binding(0) var<storage, read_write> m: mat2x3f;
        @group(0) @binding(1) var<storage> v: vec3f;
        @compute @workgroup_size(1) fn main() { m[1] += v; }""")
    for rows in (3, 4):
        m = np.ones((2, rows), "f4")
        kernel(m=m, v=np.array([1, 2, 3]), threads=1)
        assert m[:, :3].tolist() == [[1, 1, 1], [2, 3, 4]]
    with pytest.raises(shoal.ArgumentError, match="3 numbers"):
        kernel(m=m, v=np.ones(5, "f4"), threads=1)


def test_nested_numbers_keep_their_grouping():
    kernel = shoal.Kernel.build(
        "out: array<f32>, v: array<vec3f>, m: mat2x3f, s: S",
        "out[0] = v[1].x + m[1].x + s.b.x;",
        structs="struct S { a: vec2f, b: vec2f }",
    )
    out, rows = np.zeros(1, "f4"), [[1, 2, 3], [4, 5, 6]]
    given = {"out": out, "v": rows, "m": np.array(rows, "f8"), "s": {"a": (0, 0), "b": (1, 0)}}
    kernel(**given, threads=[1])
    assert out[0] == 9
    for wrong in (
        {"v": np.transpose(rows).tolist()},
        {"m": np.transpose(rows)},
        {"s": {"a": (0, 0, 1), "b": 0}},
    ):
        with pytest.raises(shoal.ArgumentError, match=r"\(n, 3\)|by column|takes 2 numbers"):
            kernel(**{**given, **wrong})


def test_values():
    kernel = shoal.Kernel("""
        struct U { count: u32, turn: mat2x2f } @group(0) @binding(0) var<uniform> u: U;
        @group(0) @binding(1) var<storage, read_write> out: array<f32>;
        override bias: f32 = 0;
        @compute @workgroup_size(1) fn main() { out[0] = f32(u.count) + u.turn[1].x + bias; }""")
    out = np.zeros(1, "f4")
    record = np.zeros((), kernel.dtype("u"))
    record["count"], record["turn"] = 20, [[1, 2], [3, 4]]
    for given in (
        {"u": {"turn": record["turn"], "count": np.uint8(20)}},
        {"u": [20, 1, 2, 3, 4]},
        {"u": record},
        {"u": record[()]},
        {"args": {"u.count": 20, "u.turn": ((1, 2), (3, 4))}},
    ):
        out[0] = 0
        kernel(out=out, bias=0.5, **given)
        assert out[0] == 23.5
    for wrong in ({"count": 1}, [-1, 0, 0, 0, 0], [2**70, 0, 0, 0, 0], [1, 2]):
        with pytest.raises(shoal.ArgumentError):
            kernel(out=out, u=wrong)


def test_a_block_of_one_member():
    kernel = shoal.Kernel("""
        struct U { n: u32 } @group(0) @binding(0) var<uniform> u: U;
        struct S { x: array<u32> } @group(0) @binding(1) var<storage, read_write> s: S;
        @compute @workgroup_size(1) fn main() { s.x[0] += u.n; }""")
    s = np.zeros((), [("x", "u4", (1,))])
    for u in (1, {"n": 2}, np.array((4,), [("n", "u4")])):
        kernel(u=u, s=s)
    assert s["x"] == [7]


def test_a_type_whose_members_cannot_be_seen_is_bytes():
    source = """typedef union { struct { float x; int n; }; long all; } P;
        kernel void k(global P *a, P push) { a[get_global_id(0)].x += push.x * push.n; }"""
    a = np.array([(0.5, 3), (2, 8)], [("x", "f4"), ("n", "i4")])
    shoal.run(source, a=a, push=a[0])
    assert a.tolist() == [(2, 3), (3.5, 8)]
    for wrong in ([1], 1, 1.0):
        with pytest.raises(shoal.ArgumentError):
            shoal.run(source, a=a, push=wrong)


def test_a_kernel_of_two_dimensions_is_launched_as_its_indices_show():
    kernel = shoal.Kernel.build("g: array<vec2u>", "g[id.y * 5 + id.x] = id.xy;", local=(4, 4))
    grid = np.zeros((3, 5, 2), "u4")
    kernel(g=grid)
    assert_array_equal(grid, np.dstack(np.meshgrid(range(5), range(3))))
    flat = np.zeros((15, 2), "u4")
    kernel(g=flat)
    assert_array_equal(flat, grid.reshape(15, 2))
    with pytest.raises(shoal.ArgumentError, match="give its threads"):
        shoal.Kernel.build("g: array<vec2u>", "g[i] = id.xy;")(g=grid)


def test_map(abc):
    a, b, c = abc
    shoal.map("c[i] = a[i] * s + b[i] * f32(n);", a=a, b=b, c=c, s=2.0, n=np.uint32(4))
    assert_array_equal(c, a * 2 + b * 4)
    shoal.map("c[i] = a[i] * local;", a=a.astype(">f4"), c=c, args={"local": 4.0})
    assert_array_equal(c, a * 4)


def test_other_languages_and_files():
    Path("fill.h").write_text("#define FILL (VALUE + 1)\n")
    glsl = """#version 450\n#include "fill.h"\nlayout(local_size_x = 2) in;
        layout(binding = 0) buffer X { int x[]; };
        void main() { x[gl_GlobalInvocationID.x] = FILL; }"""
    kernel = shoal.Kernel(glsl, macros={"VALUE": 4}, include=Path.cwd())
    assert (kernel.language, kernel.local_size, kernel.params[0].written) == (
        "glsl",
        (2, 1, 1),
        True,
    )
    assert kernel.explain()
    kernel.save("saved")
    for source in (Path("saved"), kernel.code()):
        x = np.zeros(3, "i4")
        shoal.run(source, x)
        assert x.tolist() == [5, 5, 5]
    opencl = """__kernel void k(__global const int *x, __global long *y, __local int *t) {
        t[0] = x[get_global_id(0)]; y[get_global_id(0)] = t[0] * 3; }"""
    y = np.zeros(3, "i8")
    shoal.run(opencl, x=x, y=y, t=shoal.Local(1), local=1)
    assert y.tolist() == [15, 15, 15]
    w = np.zeros((2, 3), "f4")
    vertex = "#version 300 es\nin vec3 v; out vec3 w; void main() { w = v * 2.0; }"
    shoal.run(vertex, v=np.uint8([[1, 2, 3], [4, 5, 250]]), w=w)
    assert w.tolist() == [[2, 4, 6], [8, 10, 500]]


def test_devices(abc):
    a, b, c = abc
    every = [device for device in shoal.devices() if "compute" in device.features]
    assert shoal.device() in every
    assert shoal.device(every[-1].backend).backend == every[-1].backend
    for choice in (*every, every):
        c[:] = 0
        shoal.run(ADD, a=a, b=b, c=c, device=choice)
        assert_array_equal(c, a + b)
    shoal.use(every[-1])
    try:
        assert shoal.Buffer(a).device is every[-1]
    finally:
        shoal.use(None)
    shoal.trim()


def test_ctrl_c_ends_a_wait_while_other_threads_run():
    kernel, x, rounds, seconds = shoal.Kernel(SPIN), np.ones(1, "u4"), 10**6, 0.0
    while seconds < 0.05:
        rounds *= 2
        seconds = kernel(x=x, rounds=rounds, threads=1, timed=True)
    press = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        press.start()
        kernel(x=x, rounds=int(2 * rounds / seconds), threads=1)
        time.sleep(1)
    if shoal.device().backend != "host":  # which ends the work instead
        with pytest.raises(shoal.StillRunningError):
            shoal.finish(timeout=0)
    del x
    shoal.finish()


def test_padded_scalars_are_never_guessed():
    source = """#version 450
        layout(local_size_x = 1) in;
        layout(std140, binding = 0) buffer W { float w[]; };
        void main() { w[gl_GlobalInvocationID.x] *= 2.0; }"""
    w = np.ones((3, 4), "f4")
    with pytest.raises(shoal.ArgumentError, match="padding"):
        shoal.run(source, w=w)
    shoal.run(source, w=w[..., 0])
    assert w.tolist() == [[2, 1, 1, 1]] * 3
