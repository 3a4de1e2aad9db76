"""From a corners file to the sources of each corner."""

import os
from pathlib import Path

from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.formats import corners_toml
from atlas_cli.formats.corners_toml import CornerEntry, CornersFile
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.design.netlists import label
from atlas_cli.workflows.timing.design.parasitics import SpefFile
from atlas_cli.workflows.timing.design.sources import Sources


def read_corners(path: Path) -> dict[str, Sources]:
    """Paths are relative to the file. A missing one is refused now, before any corner is timed."""
    file = CornersFile(read_input(path, corners_toml.LARGEST_FILE), label(path))
    return {name: _sources(file, name, entry, path.parent) for name, entry in file.corners.items()}


def _sources(file: CornersFile, name: str, entry: CornerEntry, folder: Path) -> Sources:
    def found(written: str) -> Path:
        path = folder / os.path.expanduser(written)  # noqa: PTH111 (Path's raises for an unknown user)
        if not os.path.exists(path):  # noqa: PTH110 (it is false for any bad name)
            file.refuse(
                written, f"{label(path)} does not exist", "a path is relative to the corners file", name
            )
        return path

    def parasitics(written: str) -> SpefFile:
        instances, equals, path = written.partition("=")
        if equals and not os.path.lexists(folder / written):
            return SpefFile(found(path.strip()), instances.strip())
        return SpefFile(found(written))

    liberty, verilog, sdc = ([*map(found, each)] for each in (entry.liberty, entry.verilog, entry.sdc))
    return Sources(liberty, verilog, sdc, entry.top, [*map(parasitics, entry.spef)], WireModel(entry.wires))
