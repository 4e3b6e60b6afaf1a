"""What arrays mean: views, overlaps, padding, matrices, and advice when they do not fit."""

import struct

import numpy as np
import pytest
import shoal
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal


def glsl(declarations, body):
    return shoal.Kernel(f"""#version 450
        layout(local_size_x = 1) in; {declarations}
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}""")


def random_view(random, memory):
    shape = random.integers(1, 5, random.integers(1, 4))
    strides = random.integers(-12, 13, len(shape)) * random.choice([4, 4, 2])
    return as_strided(memory[random.integers(200, 230) :], shape, strides)


def bytes_of(view, memory):
    """The offset of each of its bytes, found by visiting them all."""
    start = view.ctypes.data - memory.ctypes.data
    items = [start + np.dot(index, view.strides) for index in np.ndindex(view.shape)]
    return [item + byte for item in items for byte in range(4)]


def test_outputs_are_refused_exactly_when_they_share_a_byte(random):
    kernel = shoal.Kernel.build("a: array<f32>, b: array<f32>", "a[i] = 1; b[i] = 2;")
    memory, refusals = np.zeros(430, "f4"), 0
    for _ in range(1500):
        a, b = random_view(random, memory), random_view(random, memory)
        both = bytes_of(a, memory) + bytes_of(b, memory)
        if len(set(both)) == len(both):
            kernel(a=a, b=b, threads=1)
            assert (a.flat[0], b.flat[0]) == (1, 2)
        else:
            refusals += 1
            with pytest.raises(shoal.ArgumentError, match="overlap"):
                kernel(a=a, b=b, threads=1)
    assert 300 < refusals < 1200


def test_columns_and_fields_of_one_table_are_apart():
    table = np.zeros((5, 2), "f4")
    shoal.map("a[i] = 1; b[i] = 2;", a=table[:, 0], b=table[:, 1])
    assert table.tolist() == [[1, 2]] * 5
    with pytest.raises(shoal.ArgumentError, match="overlap"):
        shoal.map("a[i] = 1; b[i] = 2;", a=table[1:, 0], b=table[:-1, 0])
    kernel = shoal.Kernel.build(
        "s: array<S>, c: array<f32>", "s[i].b = 1; c[i] = 2;", structs="struct S { a: f32, b: f32 }"
    )
    records = np.zeros(3, [("a", "f4"), ("c", "f4"), ("b", "f4")])
    kernel(s=shoal.Out(records[["a", "b"]]), c=records["c"])
    assert records.tolist() == [(0, 2, 1)] * 3


@pytest.mark.parametrize("count", [10, 1_500_000])
def test_an_input_is_read_before_a_view_that_overlaps_it_is_written(count):
    x = np.arange(2 * count, dtype="f4")
    expected = x.copy()
    expected[::2] = x[::-2][:count] + x[::2]
    shoal.map("c[i] = a[i] + b[i];", a=x[::-2], b=x[::2], c=x[::2])
    assert_array_equal(x, expected)


def test_large_arrays_are_repacked_in_pieces(random):
    kernel = shoal.Kernel.build("v: array<vec3f>, w: array<vec3f>", "w[i] = v[i].zxy;")
    v = np.asfortranarray(random.random((601, 499, 3)).astype(">f4"))
    whole = np.ones((499, 601, 4), ">f4")
    w = whole.transpose(1, 0, 2)[::-1, :, :3]
    kernel(v=v, w=shoal.Out(w), threads=600 * 499)
    assert_array_equal(w[:600], v[:600, :, [2, 0, 1]])
    assert not w[600].any() and (whole[..., 3] == 1).all()


def test_a_long_array_after_a_header(random):
    kernel = shoal.Kernel("""
        struct List { scale: f32, items: array<vec3f> }
        @group(0) @binding(0) var<storage, read_write> list: List;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            list.items[id.x] *= list.scale + f32(arrayLength(&list.items) % 2);
        }""")
    items = random.random((400_001, 3), np.float32)
    record = np.array((items, 3), [("items", ">f4", items.shape), ("scale", "f4")])
    kernel(list=record, threads=len(items))
    assert_array_equal(record["items"], items * 4)
    flat = np.float32([2, 1, 2, 3, 4, 5, 6])
    kernel(list=flat, threads=2)
    assert flat.tolist() == [2, 2, 4, 6, 8, 10, 12]
    with pytest.raises(shoal.ArgumentError, match="one record"):
        kernel(list=np.zeros(16, "f4"), threads=1)


