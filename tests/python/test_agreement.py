"""Random layouts and arrays mean the same from C, the command and Python.

Each kernel changes every scalar by its name and indices, and NumPy makes the same change through
the same names and indices, so the expectation uses none of Shoal's offsets. Set
SHOAL_TEST_SEEDS=FIRST,COUNT to try other kernels.
"""

import ctypes
import os
import shutil
import subprocess
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_ssize_t, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import shoal
from numpy.testing import assert_array_equal

SCALARS = {
    "f4": ("float", "vec"),
    "i4": ("int", "ivec"),
    "u4": ("uint", "uvec"),
    "f8": ("double", "dvec"),
}
THREADS = 15
FIRST_SEED, SEED_COUNT = map(int, os.environ.get("SHOAL_TEST_SEEDS", "0,6").split(","))


@dataclass
class Type:
    """A scalar, vector or matrix of `code`, or a struct, inside any number of arrays."""

    name: str
    code: str = ""
    axes: tuple = ()
    members: dict | None = None
    lengths: tuple = ()

    def declare(self, name, outer=""):
        return f"{self.name} {name}{outer}{''.join(f'[{n}]' for n in self.lengths)};"


@dataclass
class Block:
    name: str
    kind: str  # "runtime", "fixed", "open" (members, then a runtime array) or "uniform"
    rule: str
    row_major: bool
    element: Type
    head: Type | None

    def declare(self, binding):
        order = "row_major" if self.row_major else "column_major"
        space = "uniform" if self.kind == "uniform" else "buffer"
        members = (
            [type.declare(key) for key, type in self.head.members.items()] if self.head else []
        )
        outer = {"fixed": f"[{THREADS}]", "uniform": ""}.get(self.kind, "[]")
        members.append(self.element.declare("items", outer))
        layout = f"layout({self.rule}, {order}, binding = {binding})"
        return f"{layout} {space} B{binding} {{ {' '.join(members)} }} {self.name};"

    def is_by_row(self, shape, columns, rows):
        """Whether a matrix of this shape is as the kernel stores it, and that is by row."""
        unpadded = columns == 4 or (columns == 2 and self.rule == "std430")
        square_as_stored = columns == rows and unpadded and self.kind != "uniform"
        return self.row_major and (shape != (columns, rows) or square_as_stored)


class Case:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.structs = []
        kinds = ["runtime", "runtime", "runtime", "fixed", "open", "uniform"]
        self.blocks = [self.make_block(f"b{i}", kind) for i, kind in enumerate(kinds)]

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def make_struct(self, depth):
        members = {f"m{i}": self.make_type(depth - 1) for i in range(self.pick(2, 3))}
        name = f"S{len(self.structs)}"
        body = " ".join(type.declare(key) for key, type in members.items())
        self.structs.append(f"struct {name} {{ {body} }};")
        return Type(name, members=members)

    def make_type(self, depth):
        code, size = self.pick("f4", *SCALARS), self.pick(2, 3, 3, 4)
        kind = self.pick("scalar", "vector", "matrix", *["struct"] * depth)
        if kind == "struct":
            type = self.make_struct(depth)
        elif kind == "matrix":
            rows = self.pick(size, 2, 3, 4)
            type = Type(f"mat{size}x{rows}", "f4", (size, rows))
        elif kind == "vector":
            type = Type(f"{SCALARS[code][1]}{size}", code, (size,))
        else:
            type = Type(SCALARS[code][0], code)
        type.lengths = self.pick((), (), (), (2,), (3,))
        return type

    def make_block(self, name, kind):
        rule = "std140" if kind == "uniform" else self.pick("std140", "std430")
        head = self.make_struct(1) if kind == "open" else None
        return Block(name, kind, rule, self.pick(False, True), self.make_type(2), head)

    # ---- Arrays ----

    def make_dtype(self, type, reported, padded=None):
        """With its fields in any order, any gaps between them, and either byte order."""
        if type.members:
            fields = {}
            for key in self.random.permutation(list(type.members)).tolist():
                fields[key] = self.make_dtype(type.members[key], reported.base[key])
            return np.dtype((self.make_record(fields), type.lengths))
        padded = self.pick(False, True) if padded is None else padded
        shape = reported.shape if padded else type.lengths + type.axes
        return np.dtype((self.pick("<", "<", ">") + type.code, shape))

    def make_record(self, fields):
        offsets, end = [], 0
        for dtype in fields.values():
            offsets.append(end + self.pick(0, 0, 1, 8))
            end = offsets[-1] + dtype.itemsize
        names, formats = list(fields), list(fields.values())
        size = end + self.pick(0, 3)
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})

    def choose_form(self, block, reported):
        """The dtype and the outer shape of the block's array."""
        element = block.element
        if block.kind == "open":
            fields = {
                key: self.make_dtype(t, reported[key]) for key, t in block.head.members.items()
            }
            tail = reported["items"]
            item = self.make_dtype(element, np.dtype((tail.base, tail.shape[1:])))
            fields = {"items": np.dtype((item.base, (THREADS, *item.shape))), **fields}
            return self.make_record(fields), (1,)
        if block.kind == "uniform":
            whole = np.dtype((reported.base, element.lengths + reported.shape))
            return self.make_dtype(element, whole if element.lengths else reported), (1,)
        # Shoal refuses padded scalars where they could as well be more elements with no padding.
        is_scalar = not (element.members or element.axes)
        is_ambiguous = is_scalar and len(set(reported.shape)) <= 1
        if not is_ambiguous and self.pick(False, False, True):
            return reported, self.pick((THREADS,), (3, 5))
        dtype = self.make_dtype(element, reported, False if is_ambiguous else None)
        return dtype, self.pick((THREADS,), (3, 5), (5, 1, 3))

    def make_view(self, dtype, outer):
        """Random memory, and a function that gives one view of that memory or of a copy."""
        shape = outer + dtype.shape
        is_plain = self.pick(False, False, True)
        steps = [1 if is_plain else self.pick(1, 1, -1, 2, -3) for _ in shape]
        order = np.arange(len(shape))
        order = self.pick(order, order[::-1], self.random.permutation(order))
        whole = [shape[axis] * abs(steps[axis]) for axis in order]
        memory = self.random.integers(0, 256, np.prod(whole) * dtype.base.itemsize, np.uint8)
        slices = tuple(slice(None, None, step) for step in steps)
        back = np.argsort(order)
        return memory, lambda bytes: bytes.view(dtype.base).reshape(whole).transpose(back)[slices]


