"""All the delay arcs of a cell, including those through which no path is timed."""

from atlas_cli.core.timing.design.liberty.cell import Arc, Cell
from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.core.timing.lowering.connecting.cells import CellTiming
from atlas_cli.core.timing.lowering.connecting.kinds import (
    EVERY,
    NEGATIVE,
    POSITIVE,
    TO,
    ArcKind,
    lane_tables,
)

_SENSES = {Sense.POSITIVE: POSITIVE, Sense.NEGATIVE: NEGATIVE, Sense.NON_UNATE: EVERY, None: EVERY}


def delay_arcs(cell: Cell, timing: CellTiming) -> list[tuple[Arc, ArcKind]]:
    """In the library's order. `timing` is the cell's with no constants, which lacks presets and clears."""
    timed = {kind.origin.arc: kind for _, _, kind in timing.arcs if kind.origin}
    delays = (arc for arc in cell.arcs if any(arc.delay) and arc.source != arc.target)
    return [(arc, timed.get(arc) or _untimed(arc)) for arc in delays]


def _untimed(arc: Arc) -> ArcKind:
    edges = _SENSES[arc.sense] & sum(TO[edge] for edge, table in enumerate(arc.delay) if table)
    return ArcKind(edges, edges, delay=lane_tables(arc.delay), slew=lane_tables(arc.slew))
