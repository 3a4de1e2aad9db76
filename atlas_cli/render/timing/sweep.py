"""A sweep as a report."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.sweep.record import Sweep
from atlas_cli.render.report import Report

if TYPE_CHECKING:
    from rich.console import RenderableType


def sweep_report(sweep: Sweep, error: AtlasError | None) -> Report:
    def text() -> Iterable["RenderableType"]:
        from atlas_cli.render.timing.sweep_text import sweep_blocks

        return sweep_blocks(sweep)

    return Report(lambda: _document(sweep), text, sweep.warnings, error)


def _document(sweep: Sweep) -> dict[str, object]:
    document = asdict(sweep)
    del document["warnings"]
    for corner in document["corners"]:
        del corner["paths"], corner["latest_arrivals"]
    return document
