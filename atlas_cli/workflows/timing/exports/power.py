"""The power of a timed design, for which its libraries are read again."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from weakref import WeakKeyDictionary

from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.design.liberty.power import CellPower
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports.power.estimate import estimate_power
from atlas_cli.core.timing.exports.power.record import DesignPower
from atlas_cli.formats.liberty.groups import LARGEST_FILE
from atlas_cli.formats.liberty.power import library_changed, read_power
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.exports.timed import timed_by
from atlas_cli.workflows.timing.timer import Timer

_THREADS = 2  # unzipping and scanning run outside the interpreter lock, and each holds a whole file

# Scripts ask again and again. An estimate lasts as long as the timing behind it, and a table as its cell.
_estimates: WeakKeyDictionary[Inspection, DesignPower] = WeakKeyDictionary()
_tables: WeakKeyDictionary[Cell, CellPower] = WeakKeyDictionary()


def find_power(timer: Timer) -> DesignPower:
    if timer.inspection not in _estimates:
        timed = timed_by(timer)
        _estimates[timer.inspection] = estimate_power(timed, _cell_powers(timed.design))
    return _estimates[timer.inspection]


def _cell_powers(design: Design) -> list[CellPower]:
    unread = [cell for cell in design.cells if cell not in _tables]
    by_library = {
        library: cells
        for library in design.libraries
        if (cells := [cell for cell in unread if (cell.file, cell.library) == (library.file, library.name)])
    }
    with ThreadPoolExecutor(_THREADS) as pool:
        for cells, powers in zip(
            by_library.values(), pool.map(_read_again, by_library, by_library.values()), strict=True
        ):
            _tables.update(zip(cells, powers, strict=True))
    return [_tables.get(cell) or CellPower(voltages=(0.0,) * len(cell.pins)) for cell in design.cells]


def _read_again(library: Library, cells: list[Cell]) -> list[CellPower]:
    path = Path(library.path)  # a pipe that has been read would be waited on for ever
    if not path.is_file() or path.stat().st_mtime_ns != library.modified_ns:
        raise library_changed(library)
    return read_power(read_input(path, LARGEST_FILE), library, cells)
