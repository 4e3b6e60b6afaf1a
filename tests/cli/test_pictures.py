"""PNG files keep their depth, transparency and colour space, or the run is refused."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}
# The first column and row, and the steps across and down, of each pass of an interlaced file.
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]
IN_PLACE = "run k.wgsl --threads 1 --in a=a.png --out a=a.png"


def write_png(name, samples, interlaced=False, **chunks):
    """Pillow writes neither 16-bit colour nor interlaced files."""
    height, width, channels = samples.shape
    samples = samples.astype(samples.dtype.newbyteorder(">"))
    passes = (
        [samples[y::down, x::across] for x, y, across, down in ADAM7] if interlaced else [samples]
    )
    rows = b"".join(b"\0" + row.tobytes() for part in passes if part.size for row in part)
    depth, colour = 8 * samples.itemsize, COLOUR_TYPES[channels]
    header = struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced)
    data = b"\x89PNG\r\n\x1a\n"
    for kind, content in {
        "IHDR": header,
        **chunks,
        "IDAT": zlib.compress(rows),
        "IEND": b"",
    }.items():
        body = kind.encode() + content
        data += struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body))
    Path(name).write_bytes(data)


def read_png(name):
    """The samples and chunks of a file from the command, which stores differences between rows."""
    data, chunks = Path(name).read_bytes()[8:], {}
    while data:
        size, kind = struct.unpack(">I4s", data[:8])
        chunks[kind.decode()] = chunks.get(kind.decode(), b"") + data[8 : 8 + size]
        data = data[12 + size :]
    width, height, depth = struct.unpack(">IIB", chunks["IHDR"][:9])
    rows = np.frombuffer(zlib.decompress(chunks["IDAT"]), "u1").reshape(height, -1)
    assert set(rows[1:, 0]) <= {2} and rows[0, 0] in (0, 2)
    samples = np.cumsum(rows[:, 1:], 0, "u1").view(f">u{depth // 8}")
    return samples.reshape(height, width, -1), chunks


@pytest.mark.parametrize(
    ("kind", "channels", "interlaced"),
    [
        ("f32", 1, False),
        ("vec2f", 2, True),
        ("vec3f", 3, False),
        ("vec4u", 4, True),
        ("f32", 3, True),
    ],
)
def test_sixteen_bits_come_back_whole(shoal, wgsl, random, kind, channels, interlaced):
    wgsl("b[i] = a[i]; a[i] *= 1;", a=f"array<{kind}>", b=f"array<{kind}>")
    samples = random.integers(0, 65536, (9, 11, channels), np.uint16)
    write_png("a.png", samples, interlaced)
    shape = samples.shape if kind == "f32" else samples.shape[:2]
    size = ",".join(map(str, shape))
    files = f"--in a=a.png --out a=a.png --out b=b.png --size b={size}"
    shoal(f"run k.wgsl --threads {np.prod(shape)} {files}")
    for name in ("a.png", "b.png"):
        assert_array_equal(read_png(name)[0], samples)


def test_sixteen_bits_pass_through_textures(shoal, wgsl, random):
    body = "textureStore(b, id.xy, textureLoad(a, id.xy, 0));"
    wgsl(body, a="texture_2d<f32>", b="texture_storage_2d<rgba32float, write>")
    samples = random.integers(0, 65536, (2, 3, 4), np.uint16)
    write_png("a.png", samples)
    shoal("run k.wgsl --threads 3,2 --in a=a.png --out b=a.png")
    assert_array_equal(read_png("a.png")[0], samples)
    wgsl(body, a="texture_2d<f32>", b="texture_storage_2d<rgba8unorm, write>")
    assert "16 bits" in shoal("run k.wgsl --threads 3,2 --in a=a.png --out b=a.png", 1)
    shoal("run k.wgsl --threads 3,2 --in a=a.png --out b=b.png")
    assert_allclose(Image.open("b.png"), samples / 257, atol=0.501)


@pytest.mark.parametrize(
    ("kind", "samples", "chunks", "message"),
    [
        ("u32", np.uint16([[[1, 2, 3]]]), {}, "16 bits"),
        ("vec3f", np.uint8([[[1, 2, 3, 4]]]), {}, "transparency"),
        ("vec3f", np.uint8([[[1, 2, 3]]]), {"tRNS": struct.pack(">3H", 1, 2, 3)}, "transparency"),
        ("vec3f", np.uint8([[[1, 2, 3]]]), {"acTL": struct.pack(">2I", 2, 0)}, "frames"),
    ],
)
def test_a_file_is_never_replaced_by_less_than_it_held(shoal, wgsl, kind, samples, chunks, message):
    wgsl("a[i] *= 1;", a=f"array<{kind}>")
    write_png("a.png", samples, **chunks)
    before = Path("a.png").read_bytes()
    assert message in shoal(IN_PLACE, 1)
    assert Path("a.png").read_bytes() == before


def test_a_transparent_colour_of_sixteen_bits(shoal, wgsl):
    wgsl("a[i] *= 1;", a="array<vec2f>")
    write_png("a.png", np.uint16([[[258], [259]]]), tRNS=struct.pack(">H", 258))
    shoal(IN_PLACE)
    assert read_png("a.png")[0].tolist() == [[[258, 0], [259, 65535]]]


def test_a_picture_keeps_its_colour_space_and_its_text(shoal, wgsl):
    wgsl("a[i] *= 1;", a="array<u32>")
    chunks = {"gAMA": struct.pack(">I", 100000), "tEXt": b"Author\0Me", "pHYs": bytes(range(9))}
    write_png("a.png", np.uint8([[[1, 2, 3, 4]]]), **chunks)
    shoal(IN_PLACE)
    samples, written = read_png("a.png")
    assert samples.tolist() == [[[1, 2, 3, 4]]]
    assert {kind: written[kind] for kind in chunks} == chunks
