"""Times libyaksa beside CuPy's strided copy and its `take`, on small and large arrays."""

from collections.abc import Callable, Iterator
from ctypes import c_uint64
from math import isqrt
from statistics import geometric_mean

import cupy
from libyaksa import microseconds, transfers, type_of_rows, type_of_view

Work = Callable[[], object]


def noise(dtype: str, *shape: int) -> cupy.ndarray:
    return cupy.random.default_rng(1).integers(1, 100, shape, dtype=cupy.int8).astype(dtype)


def views(size: int) -> Iterator[tuple[str, cupy.ndarray]]:
    """Each has about so many bytes."""
    for dtype in ("int8", "int16", "float32", "float64", "complex128"):
        count = size // cupy.dtype(dtype).itemsize
        side, edge = isqrt(count), round(count ** (1 / 3))
        yield f"every third {dtype}", noise(dtype, 3 * count)[::3]
        yield f"rows of 5 {dtype}", noise(dtype, count // 5, 8)[:, 1:6]
        yield f"rows of 100 {dtype}", noise(dtype, count // 100, 128)[:, :100]
        yield f"interior of {dtype}", noise(dtype, edge + 4, edge + 4, edge + 4)[2:-2, 2:-2, 2:-2]
        yield f"transposed {dtype}", noise(dtype, side, side).T
        yield f"permuted {dtype}", noise(dtype, edge, edge, edge).transpose(2, 0, 1)
        yield f"triples to planes of {dtype}", noise(dtype, count // 3, 3).T
        yield f"planes to triples of {dtype}", noise(dtype, 3, count // 3).T
        yield f"reversed {dtype}", noise(dtype, count)[::-1]


def compare(name: str, array: cupy.ndarray, datatype: c_uint64, packed: cupy.ndarray, *theirs: Work) -> list[float]:
    theirs[0]()
    expected = packed.copy()
    ours = transfers(array, datatype, packed)
    for step in (lambda: packed.fill(0), ours[0], lambda: array.fill(0), ours[1], theirs[0]):
        step()
    if not cupy.array_equal(packed, expected):
        raise SystemExit(f"{name} is wrong")
    times = [microseconds(work) for work in ours]
    ratios = [microseconds(work) / time for work, time in zip(theirs, times)]
    print(f"| {name} | {packed.nbytes} | " + " | ".join(f"{value:.2f}" for value in times + ratios) + " |")
    return ratios


def compare_view(name: str, view: cupy.ndarray) -> list[float]:
    packed = cupy.empty(view.shape, view.dtype)
    theirs = (lambda: cupy.copyto(packed, view), lambda: cupy.copyto(view, packed))
    return compare(name, view, type_of_view(view), packed, *theirs)


def compare_take(size: int, dtype: str, width: int, is_sorted: bool) -> list[float]:
    count = size // (width * cupy.dtype(dtype).itemsize)
    array, packed = noise(dtype, 4 * count, width), cupy.empty((count, width), dtype)
    rows = cupy.random.RandomState(1).permutation(4 * count)[:count]
    rows = cupy.sort(rows) if is_sorted else rows
    name = f"{'sorted' if is_sorted else 'shuffled'} rows of {width} {dtype}"
    theirs = (lambda: array.take(rows, axis=0, out=packed), lambda: array.__setitem__(rows, packed))
    return compare(name, array, type_of_rows(array, rows), packed, *theirs)


def main() -> None:
    print("| Layout | Bytes | Pack (µs) | Unpack (µs) | Pack, over CuPy | Unpack, over CuPy |\n" + "| --- " * 6 + "|")
    summary = []
    for size in (1 << 14, 1 << 20, 1 << 26):
        ratios = [ratio for name, view in views(size) for ratio in compare_view(name, view)]
        for dtype, width in (("float64", 1), ("float32", 3), ("float64", 16)):
            ratios += compare_take(size, dtype, width, True) + compare_take(size, dtype, width, False)
        summary.append(f"{size} bytes: mean {geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")
    print("", *summary, sep="\n")


if __name__ == "__main__":
    main()
