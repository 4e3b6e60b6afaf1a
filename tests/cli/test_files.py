"""The files that `shoal run` reads and writes, against NumPy and Pillow."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, PngImagePlugin

PARTICLE = "struct Body { mass: f32, spin: mat2x3f } struct P { v: vec3f, id: u32, body: Body }"
PACKED = [("v", "f4", 3), ("id", "u4"), ("body", [("mass", "f4"), ("spin", "f4", (2, 3))])]


def save(name, array, version=None):
    with open(name, "wb") as file:
        np.lib.format.write_array(file, array, version)


def test_every_form_that_numpy_writes_gives_one_result(shoal, wgsl, random):
    array = random.random((37, 3, 2, 35), np.float32)
    forms = [
        (array, (1, 0)),
        (array, (2, 0)),
        (array.astype(">f4"), (3, 0)),
        (np.asfortranarray(array), None),
        (np.asfortranarray(array.astype(">f4")), None),
        (np.asfortranarray(array.reshape(111, 70)), None),
        (np.float32(3), None),
        (np.empty((0, 4), np.float32, order="F"), None),
    ]
    names = [f"a{i}" for i in range(len(forms))]
    wgsl("".join(f"{name}[i] += f32(i);" for name in names), **dict.fromkeys(names, "array<f32>"))
    for name, (form, version) in zip(names, forms, strict=True):
        save(f"{name}.NPY", np.asarray(form), version)
    files = " ".join(f"--in {name}={name}.NPY --out {name}={name}.out.npy" for name in names)
    shoal(f"run k.wgsl --lenient --threads {array.size} {files}")
    for name, (form, _) in zip(names, forms, strict=True):
        result = np.load(f"{name}.out.npy")
        assert (result.dtype, result.shape) == (np.dtype("<f4"), form.shape)
        assert_array_equal(result, form + np.arange(form.size, dtype="f4").reshape(form.shape))


@pytest.mark.parametrize(
    ("kind", "array", "message"),
    [
        ("f32", np.zeros(4), ".astype(numpy.float32)"),
        ("u32", np.zeros(4, "u1"), ".astype(numpy.uint32)"),
        ("u32", np.zeros(4, "i4"), ".astype(numpy.uint32)"),
        ("f32", np.zeros(4, "c8"), "complex"),
        ("f32", np.array(["1.5"]), "no kernel takes"),
        ("f32", np.array([None]), "no kernel takes"),
        ("vec3f", np.zeros(12, "f4"), "16 bytes apart"),
        ("vec4f", np.zeros((4, 3), "f4"), "(n, 4)"),
        ("vec4f", np.zeros((2, 4, 3), "f4"), "(n, 4)"),
        ("mat2x3f", np.zeros((4, 3, 2), "f4"), "by column"),
        ("P", np.zeros(4, "f4"), "('id', '<u4')"),
        ("P", np.zeros(4, PACKED[:2]), "('id', '<u4')"),
    ],
)
def test_an_array_that_does_not_fit_is_refused_with_the_cure(shoal, wgsl, kind, array, message):
    wgsl("b[i] = a[i];", PARTICLE, a=f"array<{kind}>", b=f"array<{kind}>")
    np.save("a.npy", array)
    assert message in shoal("run k.wgsl --threads 4 --in a=a.npy --out b=b.npy", 1)
    assert not Path("b.npy").exists()


def test_a_damaged_file_is_named(shoal, wgsl):
    wgsl("a[i] += 1.0;", a="array<f32>")
    np.save("a.npy", np.zeros(4, "f4"))
    np.savez("a.npz", np.zeros(4, "f4"))
    whole = Path("a.npy").read_bytes()
    Image.new("L", (4, 4)).save("a.png")
    for name, content, message in [
        ("b.npy", whole[:-1], "cut short"),
        ("b.npy", whole + whole, "after its array"),
        ("b.npy", whole.replace(b"shape", b"shapy"), "damaged"),
        ("b.npy", b"", "not a .npy"),
        ("b.npy", Path("a.npz").read_bytes(), ".npz"),
        ("b.png", whole, "not a PNG"),
        ("b.png", Path("a.png").read_bytes()[:-20], "damaged"),
    ]:
        Path(name).write_bytes(content)
        text = shoal(f"run k.wgsl --threads 1 --in a={name}", 1)
        assert name in text
        assert message in text


def test_structs_lose_and_gain_their_padding(shoal, wgsl, random):
    wgsl(
        "b[i] = a[i]; b[i].id += 1; c[i] = a[i].body.spin[1]; raw[i] = a[i];",
        PARTICLE,
        a="array<P>",
        b="array<P>",
        c="array<vec3f>",
        raw="array<P>",
    )
    particles = random.random((5, 11), np.float32).view(PACKED)[:, 0]
    members = {"names": ["body", "id", "v"], "formats": [PACKED[2][1], ">u4", (">f4", 3)]}
    shuffled = np.zeros(5, {**members, "offsets": [4, 40, 48], "itemsize": 64})
    for name in shuffled.dtype.names:
        shuffled[name] = particles[name]
    np.save("a.npy", shuffled)
    shoal("run k.wgsl --threads 5 --in a=a.npy --out b=b.npy --out c=c.npy --out raw=raw.bin")
    assert Path("raw.bin").stat().st_size == 5 * 64
    shoal("run k.wgsl --threads 5 --in a=raw.bin --out b=again.npy --size c=5 --size raw=5")
    particles["id"] += 1
    for name in ("b.npy", "again.npy"):
        assert np.load(name).dtype == np.dtype(PACKED)
        assert_array_equal(np.load(name), particles)
    assert_array_equal(np.load("c.npy"), particles["body"]["spin"][:, 1])


def test_vectors_come_packed_padded_or_flat(shoal, wgsl, random):
    wgsl("a[i] += b[i] + c[i].xyz;", a="array<vec3f>", b="array<vec3f>", c="array<vec4f>")
    a, b, c = (random.random((2, 3, width), np.float32) for width in (3, 4, 4))
    for name, array in (("a", a), ("b", b), ("c", c.ravel())):
        np.save(name, array)
    shoal(
        "run k.wgsl --threads 6 --in a=a.npy --in b=b.npy --in c=c.npy --out a=a.npy --out b=b.npy"
    )
    assert_allclose(np.load("a.npy"), a + b[..., :3] + c[..., :3], 1e-6)
    assert_array_equal(np.load("b.npy"), b[..., :3])


def test_a_uniform_comes_whole_and_a_struct_may_end_in_an_array(shoal, wgsl):
    wgsl(
        "list.items[i] = u.scale.z * f32(u.count + i); list.total = u.count;",
        "struct U { count: u32, scale: vec3f } @group(1) @binding(0) var<uniform> u: U;"
        "struct List { total: u32, items: array<f32> }",
        list="List",
    )
    np.save("u.npy", np.array((7, (0, 0, 0.5)), [("count", "u4"), ("scale", "f4", 3)]))
    shoal("run k.wgsl --threads 3 --in u=u.npy --out list=list.npy")
    result = np.load("list.npy")
    assert (result["total"], result["items"].tolist()) == (7, [3.5, 4, 4.5])
    line = "run k.wgsl --threads 1 --set u=2,0,0,0.1 --in list=list.npy --out list=-"
    assert shoal(line) == "2 0.2 4 4.5\n"


def test_a_record_of_one_field_fills_a_block_of_one_member(shoal, wgsl):
    wgsl("s.x[i] += 1;", "struct S { x: array<u32> }", s="S")
    np.save("s.npy", np.array(([1, 2],), [("x", ">u4", (2,))]))
    assert shoal("run k.wgsl --threads 2 --in s=s.npy --out s=-") == "2\n3\n"


def test_an_input_that_the_kernel_writes_stays_as_it_was(shoal):
    Path("k.cl").write_text("kernel void k(global int *a, global int *b) { *b = ++a[99999]; }")
    np.save("a.npy", np.ones(100000, "i4"))
    assert shoal("run k.cl --threads 1 --in a=a.npy --out b=-") == "2\n"
    assert (np.load("a.npy") == 1).all()


def test_a_type_whose_members_cannot_be_seen_is_bytes(shoal):
    Path("k.cl").write_text("""typedef union { struct { float x; int n; }; long all; } P;
        kernel void k(global P *a, P push) { a[get_global_id(0)].x += push.x * push.n; }""")
    dtype = [("x", "f4"), ("n", "i4")]
    np.save("a.npy", np.array([(1, 7), (2, 8)], dtype))
    np.save("push.npy", np.array((0.5, 3), dtype))
    line = "run k.cl --threads 2 --in a=a.npy --out a=-"
    assert shoal(f"{line} --in push=push.npy") == "2.5 7\n3.5 8\n"
    assert "--in" in shoal(f"{line} --set push=1", 1)


def test_the_shape_of_an_output(shoal, wgsl):
    body = "a[id.y * 16 + i] = vec2i(id.xy); b[0] = -1; c[0] = 1; atomicAdd(&d, 1);"
    wgsl(body, a="array<vec2i>", b="array<i32>", c="array<u32, 5>", d="atomic<u32>")
    outputs = "--out a=a.npy --out b=b.npy --size b=2,3 --out c=c.npy --out d=d.npy"
    for launch in ("--threads 16,3", "--groups 2,3"):
        shoal(f"run k.wgsl {launch} {outputs}")
        assert_array_equal(np.load("a.npy"), np.dstack(np.meshgrid(range(16), range(3))))
        assert (np.load("b.npy").shape, np.load("c.npy").shape, np.load("d.npy")) == (
            (2, 3),
            (5,),
            48,
        )
    printed = shoal("run k.wgsl --threads 1 --size a=1 --size b=2,2 --out b=- --size c=5 --out d=-")
    assert printed == "# b\n-1 0\n0 0\n# d\n1\n"


def test_vertex_inputs_may_be_bytes(shoal):
    Path("k.vert").write_text(
        "#version 300 es\nin vec3 v; out vec3 w; void main() { w = v * 2.0; }"
    )
    for dtype in ("f4", "u1"):
        np.save("v.npy", np.array([[1, 2, 3], [4, 5, 250]], dtype))
        assert shoal("run k.vert --threads 2 --in v=v.npy --out w=-") == "2 4 6\n8 10 500\n"


@pytest.mark.parametrize("mode", ["RGBA", "RGB", "LA", "L", "P", "1"])
def test_pictures_in_arrays_and_textures(shoal, wgsl, random, mode):
    wgsl(
        "let at = id.y * 5 + i; packed[at] ^= 0xffu; reals[at].g *= 1.0;"
        "textureStore(copy, id.xy, textureLoad(source, id.xy, 0));",
        packed="array<u32>",
        reals="array<vec4f>",
        source="texture_2d<f32>",
        copy="texture_storage_2d<rgba8unorm, write>",
    )
    picture = Image.fromarray(random.integers(0, 256, (3, 5, 4), np.uint8)).convert(mode)
    gamma = PngImagePlugin.PngInfo()
    gamma.add(b"gAMA", (100000).to_bytes(4, "big"))
    picture.save("in.png", pnginfo=gamma)
    expected = np.array(Image.open("in.png").convert("RGBA"))
    inputs = "--in packed=in.png --in reals=in.png --in source=in.png"
    shoal(
        f"run k.wgsl --threads 5,3 {inputs} --out packed=p.png --out reals=r.npy --out copy=c.png"
    )
    assert_array_equal(Image.open("c.png"), expected)
    assert_allclose(np.load("r.npy"), expected / 255, 1e-7)
    assert_array_equal(Image.open("p.png"), expected ^ np.uint8([255, 0, 0, 0]))


def test_grey_pictures(shoal, wgsl):
    wgsl("a[i] = a[i] * 3.0 - 1.0;", a="array<f32>")
    Image.fromarray(np.uint16([[0, 26214, 65535]])).save("in.png")
    shoal("run k.wgsl --threads 3 --in a=in.png --out a=out.png")
    assert_array_equal(Image.open("out.png"), [[0, 13107, 65535]])
    assert "HEIGHT,WIDTH" in shoal("run k.wgsl --threads 3 --out a=out.png", 1)


def test_sampling(shoal, wgsl):
    body = "a[i] = textureSampleLevel(t, s, vec2f(1.0 + f32(i) / 4, 0.5), 0).r;"
    wgsl(body, a="array<f32>", t="texture_2d<f32>", s="sampler")
    np.save("t.npy", np.float32([[2, 4]]))
    line = "run k.wgsl --threads 2 --in t=t.npy --out a=-"
    assert shoal(line) == "4\n4\n"
    for option in ("linear,repeat", "t=linear,repeat", "s=repeat,linear"):
        assert shoal(f"{line} --sample {option}") == "3\n2\n"


def test_a_grey_picture_is_grey_however_it_is_stored(shoal, wgsl):
    wgsl("a[0] *= 1.0; b[0] *= 1.0;", a="array<f32>", b="array<vec2f>")
    grey = Image.fromarray(np.uint8([[0, 51, 255]]))
    grey.convert("P").save("palette.png")
    grey.convert("RGB").save("rgb.png")
    line = "run k.wgsl --threads 1 --in a=palette.png --out a=- --in b=rgb.png --out b=-"
    assert shoal(line) == "# a\n0 0.2 1\n# b\n0 1 0.2 1 1 1\n"
    Image.new("RGB", (2, 2), (1, 1, 2)).save("rgb.png")
    assert "in colour" in shoal(line, 1)


def test_channels_never_become_the_width_of_a_picture(shoal, wgsl):
    wgsl(
        "a[i] = vec4f(1); textureStore(line, i, vec4f(1)); textureStore(cube, id, vec4f(1));",
        a="array<vec4f>",
        line="texture_storage_1d<rgba8unorm, write>",
        cube="texture_storage_3d<r32float, write>",
    )
    line = "run k.wgsl --threads 3 --out line=line.png"
    assert "a=HEIGHT,WIDTH" in shoal(f"{line} --out a=a.png --size cube=1,1,3", 1)
    assert "3 axes" in shoal(f"{line} --size a=3 --out cube=cube.png", 1)
    shoal(f"{line} --size a=3 --size cube=1,1,3")
    assert_array_equal(Image.open("line.png"), np.full((1, 3, 4), 255))


def test_padded_scalars_are_never_guessed(shoal):
    Path("k.comp").write_text("""#version 450
        layout(std140, binding = 0) readonly buffer A { float a[]; };
        layout(std140, binding = 1) buffer O { float o[]; };
        void main() { o[gl_GlobalInvocationID.x] = a[gl_GlobalInvocationID.x]; }""")
    line = "run k.comp --threads 4 --in a=a.npy --out o=- --size o=1,4"
    np.save("a.npy", np.ones((4, 4), "f4"))
    assert "padding" in shoal(line, 1)
    np.save("a.npy", np.float32([1, 2, 3, 4]))
    assert shoal(line) == "1 2 3 4\n"


def test_complex_numbers_stay_complex(shoal, wgsl):
    wgsl("z[i] = z[i].yx;", z="array<vec2f>")
    np.save("z.npy", np.array([1 + 2j, 3 + 4j], ">c8"))
    assert shoal("run k.wgsl --threads 2 --in z=z.npy --out z=-") == "2 1\n4 3\n"
    shoal("run k.wgsl --threads 2 --in z=z.npy --out z=z.npy")
    assert np.load("z.npy").tolist() == [2 + 1j, 4 + 3j]


def test_bytes_of_the_size_that_check_reports(shoal, wgsl):
    wgsl("a[0].x = a[1].z;", a="array<vec3f, 2>")
    np.arange(7, dtype="f4").tofile("a.bin")
    assert shoal("run k.wgsl --threads 1 --in a=a.bin --out a=-") == "6 1 2\n4 5 6\n"


def test_a_texture_in_fortran_order_and_the_other_byte_order(shoal, wgsl):
    wgsl("a[i] = textureLoad(t, vec2u(i, 1), 0).r;", a="array<f32>", t="texture_2d<f32>")
    np.save("t.npy", np.asfortranarray(np.array([[1, 2, 3], [4, 5, 6]], ">f4")))
    assert shoal("run k.wgsl --threads 3 --in t=t.npy --out a=-") == "4\n5\n6\n"


def test_the_launch_is_inferred_from_the_inputs(shoal, wgsl):
    np.save("a.npy", np.float32([1, 2, 3, 4]))
    wgsl("b[i] = a[2 * i] + a[2 * i + 1];", a="array<f32>", b="array<f32>")
    assert shoal("run k.wgsl --in a=a.npy --out b=-").split() == ["3", "7"]
    wgsl("b[i] = a[0];", a="array<f32>", b="array<f32>")
    assert "--threads" in shoal("run k.wgsl --in a=a.npy --out b=-", 2)
