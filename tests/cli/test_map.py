"""`shoal map`, standard input, JPEG files and conversions."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps


@pytest.fixture
def run_map(shoal):
    return lambda line, status=0, **options: shoal(["map", *shlex.split(line)], status, **options)


def test_an_output_is_like_the_first_input(run_map):
    a = np.arange(12, dtype=">i8").reshape(4, 3).T
    np.save("a.npy", a)
    run_map("'c[i] = a[i] * s; a[i] += 1' --in a=a.npy --set s=-2 --out c=c.npy --out a=a.npy")
    assert np.load("c.npy").dtype == np.int64
    assert_array_equal(np.load("c.npy"), a * -2)
    assert_array_equal(np.load("a.npy"), a + 1)


def test_vectors_shapes_and_atomics(run_map):
    np.save("p.npy", np.float32([[3, 4, 0], [1, 2, 2]]))
    assert run_map("'d[i] = length(p[i])' --in p=p.npy --out d=-") == "5\n3\n"
    assert run_map("'q[i] = p[i].zyx + v' --in p=p.npy --set v=1,0,0 --out q=-") == "1 4 3\n3 2 1\n"
    turned = run_map("'t[id.x, id.y] = p[id.y, id.x]' --in p=p.npy --size t=3,2 --out t=-")
    assert turned == "3 1\n4 2\n0 2\n"
    line = "'atomicAdd(&h[u32(p[i])], 1)' --in p=p.npy --size h=5 --type h=uint32 --out h=-"
    assert run_map(line).split() == ["1", "1", "2", "1", "1"]
    line = "'m[id.y, id.x] = id.x < n + id.y' --threads 3,2 --type m=bool --set n=1 --out m=-"
    assert run_map(line) == "1 0 0\n1 1 0\n"


def test_what_a_map_lacks_is_named(run_map):
    Path("x.bin").write_bytes(bytes(6))
    for line, status, message in (
        ("", 2, "needs statements"),
        ("'x[i] = 1' --out x=-", 2, "x needs a --size"),
        ("'x[i] = y' --size x=2", 1, "body:1:8"),
        ("'x[i] = 1' --in x=x.bin", 2, "--type x=DTYPE"),
        ("'x[i] = 1' --in x=x.bin --type x=f32", 1, "no whole number"),
        ("'x[i] = 1' --size x=2 --type x=text", 2, "--type takes"),
        ("'x[i] = 1' --set x=2 --out x=-", 2, "both a value and an array"),
        ("'x[i] = 1' --size x=2,2 --out x=x.jpg", 2, "writes no JPEG"),
        ("'x[i] = y[i]' --in x=- --in y=-", 2, "only one"),
    ):
        assert message in run_map(line, status)


def test_standard_input(shoal, run_map, wgsl):
    assert run_map("'x[i] /= 2' --in x=- --out x=-", input="# x\n1 2\n3,4\n") == "0.5 1\n1.5 2\n"
    wgsl("x[i] += 1;", x="array<i64>")
    line = "run k.wgsl --in x=- --out x=-"
    assert shoal(line, input=f"{2**60} -7") == f"{2**60 + 1}\n-6\n"
    assert "'two'" in shoal(line, 1, input="1 two")
    assert "1.5, which int64 cannot hold" in shoal(line, 1, input="1.5")
    np.save("x.npy", np.int64([4]))
    with open("x.npy", "rb") as file:
        assert shoal(line, stdin=file) == "5\n"
    source = Path("k.wgsl").read_text()
    assert shoal("run - --in x=x.npy --out x=-", input=source) == "5\n"
    assert "array<i64>" in shoal("check -", input=source)


@pytest.mark.parametrize(("mode", "progressive"), [("RGB", False), ("RGB", True), ("L", False)])
def test_a_jpeg_file_has_the_pixels_that_pillow_sees(shoal, run_map, wgsl, mode, progressive):
    Image.radial_gradient("L").resize((37, 21)).convert(mode).save("a.JPG", progressive=progressive)
    expected = np.asarray(Image.open("a.JPG"))
    with open("a.JPG", "rb") as file:
        run_map("'b[i] = 1 - a[i]' --in a=- --out b=b.png", stdin=file)
    assert_allclose(np.asarray(Image.open("b.png")), 255 - expected, atol=2)
    wgsl("b[i] = a[i];", a="array<vec4f>", b="array<vec4f>")
    shoal("run k.wgsl --in a=a.JPG --out b=b.png")
    assert_allclose(np.asarray(Image.open("b.png").convert(mode)), expected, atol=2)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_upright(run_map, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[0x10F], exif[0x112] = "a maker", orientation
    Image.effect_noise((7, 5), 50).convert("RGB").save("a.jpeg", exif=exif)
    run_map("'b[i] = a[i]' --in a=a.jpeg --type a=uint8 --out b=b.npy")
    expected = np.asarray(ImageOps.exif_transpose(Image.open("a.jpeg")))
    assert_allclose(np.load("b.npy"), expected, atol=2)


def test_text_is_read_as_people_save_it_or_refused(run_map):
    line = "'x[i] += 0' --in x=- --out x=-"
    for text in (
        "\ufeff1, 2\r\n3 ,4\r\n",
        "\n 1\t2\r3  4e0 # end",
        '"1";"2"\n;\n3;4',
        "# a,b\n+1,2.0\n\n3,4\n\n",
    ):
        assert run_map(line, input=text) == "1 2\n3 4\n"
    for text, message in (
        ("1,,2", "has '' in place"),
        ("1,5 2,5", "'5 2'"),
        ("1,5;2,5", "'1,5'"),
        ("#N/A,1\n2,3", "'#N/A'"),
        ("a,b\n1,2", "before a heading"),
        ("1 2\n3", "row 2"),
        ("", "no numbers"),
    ):
        assert message in run_map(line, 1, input=text)


def test_a_jpeg_file_that_cannot_be_read_whole_is_refused(run_map):
    picture = Image.effect_noise((64, 64), 50)
    picture.convert("CMYK").save("ink.jpg")
    picture.save("whole.jpg")
    Path("cut.jpg").write_bytes(Path("whole.jpg").read_bytes()[:-300])
    assert "CMYK" in run_map("'a[i] = 0' --in a=ink.jpg", 1)
    assert "cut.jpg is a JPEG file that cannot be read" in run_map("'a[i] = 0' --in a=cut.jpg", 1)


@pytest.mark.parametrize(
    ("kind", "dtype", "given", "unfit"),
    [
        ("f32", "f4", np.array([-0.1, np.inf, 1e-50], ">f8"), 1e39),
        ("f16", "f2", np.array([-0.1, -np.inf, 65519, 1e-7, -0.0]), 65520),
        ("u32", "u4", np.int64([0, 2**32 - 1]), -1),
        ("i32", "i4", np.array([-(2**31), 7.0]), 2**31),
        ("i64", "i8", np.uint64([2**63 - 1]), 2**63),
    ],
)
def test_a_dtype_is_converted_when_asked(shoal, wgsl, kind, dtype, given, unfit):
    wgsl("b[i] = a[i];", "enable f16;", a=f"array<{kind}>", b=f"array<{kind}>")
    np.save("a.npy", given)
    line = "run k.wgsl --in a=a.npy --out b=b.npy"
    assert "--convert" in shoal(line, 1)
    shoal(f"{line} --convert")
    assert np.load("b.npy").tobytes() == given.astype(dtype).tobytes()
    np.save("a.npy", np.array([unfit], given.dtype))
    assert "cannot hold" in shoal(f"{line} --convert", 1)
