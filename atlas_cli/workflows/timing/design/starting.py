"""Setting the readers of a design's files going. Like all that it imports, it loads without numpy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path

from atlas_cli.workflows.timing.design.netlists import start_netlist
from atlas_cli.workflows.timing.design.read_ahead import ReadAhead
from atlas_cli.workflows.timing.design.shared_files import SharedFiles
from atlas_cli.workflows.timing.design.tcl_process import TclProcess, tcl_process

Readers = tuple[ReadAhead, TclProcess | None]

_running: ContextVar[Readers | None] = ContextVar("readers", default=None)


@contextmanager
def started_readers(
    liberty: Sequence[Path], verilog: Sequence[Path], sdc: Sequence[Path], shared: SharedFiles | None = None
) -> Iterator[Readers]:
    """Scans the libraries and the netlist in the background, and starts Tcl if there are constraints.

    A command enters this before its heavy imports, and `read_sources` then takes over the same readers.
    """
    if running := _running.get():
        _running.set(None)  # they serve one design
        with running[0]:  # lets go of the scanned files
            yield running
        return
    with ReadAhead(shared or SharedFiles()) as ahead:
        start_netlist(ahead, liberty, verilog)
        with tcl_process() if sdc else nullcontext() as tcl:
            outside = _running.set((ahead, tcl))
            try:
                yield ahead, tcl
            finally:
                _running.reset(outside)
