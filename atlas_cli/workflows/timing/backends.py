"""Choosing a backend. The one that is asked for is the one that runs: there is no fallback."""

import os

from atlas_cli.backends.backend import Backend
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.problem.record import Graph, LutBank, Problem, State
from atlas_cli.core.timing.problem.values import Values


def open_backend(
    name: str = "cpu", *, precision: str = "f64", threads: int | None = None, device: int = 0
) -> Backend:
    """The backend `cpu`, `cuda`, or `gpu`, which is the first GPU backend whose device passes a self-test.

    `threads` is for the CPU, and `device` is the ordinal of a GPU.
    """
    backend = start_backend(name, precision=precision, threads=threads, device=device)
    backend._wait()
    return backend


def start_backend(
    name: str, *, precision: str = "f64", threads: int | None = None, device: int = 0
) -> Backend:
    """As `open_backend`, but a GPU gets ready in the background, and any failure comes with its first use."""
    if name not in ("cpu", "cuda", "gpu"):
        raise AtlasError(codes.USAGE, f"the backend is {name!r}, but must be cpu, cuda or gpu")
    if precision not in ("f64", "f32"):
        raise AtlasError(codes.USAGE, f"the precision is {precision!r}, but must be f64 or f32")
    if name != "cpu":
        from atlas_cli.backends.cuda.backend import CudaBackend
        from atlas_cli.workflows.kernels import kernel_library

        return CudaBackend(kernel_library(), device, precision, tested=name == "gpu")
    if precision != "f64":
        hint = "leave out --precision, or add --backend cuda"
        raise AtlasError(codes.BACKEND_UNAVAILABLE, "the CPU backend has no f32 mode", hint)
    from atlas_cli.backends.cpu.backend import CpuBackend

    return CpuBackend(threads, os.environ.get("ATLAS_CPU_PATH", "").strip().lower() or None)


def propagate_levels(
    graph: Graph,
    lut_bank: LutBank,
    state: State,
    deterministic: bool = True,
    *,
    backend: Backend | str = "cpu",
) -> Values:
    """Open a problem, propagate it and read everything back.

    Every backend gives the same bits on every run, whatever `deterministic` says.
    """
    chosen = start_backend(backend) if isinstance(backend, str) else backend
    with chosen.open(Problem(graph, lut_bank, state), incremental=False) as session:
        session.propagate()
        return session.read()
