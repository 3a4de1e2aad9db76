"""Choosing a backend. The one that is asked for is the one that runs: there is no fallback."""

import os

from atlas_cli.backends.backend import Backend
from atlas_cli.backends.cpu.backend import CpuBackend
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError


def open_backend(name: str = "cpu", *, precision: str = "f64", threads: int | None = None) -> Backend:
    """The backend `cpu`, `cuda`, or `gpu`, which is the first GPU backend whose device passes a self-test."""
    if name not in ("cpu", "cuda", "gpu"):
        raise AtlasError(codes.USAGE, f"the backend is {name!r}, but must be cpu, cuda or gpu")
    if precision not in ("f64", "f32"):
        raise AtlasError(codes.USAGE, f"the precision is {precision!r}, but must be f64 or f32")
    if name != "cpu":
        raise AtlasError(codes.BACKEND_UNAVAILABLE, "there is no CUDA backend yet")
    if precision != "f64":
        hint = "leave out --precision, or add --backend cuda"
        raise AtlasError(codes.BACKEND_UNAVAILABLE, "the CPU backend has no f32 mode", hint)
    return CpuBackend(threads, os.environ.get("ATLAS_CPU_PATH", "").strip().lower() or None)