def scalars(block, type, text, array, rank, lengths=None):
    """Each scalar's expression in the kernel, and its view in an array with `rank` outer axes."""

    def at(array, index):
        return array if array is None else array[(slice(None),) * rank + (index,)]

    lengths = type.lengths if lengths is None else lengths
    if lengths:
        for i in range(lengths[0]):
            yield from scalars(block, type, f"{text}[{i}]", at(array, i), rank, lengths[1:])
    elif type.members:
        for key, member in type.members.items():
            field = array if array is None else array[key]
            yield from scalars(block, member, f"{text}.{key}", field, rank)
    else:
        if (
            array is not None
            and len(type.axes) == 2
            and block.is_by_row(array.shape[rank:], *type.axes)
        ):
            array = array.swapaxes(-1, -2)
        if array is not None and not type.axes and array.ndim > rank:
            array = array[..., 0]
        for index in np.ndindex(*type.axes):
            view = array
            for i in index:
                view = at(view, i)
            yield text + "".join(f"[{i}]" for i in index), view


def block_scalars(block, array=None, rank=1):
    """As `scalars`, with whether each thread has its own."""
    items = array
    if block.head:
        for text, view in scalars(block, block.head, block.name, array, 1):
            yield text, view, False
        items, rank = array if array is None else array["items"][0], 1
    is_array = block.kind != "uniform"
    for text, view in scalars(
        block, block.element, f"{block.name}.items{'[i]' * is_array}", items, rank
    ):
        yield text, view, is_array


def write_kernel(case):
    lines, seen = [], count()
    for block in case.blocks:
        for k, (text, _, each) in enumerate(block_scalars(block)):
            if block.kind == "uniform":
                lines.append(f"if (i == 0) seen[{next(seen)}] = float({text});")
            else:
                lines.append(f"{'' if each else 'if (i == 0)'} {text} += {text} + {k} + i;")
    return "\n".join(
        [
            "#version 450\nlayout(local_size_x = 1) in;",
            *case.structs,
            *(block.declare(i) for i, block in enumerate(case.blocks)),
            f"layout(binding = {len(case.blocks)}) buffer Seen {{ float seen[]; }};",
            "void main() { int i = int(gl_GlobalInvocationID.x);",
            *lines,
            "}",
        ]
    )


# ---- The C API, called with none of the package's code ----

