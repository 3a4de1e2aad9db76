"""The power of a timed design, for which its libraries are read again."""

from pathlib import Path
from weakref import WeakKeyDictionary

from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.power import CellPower
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports.power.estimate import estimate_power
from atlas_cli.core.timing.exports.power.record import DesignPower
from atlas_cli.formats.liberty.libraries import LARGEST_FILE
from atlas_cli.formats.liberty.power import library_changed, read_power
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.exports.timed import timed_by
from atlas_cli.workflows.timing.timer import Timer

# Scripts ask again and again. An estimate lasts as long as the timing behind it, and a table as its cell.
_estimates: WeakKeyDictionary[Inspection, DesignPower] = WeakKeyDictionary()
_tables: WeakKeyDictionary[Cell, CellPower] = WeakKeyDictionary()


def find_power(timer: Timer) -> DesignPower:
    if timer.inspection not in _estimates:
        timed = timed_by(timer)
        _estimates[timer.inspection] = estimate_power(timed, _cell_powers(timed.design))
    return _estimates[timer.inspection]


def _cell_powers(design: Design) -> list[CellPower]:
    for library in design.libraries:
        cells = [
            cell
            for cell in design.cells
            if (cell.file, cell.library) == (library.file, library.name) and cell not in _tables
        ]
        if cells:
            path = Path(library.path)  # a pipe that has been read would be waited on for ever
            if not path.is_file() or path.stat().st_mtime_ns != library.modified_ns:
                raise library_changed(library)
            text = read_input(path, LARGEST_FILE)
            _tables.update(zip(cells, read_power(text, library, cells), strict=True))
    return [_tables.get(cell) or CellPower(voltages=(0.0,) * len(cell.pins)) for cell in design.cells]
