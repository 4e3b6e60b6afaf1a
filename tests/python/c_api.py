"""Launches through the shared library's C functions, with none of the package's code."""

import ctypes
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_ssize_t, c_uint32, c_uint64, c_void_p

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


def run(library, source, threads, arrays, inputs):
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
