"""A timing run as a report."""

from dataclasses import asdict, replace
from typing import Any

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.paths.record import TimingPath
from atlas_cli.core.timing.analysis.summary.record import TimingRun
from atlas_cli.render.report import Report, fields_of
from atlas_cli.render.timing.summary import run_blocks

_DELAYS = ("latency", "source_latency", "delay", "drive_delay", "path_delay")
_TIMES = ("time", "slew", "arrival", "required", "slack", *_DELAYS)
_WITH_UNIT = {"load": "load_pf", **{name: f"{name}_ns" for name in _TIMES}}


def run_report(run: TimingRun, error: AtlasError | None = None, *, summary: bool = True) -> Report:
    return Report(lambda: _document(run), lambda: run_blocks(run, summary=summary), run.warnings, error)


def _document(run: TimingRun) -> dict[str, object]:
    document = fields_of(replace(run, paths=(), explanations=()))
    document["paths"] = [_path_document(path) for path in run.paths]
    document["explanations"] = [
        asdict(replace(each, path=None)) | {"path": each.path and _path_document(each.path)}
        for each in run.explanations
    ]
    return document


def _path_document(path: TimingPath) -> dict[str, Any]:
    ends = {"startpoint": path.startpoint, "endpoint": path.endpoint, "arrival_ns": path.arrival}
    document = asdict(path, dict_factory=lambda pairs: {_WITH_UNIT.get(key, key): v for key, v in pairs})
    del document["adjustments"]
    return ends | document | {"adjustments_ns": dict(path.adjustments)}
