"""`atlas timing power`, `sdf` and `model`: each from source files to its result."""

from collections.abc import Sequence
from pathlib import Path

from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.exports.sdf.style import SdfStyle
from atlas_cli.core.timing.exports.summary import PowerSummary, Written
from atlas_cli.workflows.files import require_distinct
from atlas_cli.workflows.timing.backends import start_backend
from atlas_cli.workflows.timing.design.netlists import label
from atlas_cli.workflows.timing.design.sources import Sources, read_sources
from atlas_cli.workflows.timing.exports.model import write_timing_model
from atlas_cli.workflows.timing.exports.power import find_power
from atlas_cli.workflows.timing.exports.sdf import write_sdf
from atlas_cli.workflows.timing.exports.timed import timed_by
from atlas_cli.workflows.timing.phases import Phases
from atlas_cli.workflows.timing.timer import Timer


def power_from_sources(
    sources: Sources, backend: str, highest: int, instances: Sequence[str], progress: Progress
) -> PowerSummary:
    phases = Phases(progress)
    with Timer.open(sources, start_backend(backend), phases, keep_sources=True) as timer:
        with phases.timed("power", "estimating the power"):
            power = find_power(timer)
        return PowerSummary(
            timed_by(timer).design.name,
            power.total,
            power.groups,
            power.highest(highest),
            {name: power.instance(name) for name in instances},
            phases.with_total(),
            (*timer.warnings, *power.warnings),
        )


def sdf_from_sources(
    sources: Sources, backend: str, out: Path, style: SdfStyle, progress: Progress
) -> Written:
    require_distinct(sources.files, [out])
    phases = Phases(progress)
    with Timer.open(sources, start_backend(backend), phases, keep_sources=True) as timer:
        with phases.timed("write", "writing the delays"):
            write_sdf(timer, out, style)
        return Written(timed_by(timer).design.name, label(out), phases.with_total(), timer.warnings)


def model_from_sources(
    sources: Sources,
    backend: str,
    out: Path,
    library_name: str | None,
    cell_name: str | None,
    progress: Progress,
) -> Written:
    require_distinct(sources.files, [out])
    phases, engine = Phases(progress), start_backend(backend)
    source = read_sources(sources, phases)
    with phases.timed("write", "making the model"):
        on_model = write_timing_model(source, engine, out, library_name, cell_name)
    warnings = (*source.netlist_warnings, *source.constraint_warnings, *on_model)
    return Written(source.design.name, label(out), phases.with_total(), warnings)