IN, INOUT = 1, 3
DESCRIBED = 2
TYPES = ["V", "b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]


class Array(ctypes.Structure):
    pass


Array._fields_ = [
    ("type", c_int),
    ("rank", c_uint32),
    ("shape", POINTER(c_size_t)),
    ("strides", POINTER(c_ssize_t)),
    ("item_size", c_size_t),
    ("fields", POINTER(Array)),
    ("field_count", c_size_t),
    ("name", c_char_p),
    ("offset", c_size_t),
    ("flags", c_uint32),
]


class Arg(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("type", c_int),
        ("name", c_char_p),
        ("data", c_void_p),
        ("count", c_uint64),
        ("element_size", c_uint64),
        ("offset", c_uint64),
        ("array", POINTER(Array)),
        ("flags", c_uint64),
    )


def describe(dtype, shape, **more):
    fields = [
        describe(field.base, field.shape, name=name.encode(), offset=offset)
        for name, (field, offset) in (dtype.fields or {}).items()
    ]
    return Array(
        type=0 if fields else TYPES.index(dtype.str[1:]),
        rank=len(shape),
        shape=(c_size_t * len(shape))(*shape),
        item_size=dtype.itemsize,
        fields=(Array * len(fields))(*fields),
        field_count=len(fields),
        flags=dtype.byteorder == ">",
        **more,
    )


def run_from_c(library, source, threads, arrays, inputs):
    """`arrays` are NumPy's, by name. Gives the message of a failure, or None."""
    args = (Arg * len(arrays))()
    for arg, (name, array) in zip(args, arrays.items(), strict=True):
        strides = (c_ssize_t * array.ndim)(*array.strides)
        arg.array = ctypes.pointer(describe(array.dtype, array.shape, strides=strides))
        arg.kind, arg.name = IN if name in inputs else INOUT, name.encode()
        arg.data, arg.flags = array.ctypes.data, DESCRIBED
    library.shoal_error.restype = c_char_p
    sizes = c_size_t(len(args)), c_size_t(ctypes.sizeof(Arg))
    failed = library.shoal_run(source.encode(), c_uint64(threads), args, *sizes)
    return library.shoal_error().decode() if failed else None


@pytest.fixture(scope="module")
def library(build, tmp_path_factory):
    """A copy, since the package may use the library itself, and must keep its context."""
    library = ctypes.CDLL(shutil.copy(build / "libshoal.so", tmp_path_factory.mktemp("library")))
    yield library
    library.shoal_context_destroy(None)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + SEED_COUNT))
def test_one_answer(build, library, seed):
    case = Case(seed)
    source = write_kernel(case)
    kernel = shoal.Kernel(source)
    given, expected, views, ranks, seen = {}, {}, {}, {}, []
    for block in case.blocks:
        name = block.name
        dtype, outer = case.choose_form(block, kernel.dtype(name))
        given[name], views[name] = case.make_view(dtype, outer)
        ranks[name] = len(outer)
        for _, view, _ in block_scalars(block, views[name](given[name]), len(outer)):
            view[...] = case.random.integers(0, 1000, view.shape)
        expected[name] = given[name].copy()
        found = block_scalars(block, views[name](expected[name]), len(outer))
        for k, (_, view, _) in enumerate(found):
            if block.kind == "uniform":
                seen.append(view.item())
            else:
                view[...] = 2 * view + k + np.arange(view.size).reshape(view.shape)
    uniform = case.blocks[-1].name

    for interface in ("Python", "C"):
        memory = {name: bytes.copy() for name, bytes in given.items()}
        arrays = {name: views[name](bytes) for name, bytes in memory.items()}
        arrays["seen"] = np.zeros(len(seen), "f4")
        if interface == "Python":
            kernel(threads=THREADS, **arrays)
        else:
            assert run_from_c(library, source, THREADS, arrays, [uniform]) is None
        assert arrays["seen"].tolist() == seen, interface
        for name in given:  # all that lies round and between the scalars must be untouched too
            assert_array_equal(memory[name], expected[name], f"{name} from {interface}")

    Path("k.comp").write_text(source)
    words = ["run", "k.comp", f"--threads={THREADS}", f"--size=seen={len(seen)}"]
    for name, bytes in given.items():
        np.save(name, views[name](bytes))
        words += [f"--in={name}={name}.npy"] + [f"--out={name}={name}.npy"] * (name != uniform)
    subprocess.run([build / "shoal", *words, "--out=seen=seen.npy"], check=True, timeout=120)
    assert np.load("seen.npy").tolist() == seen
    for block in case.blocks[:-1]:
        name = block.name
        ours = block_scalars(block, views[name](expected[name]), ranks[name])
        theirs = block_scalars(block, np.load(f"{name}.npy"), ranks[name])
        for (text, wanted, _), (_, saved, _) in zip(ours, theirs, strict=True):
            assert_array_equal(saved, wanted, f"{text} from the command")
