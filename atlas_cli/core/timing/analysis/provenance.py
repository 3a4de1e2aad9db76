"""What was timed: the input files, the wire model and the import's warnings. A problem file carries it."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.storage import ArrayReader, flattened
from atlas_cli.core.timing.arrays import Array, Bytes

VERSION = 1
_PREFIX = "provenance"


@frozen
class InputFiles:
    """Each as the user named it. A block's parasitics are written `INSTANCE=FILE`."""

    liberty: tuple[str, ...]
    verilog: tuple[str, ...]
    sdc: tuple[str, ...]
    spef: tuple[str, ...]


@frozen
class WireCoverage:
    model: str  # "ideal", "lumped" or "rc"
    wire_load: str | None  # the library's wire-load model, where the wires are estimated from one
    covered_nets: int | None  # the signal nets that the SPEF describes; None without SPEF
    nets: int | None  # all signal nets; likewise


@frozen
class Provenance:
    """Its field names are JSON keys, in the reports and in the problem file."""

    files: InputFiles
    wires: WireCoverage
    warnings: tuple[Notice, ...]


@frozen
class _Stored:
    json: Bytes  # UTF-8


def provenance_arrays(provenance: Provenance) -> dict[str, Array]:
    text = json.dumps(asdict(provenance)).encode()
    return flattened(_Stored(np.frombuffer(text, np.uint8)), _PREFIX, VERSION)


def read_provenance(arrays: Mapping[str, Array], file: str) -> Provenance | None:
    """None for a file from a release that did not record it."""
    reader = ArrayReader(arrays, _PREFIX, file)
    stored = reader.read(_Stored, VERSION)
    if stored is None:
        return None
    reader.check({})
    try:
        return _parsed(json.loads(stored.json.tobytes()))
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
        reader.refuse("json", "is not a record of the input files, the wires and the warnings")


def _parsed(document: Any) -> Provenance:
    """Every value is converted to its type, so that a damaged record cannot trouble a report."""
    files = InputFiles(**{kind: tuple(map(str, names)) for kind, names in document["files"].items()})
    wires = document["wires"]
    counts = (None, None) if wires["nets"] is None else (int(wires["covered_nets"]), int(wires["nets"]))
    warnings = tuple(
        Notice(str(each["code"]), str(each["message"]), _text(each["hint"])) for each in document["warnings"]
    )
    return Provenance(files, WireCoverage(str(wires["model"]), _text(wires["wire_load"]), *counts), warnings)


def _text(value: object) -> str | None:
    return None if value is None else str(value)
