"""A library whose min paths take their numbers from another one, as `read_liberty -min` asks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Arc, Cell
from atlas_cli.core.timing.design.liberty.library import Library, find_cell
from atlas_cli.core.timing.edits.cells import in_pin_order, matching_arcs
from atlas_cli.core.timing.edits.codes import CORNERS_DIFFER

_MIN_CHECKS = ("hold", "removal", "non_seq_hold")


def with_min_tables(library: Library, min_libraries: Sequence[Library]) -> Library:
    """A cell that none of `min_libraries` has stays as it is."""
    return replace(library, cells=_MergedCells(library.cells, min_libraries))


class _MergedCells(Mapping[str, Cell]):
    def __init__(self, cells: Mapping[str, Cell], min_libraries: Sequence[Library]) -> None:
        self._cells, self._min_libraries = cells, min_libraries
        self._merged: dict[str, Cell] = {}

    def __getitem__(self, name: str) -> Cell:
        if name not in self._merged:
            slow, fast = self._cells[name], find_cell(self._min_libraries, name)
            self._merged[name] = _merged_cell(slow, fast) if fast else slow
        return self._merged[name]

    def __contains__(self, name: object) -> bool:
        return name in self._cells

    def __iter__(self) -> Iterator[str]:
        return iter(self._cells)

    def __len__(self) -> int:
        return len(self._cells)


def _merged_cell(slow: Cell, other: Cell) -> Cell:
    fast = in_pin_order(other, slow)
    arcs = matching_arcs(slow, fast) if fast else None
    if fast is None or arcs is None:
        message = f"{other.file}:{other.line}: {other.name} has other pins, logic or arcs than in {slow.file}"
        raise AtlasError(CORNERS_DIFFER, message, "time the two libraries as two corners")
    pins = (
        replace(pin, capacitance=((rise[0], pin.capacitance[0][1]), (fall[0], pin.capacitance[1][1])))
        for pin, (rise, fall) in zip(slow.pins, (pin.capacitance for pin in fast.pins), strict=True)
    )
    return replace(slow, pins=tuple(pins), arcs=tuple(_merged_arc(arc, arcs[arc]) for arc in slow.arcs))


def _merged_arc(slow: Arc, fast: Arc) -> Arc:
    """Min paths take an arc's retaining tables where it has them, so that is where the fast ones go."""
    if slow.kind.startswith(_MIN_CHECKS):
        return replace(slow, constraint=fast.constraint)
    delay, slew = (
        (retained[0] or usual[0], retained[1] or usual[1])
        for retained, usual in ((fast.retain_delay, fast.delay), (fast.retain_slew, fast.slew))
    )
    return replace(slow, retain_delay=delay, retain_slew=slew)
