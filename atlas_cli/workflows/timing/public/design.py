"""`TimedDesign`: a design in memory that Python asks about and edits by name."""

from atlas_cli.core.progress import Progress, silent
from atlas_cli.workflows.timing.backends import open_backend
from atlas_cli.workflows.timing.design.sources import Sources
from atlas_cli.workflows.timing.edits.editing import Editor
from atlas_cli.workflows.timing.file_lists import Files
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.public.editing import Editing
from atlas_cli.workflows.timing.public.exports import Exports
from atlas_cli.workflows.timing.public.questions import Questions
from atlas_cli.workflows.timing.timer import Timer


class TimedDesign(Questions, Editing, Exports):
    """Made by `load_design`. Times are in ns and capacitances in pF. One thread uses it at a time.

    Edits take effect, together, at the next question. Its answer is that of a fresh import.
    """


def load_design(
    liberty: Files,
    verilog: Files,
    sdc: Files = (),
    *,
    top: str | None = None,
    spef: Files = (),
    wires: str = "rc",
    backend: str = "cpu",
    threads: int | None = None,
    progress: Progress = silent,
) -> TimedDesign:
    """Import a design as `atlas timing import` does, and keep it in memory, timed."""
    sources = Sources.of(liberty, verilog, sdc, top, spef, wires)
    engine = open_backend(backend, threads=threads)
    timer = Timer.open(sources, engine, Phases(progress), keep_sources=True, incremental=True)
    return TimedDesign(Editor(timer, progress), progress)
