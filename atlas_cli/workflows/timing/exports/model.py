"""Writing the timing model of a design, which is timed once more, without its surroundings."""

from pathlib import Path

from atlas_cli.backends.backend import Backend
from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.exports.model.context import dropped_constraints, without_context
from atlas_cli.core.timing.exports.model.extract import extract_model
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.formats.liberty.model import model_text
from atlas_cli.workflows.timing.design.compiling import lower_design
from atlas_cli.workflows.timing.design.sources import SourceDesign
from atlas_cli.workflows.timing.exports.files import write_pieces


def write_timing_model(
    source: SourceDesign,
    backend: Backend,
    path: Path,
    library_name: str | None = None,
    cell_name: str | None = None,
) -> tuple[Notice, ...]:
    """The cell is by default named as the top module, and the library as the cell. Returns the warnings."""
    cell_name = cell_name or source.design.name
    design, constraints = source.design, without_context(source.design, source.constraints)
    lowered, wired = lower_design(design, constraints, source.routing)
    with backend.open(lowered.problem, incremental=False) as session:
        session.propagate()
        model = extract_model(Timed(design, constraints, lowered, session.view()))
    write_pieces(path, map(str.encode, model_text(model, library_name or cell_name, cell_name)))
    return (
        *wired.notices,
        *lowered.notices,
        *dropped_constraints(design, source.constraints),
        *model.warnings,
    )
