"""The power of a timed design, for which its libraries are read again."""

from pathlib import Path

from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.power import CellPower
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports.power.estimate import DesignPower, estimate_power
from atlas_cli.formats.liberty.libraries import LARGEST_FILE
from atlas_cli.formats.liberty.power import library_changed, read_power
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.exports.timed import timed_by
from atlas_cli.workflows.timing.timer import Timer


def find_power(timer: Timer) -> DesignPower:
    timed = timed_by(timer)
    return estimate_power(timed, _cell_powers(timed.design))


def _cell_powers(design: Design) -> list[CellPower]:
    waiting = [cell for cell in design.cells if not cell.is_black_box]
    found: dict[Cell, CellPower] = {}
    for library in design.libraries:
        if cells := [cell for cell in waiting if (cell.file, cell.library) == (library.file, library.name)]:
            if not Path(library.path).is_file():  # a pipe that has been read would be waited on for ever
                raise library_changed(library)
            text = read_input(Path(library.path), LARGEST_FILE)
            found |= dict(zip(cells, read_power(text, library, cells), strict=True))
            waiting = [cell for cell in waiting if cell not in found]
    return [found.get(cell) or CellPower(voltages=(0.0,) * len(cell.pins)) for cell in design.cells]
