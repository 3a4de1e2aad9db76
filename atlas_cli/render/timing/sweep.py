"""A sweep as a report."""

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.sweep.record import Sweep
from atlas_cli.render.report import Report, fields_of
from atlas_cli.render.timing.sweep_text import sweep_blocks


def sweep_report(sweep: Sweep, error: AtlasError | None) -> Report:
    return Report(lambda: _document(sweep), lambda: sweep_blocks(sweep), sweep.warnings, error)


def _document(sweep: Sweep) -> dict[str, object]:
    document = fields_of(sweep)
    for corner in document["corners"]:
        del corner["paths"], corner["latest_arrivals"]
    return document
