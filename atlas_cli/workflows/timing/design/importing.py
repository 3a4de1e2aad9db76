"""`atlas timing import`: from Liberty, Verilog, SDC and SPEF files to a problem file."""

from pathlib import Path

from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.lowering.summary import ImportSummary, summarize
from atlas_cli.workflows.files import require_distinct
from atlas_cli.workflows.timing.design.compiling import compile_sources
from atlas_cli.workflows.timing.design.netlists import label
from atlas_cli.workflows.timing.design.sources import Sources
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.problems import save_design


def import_to_file(sources: Sources, out: Path, progress: Progress = silent) -> ImportSummary:
    require_distinct(sources.files, [out])
    phases = Phases(progress)
    made = compile_sources(sources, phases)
    with phases.timed("write", "writing the problem"):
        save_design(out, made.compiled)
    assert made.compiled.provenance
    return summarize(
        made.source.design,
        made.source.constraints,
        made.lowered,
        made.wired.summary,
        label(out),
        phases.seconds,
        made.compiled.provenance,
    )