@pytest.mark.parametrize(
    "member",
    ["vec3 x[2]", "float x[3]", "mat3 x", "mat2x3 x[2]", "vec3 x", "S x", "S x[2]", "vec2 x[2][3]"],
)
@pytest.mark.parametrize(
    "block", ["std140) uniform", "std140, row_major) buffer", "std430) buffer"]
)
def test_each_size_that_is_reported_is_taken(member, block):
    scalar = (
        "x" + "[1]" * member.count("[") + {"S": ".b", "m": "[1].y", "v": ".y"}.get(member[0], "")
    )
    kernel = glsl(
        f"""struct S {{ vec3 a; float pad[2]; float b; }};
        layout(binding = 0, {block} B {{ {member}; }};
        layout(binding = 1) buffer O {{ float o[]; }};""",
        f"o[0] = {scalar};",
    )
    layout = kernel.params[0].layout
    array = np.ones(layout.count if layout.kind == "array" else (), kernel.dtype("x"))
    ones = np.ones(layout.size // 4, "f4")
    for x in (array, shoal.Buffer(array), array.tobytes(), ones, ones.tobytes()):
        o = np.zeros(1, "f4")
        kernel(x=x, o=o)
        assert o[0] == 1
    with pytest.raises(shoal.ArgumentError):
        kernel(x=ones[1:].tobytes(), o=o)


def test_padding_at_the_end_of_a_wgsl_struct_is_taken():
    source = """struct S { gain: f32, @size(28) bias: f32 }
        @group(0) @binding(0) var<uniform> s: TYPE;
        @group(0) @binding(1) var<storage, read_write> o: array<f32>;
        @compute @workgroup_size(1) fn main() { o[0] = BIAS; }"""
    o = np.zeros(1, "f4")
    one = source.replace("TYPE", "S").replace("BIAS", "s.bias")
    shoal.run(one, s=struct.pack("ff24x", 2, 7), o=o)
    assert o[0] == 7
    with pytest.raises(shoal.ArgumentError, match="the value has 48"):
        shoal.run(one, s=bytes(48), o=o)
    with pytest.raises(shoal.ArgumentError, match="the value has 32"):
        shoal.run(one.replace("@size(28)", ""), s=bytes(32), o=o)
    kernel = shoal.Kernel(source.replace("TYPE", "array<S, 2>").replace("BIAS", "s[1].bias"))
    table = np.zeros(2, kernel.dtype("s"))
    table["bias"] = 3, 4
    kernel(s=table, o=o)
    assert o[0] == 4


def test_the_limit_of_a_value_counts_the_kernels_bytes():
    kernel = shoal.Kernel("""@group(0) @binding(0) var<uniform> table: array<vec4f, 3000>;
        @group(0) @binding(1) var<storage, read_write> o: array<f32>;
        @compute @workgroup_size(1) fn main() { o[0] = table[2999].w; }""")
    table = np.arange(12000).reshape(3000, 4)
    for given in (table.astype("f4"), table, table.tolist(), table.ravel().tolist()):
        o = np.zeros(1, "f4")
        kernel(table=given, o=o)
        assert o[0] == 11999
    with pytest.raises(shoal.LimitError, match="64 KiB"):
        shoal.Kernel.build("a: array<f32>, o: array<f32>", "o[0] = a[0];")(a=[0.5] * 16385, o=o)


def test_a_row_major_matrix_is_the_same_in_an_array_and_a_buffer():
    kernel = glsl(
        """layout(row_major, binding = 0) readonly buffer A { mat4 a[]; };
        layout(row_major, binding = 1) uniform U { mat4 u; };
        layout(binding = 2) buffer O { vec2 o[]; };""",
        "o[0] = vec2(a[0][1][0], u[1][0]);",
    )
    m = np.arange(16, dtype="f4").reshape(1, 4, 4)
    for a, u in ((m, m), (shoal.Buffer(m), m.astype("f8")), (np.asfortranarray(m), m[0].tolist())):
        o = np.zeros((1, 2), "f4")
        kernel(a=a, u=u, o=o)
        assert o.tolist() == [[1, 4]]


@pytest.mark.parametrize(
    ("element", "array", "advice", "spoiler"),
    [
        ("u32", np.ones((2, 2, 4), "u1"), ".view(numpy.uint32)", "astype"),
        ("u32", np.ones((3, 2), "f2"), ".view(numpy.uint32)", "astype"),
        ("f32", np.ones(4, "c8"), ".view(numpy.float32)", "astype"),
        ("vec2f", np.ones(4, "c16"), ".astype(numpy.complex64)", "float32"),
        ("vec4f", np.ones((2, 2, 4), "u1"), ".astype(numpy.float32)", "its bytes are"),
        ("i32", np.ones(4, "i8"), ".astype(numpy.int32)", "view"),
        ("u32", np.ones(4, "?"), ".astype(numpy.uint32)", "view"),
        ("vec3f", shoal.Buffer(np.ones((4, 3), "f4")), "never repacked", "astype"),
    ],
)
def test_advice_never_spoils_the_data(element, array, advice, spoiler):
    with pytest.raises(shoal.ArgumentError) as refusal:
        shoal.Kernel.build(f"x: array<{element}>", "x[i] *= 2;")(x=array)
    assert advice in str(refusal.value) and spoiler not in str(refusal.value)


def test_a_complex_number_is_a_vector_of_two():
    z = np.array([1 + 2j, 3 + 4j, 5 + 6j], ">c8")
    shoal.map("z[i] = z[i].yx + w;", z=z[::2], w=1j)
    assert z.tolist() == [2 + 2j, 3 + 4j, 6 + 6j]
    buffer = shoal.Buffer(z)
    shoal.map("z[i].y = 0;", z=buffer)
    assert buffer.read().tolist() == [2, 3, 6]


def test_arrays_with_no_axes_or_no_items():
    x = np.array(2, "f4")
    shoal.map("x[i] += 1;", x=x)
    assert x == 3
    kernel = shoal.Kernel.build("v: array<vec3f>", "v[i].x = 1;")
    for shape in (0, (0, 3), (0, 4), (2, 0, 3)):
        kernel(v=np.zeros(shape, "f4"))
    with pytest.raises(shoal.ArgumentError, match="astype"):
        kernel(v=np.zeros((0, 3)))


def test_bools_and_halves():
    kernel = glsl(
        "uniform bvec3 flags; layout(binding = 0) buffer O { ivec3 o[]; };", "o[0] = ivec3(flags);"
    )
    for flags in (np.array([1, 0, 0, 0, 1], "?")[::2], [True, False, True]):
        o = np.zeros((1, 3), "i4")
        kernel(flags=flags, o=o)
        assert o.tolist() == [[1, 0, 1]]
    halves = np.arange(9).astype(">f2").reshape(3, 3)
    source = """kernel void k(global half *h) {
        vstore_half(2 * vload_half(get_global_id(0), h), get_global_id(0), h); }"""
    shoal.run(source, h=halves.T, threads=9)
    assert halves.ravel().tolist() == list(range(0, 18, 2))


def test_dicts_fill_members_by_name():
    kernel = shoal.Kernel.build(
        "o: array<f32>, lights: array<L>",
        "o[0] = lights[1].tint.y + f32(lights[1].id) + lights[0].lens.focus;",
        structs="struct Lens { focus: f32, blades: i32 }"
        "struct L { id: u32, tint: vec3f, lens: Lens }",
    )
    light = {"lens": {"blades": -1, "focus": 0.5}, "tint": (1, 2, 3), "id": 10}
    o = np.zeros(1, "f4")
    kernel(o=o, lights=[light, {**light, "id": 20}])
    assert o[0] == 22.5
    for wrong, message in (
        ({"id": -1}, "cannot hold"),
        ({"hue": 1}, "hue"),
        ({"tint": 1}, "3 num"),
    ):
        with pytest.raises(shoal.ArgumentError, match=message):
            kernel(o=o, lights=[{**light, **wrong}] * 2)


def test_a_sequence_takes_views_and_dicts_by_name():
    sequence = shoal.Sequence()
    for index, members in enumerate(("dt: f32, nu: f32", "nu: f32, dt: f32")):
        kernel = shoal.Kernel.build(
            "v: array<vec3f>, p: P", f"v[{index}] *= p.dt;", structs=f"struct P {{ {members} }}"
        )
        sequence.add(kernel, threads=1, v=shoal.Pipe("v", 2), p={"dt": 0, "nu": 0})
    sequence.run(v=np.float32([[1, 4], [2, 5], [3, 6]]).T, p={"dt": 2, "nu": 100})
    assert sequence.read("v")[:, :3].tolist() == [[2, 4, 6], [8, 10, 12]]
    with pytest.raises(shoal.ArgumentError, match="gain"):
        sequence.run(p={"gain": 1, "bias": 2})


def test_a_buffer_may_be_longer_than_its_block():
    kernel = glsl("layout(binding = 0) buffer B { float a; vec3 b; };", "a = b.y;")
    for shape in ((8,), (2, 4), (20,)):
        buffer = shoal.Buffer(np.arange(np.prod(shape), dtype="f4").reshape(shape))
        kernel(buffer, threads=1)
        assert buffer.read().flat[0] == 5


def test_too_few_padded_scalars_do_not_pass_for_many_packed_ones():
    kernel = glsl("layout(std140, binding = 0) buffer B { float x[4]; };", "x[1] = 0.0;")
    with pytest.raises(shoal.ArgumentError, match="shape"):
        kernel(np.ones((3, 4), "f4"), threads=1)


def test_a_field_that_lies_in_the_kernels_padding_is_left_alone():
    kernel = shoal.Kernel.build(
        "s: array<S>", "s[i] = S(1, vec2f(2, 3));", structs="struct S { a: f32, b: vec2f }"
    )
    for mark in (shoal.Out, np.asarray):
        records = np.full(3, 7, [("a", "f4"), ("other", "f4"), ("b", "f4", 2)])
        kernel(s=mark(records[["a", "b"]]))
        assert records.view("f4").tolist() == [1, 7, 2, 3] * 3


def test_the_dtype_of_a_padded_scalar_is_taken():
    kernel = shoal.Kernel("""#version 450
        layout(local_size_x = 1) in;
        layout(std140, binding = 0) buffer A { float a[]; };
        void main() { a[gl_GlobalInvocationID.x] += 1.0; }""")
    a = np.zeros(4, kernel.dtype("a"))
    a[:, 0] = 1, 2, 3, 4
    kernel(a=a)
    kernel(a=a[:, 0])
    assert a.tolist() == [[n, 0, 0, 0] for n in (3, 4, 5, 6)]
    with pytest.raises(shoal.ArgumentError, match="may be padding"):
        kernel(a=np.zeros((4, 4), "f4"))
