"""A periodic halo exchange of a CuPy array: all 26 faces, edges and corners in one pack and one unpack.

A program with MPI would send the message between the two. This checks the result, and times it beside CuPy's slices.
"""

from itertools import product

import cupy
from libyaksa import microseconds, transfers, type_of_views


def exchange(side: int, width: int) -> None:
    interior = cupy.random.default_rng(1).random((side, side, side))
    grid = cupy.pad(interior, width)

    # Along each axis, the low edge goes to the high halo, the middle to the middle, and the high edge to the low halo.
    sent = (slice(width, 2 * width), slice(width, -width), slice(-2 * width, -width))
    received = (slice(-width, None), slice(width, -width), slice(0, width))
    neighbours = [where for where in product(range(3), repeat=3) if where != (1, 1, 1)]
    edges = [grid[sent[x], sent[y], sent[z]] for x, y, z in neighbours]
    halos = [grid[received[x], received[y], received[z]] for x, y, z in neighbours]

    message = cupy.empty(sum(edge.size for edge in edges))
    pack, _ = transfers(grid, type_of_views(grid, edges), message)
    _, unpack = transfers(grid, type_of_views(grid, halos), message)

    def with_dtpack() -> None:
        pack()
        unpack()

    with_dtpack()
    if not cupy.array_equal(grid, cupy.pad(interior, width, mode="wrap")):
        raise SystemExit("the halos are wrong")

    parts = [cupy.empty_like(edge) for edge in edges]

    def with_slices() -> None:
        for target, source in [*zip(parts, edges), *zip(halos, parts)]:
            cupy.copyto(target, source)

    ours, theirs = microseconds(with_dtpack), microseconds(with_slices)
    print(f"| {side} | {width} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    print("| Side | Halo | dtpack (µs) | CuPy (µs) | Speed-up |\n| --- | --- | --- | --- | --- |")
    for size in (32, 128, 256, 512):
        exchange(size, 2)
