"""What a command sets going before its heavy imports. This module must itself stay light."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


def start_gpu(backend: str) -> None:
    """The driver needs some tenths of a second to make a context, and needs nothing from Python meanwhile."""
    if backend != "cpu":
        from atlas_cli.backends.cuda.device import begin_opening

        begin_opening()


def keep_freed_memory(*, of_any_size: bool) -> None:
    """Sets the allocator of the whole process to reuse what is freed, and not to hand it back at once."""
    from atlas_cli import _native

    _native.keep_freed_memory(of_any_size=of_any_size)


@contextmanager
def reading_early(
    liberty: Sequence[Path] | None,
    verilog: Sequence[Path] | None,
    sdc: Sequence[Path] | None,
    spef: Sequence[str] | None,
) -> Iterator[None]:
    """For a process that handles one design and ends. A library must leave these settings to its caller."""
    if not (liberty and verilog):
        yield
        return
    from atlas_cli.workflows.timing.design.starting import started_readers

    # A SPEF file's arrays grow to hundreds of megabytes, and the holes left behind would raise the peak.
    keep_freed_memory(of_any_size=not spef)
    gc.set_threshold(200_000)  # modules and library cells are many objects, and hardly any is garbage
    with started_readers(liberty, verilog, sdc or ()):
        yield
