"""Times mpi4py-fft's transposes, and the whole transforms around them, in the format of the C benchmark."""

from collections.abc import Callable
from functools import partial

import numpy as np
from mpi4py import MPI
from mpi4py_fft import PFFT, DistArray, newDistArray

WORLD = MPI.COMM_WORLD
SAMPLES = 7
SAMPLE_SECONDS = 0.02


def slowest_rank_seconds(operation: Callable[[], object], calls: int) -> float:
    WORLD.Barrier()
    start = MPI.Wtime()
    for _ in range(calls):
        operation()
    return float(WORLD.allreduce(MPI.Wtime() - start, MPI.MAX))


def measure(name: str, size: int, operation: Callable[[], object]) -> None:
    calls = 1 + int(SAMPLE_SECONDS / slowest_rank_seconds(operation, 1))
    best = min(slowest_rank_seconds(operation, calls) for _ in range(SAMPLES)) / calls
    if WORLD.rank == 0:
        print(f"{name}\t{size}\t{best:.6e}")


def there_and_back(fft: PFFT, field: DistArray, result: DistArray) -> None:
    fft.backward(fft.forward(field), result)


def time_shape(*shape: int) -> None:
    fft = PFFT(WORLD, shape, dtype=np.complex128, planner_effort="FFTW_ESTIMATE")
    field, result = newDistArray(fft, False), newDistArray(fft, False)
    field[:] = np.random.default_rng(WORLD.rank).random(field.shape)
    # The last transfer is the one between ranks.
    transfer = fft.transfer[-1]
    before, after = (np.ones(part, np.complex128) for part in (transfer.subshapeA, transfer.subshapeB))
    name = " x ".join(map(str, shape))
    measure(f"Transpose of {name}", field.nbytes, partial(transfer.forward, before, after))
    measure(f"FFT of {name} and back", field.nbytes, partial(there_and_back, fft, field, result))
    if not np.allclose(field, result):
        raise SystemExit("the transform did not come back")
    fft.destroy()


def main() -> None:
    for shape in (64, 64), (512, 512), (32, 32, 32), (128, 128, 128):
        time_shape(*shape)
    if WORLD.rank == 0:
        print("verified")


if __name__ == "__main__":
    main()
