"""Just enough of libyaksa to move CuPy arrays. The environment variable LIBYAKSA names the library."""

import ctypes
import os
import time
from collections.abc import Callable, Sequence
from ctypes import byref, c_ssize_t, c_uint64, c_void_p

import cupy

BYTE = 6
REPLACE = c_uint64(10)

library = ctypes.CDLL(os.environ.get("LIBYAKSA", "libyaksa.so.0"))
library.dtpack_last_error.restype = ctypes.c_char_p


def call(name: str, *arguments: object) -> None:
    if getattr(library, name)(*arguments) != 0:
        raise RuntimeError(library.dtpack_last_error().decode())


def create(constructor: str, *arguments: object) -> c_uint64:
    made = c_uint64()
    call(f"yaksa_type_create_{constructor}", *arguments, None, byref(made))
    return made


def numbers(values: Sequence[int]) -> "ctypes.Array[c_ssize_t]":
    return (c_ssize_t * len(values))(*values)


def type_of_view(view: cupy.ndarray) -> c_uint64:
    """The view's elements in C's order, counted from its first."""
    datatype = create("contig", c_ssize_t(view.itemsize), c_uint64(BYTE))
    for length, stride in zip(view.shape[::-1], view.strides[::-1]):
        datatype = create("hvector", c_ssize_t(length), c_ssize_t(1), c_ssize_t(stride), datatype)
    return datatype


def type_of_views(array: cupy.ndarray, views: Sequence[cupy.ndarray]) -> c_uint64:
    """Several views of an array, one after another."""
    offsets = numbers([view.data.ptr - array.data.ptr for view in views])
    types = (c_uint64 * len(views))(*map(type_of_view, views))
    return create("struct", c_ssize_t(len(views)), numbers([1] * len(views)), offsets, types)


def type_of_rows(array: cupy.ndarray, rows: cupy.ndarray) -> c_uint64:
    """What `array.take(rows, axis=0)` gives."""
    offsets = numbers((rows * array.strides[0]).tolist())
    return create("hindexed_block", c_ssize_t(len(rows)), c_ssize_t(1), offsets, type_of_view(array[0]))


def transfers(array: cupy.ndarray, datatype: c_uint64, packed: cupy.ndarray) -> tuple[Callable[[], None], ...]:
    """A pack and an unpack, which take their turn on CuPy's current stream."""
    typed = (c_void_p(array.data.ptr), c_ssize_t(1), datatype, c_ssize_t(0))
    stream = (c_void_p(packed.data.ptr), c_ssize_t(packed.nbytes))
    rest = (byref(c_ssize_t()), None, REPLACE, byref(c_void_p(cupy.cuda.get_current_stream().ptr)))
    return (
        lambda: call("yaksa_pack_stream", *typed, *stream, *rest),
        lambda: call("yaksa_unpack_stream", *stream, *typed, *rest),
    )


def microseconds(work: Callable[[], object], calls: int = 20) -> float:
    """The best mean of calls that follow each other on the stream."""

    def sample() -> float:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        cupy.cuda.get_current_stream().synchronize()
        return (time.perf_counter() - start) / calls * 1e6

    return min(sample() for _ in range(6))


call("yaksa_init", None)
