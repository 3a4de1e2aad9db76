"""The parasitics of all SPEF files as one RC network for each net, joined where the files meet.

A point is a node of such a network, to tell it from a node of the timing graph.
"""

from collections.abc import Sequence

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.lowering.numbering import marked, where
from atlas_cli.core.timing.lowering.wires import codes
from atlas_cli.core.timing.lowering.wires.terminals import ScopeTerminals


@frozen(eq=False)
class Network:
    """n points and r resistors. Values have one column, or two where min and max differ."""

    net_extent: Ints  # [N, 4] a net's first point, its number of points, and the same of its resistors
    capacitance: Reals  # [n, columns] of the wires alone
    resistor_points: Ints  # [r, 2]
    resistance: Reals  # [r, columns]
    pin_point: Ints  # [P] or NONE
    pin_is_bare: Flags  # [P] in a stretch of its net that no file describes
    weightless_pins: int = 0  # the pins numbered below this load their driver, but add no delay to their wire


def join_blocks(design: Design, blocks: Sequence[ScopeTerminals]) -> Network:
    firsts = np.cumsum([0, *(len(block.parasitics.capacitance) for block in blocks)], dtype=np.int32)
    placed = list(zip(blocks, firsts, strict=False))
    point = np.concatenate([block.parasitics.terminal_node + first for block, first in placed])
    pin, boundary, segment = (
        np.concatenate([getattr(block, field) for block in blocks])
        for field in ("pin", "boundary", "segment")
    )
    pin_point = np.full(design.pin_count, NONE, np.int32)
    pin_point[pin[pin >= 0]] = point[pin >= 0]
    if len(repeated := np.flatnonzero((pin >= 0) & (pin_point[pin] != point))):
        raise _described_twice(design, blocks, int(pin[repeated[0]]))
    if len(blocks) == 1 and boundary.max() < 0 and np.bincount(blocks[0].net + 1)[1:].max() == 1:
        return _in_place(design, blocks[0], pin_point)

    seams = _Seams(design, boundary, segment, first_point=int(firsts[-1]))
    shorts = seams.shorts(boundary[boundary >= 0], point[boundary >= 0])
    pin_is_bare = seams.attach_bare_pins(pin_point)
    files = [block.parasitics for block in blocks]
    columns = max(file.capacitance.shape[1] for file in files)

    def rows(values: list[Reals], zeros: int) -> Reals:
        wide = (np.broadcast_to(each, (len(each), columns)) for each in values)
        return np.concatenate([*wide, np.zeros((zeros, columns))])

    point_nets = (np.repeat(block.net, np.diff(block.parasitics.net_node_start)) for block in blocks)
    return grouped_by_net(
        design,
        np.concatenate([*point_nets, seams.point_net]),
        rows([file.capacitance for file in files], len(seams.point_net)),
        np.concatenate([*(block.parasitics.resistor_nodes + first for block, first in placed), shorts]),
        rows([file.resistance for file in files], len(shorts)),
        pin_point,
        pin_is_bare,
    )


def _in_place(design: Design, block: ScopeTerminals, pin_point: Ints) -> Network:
    """One file that has each net whole needs no copy, and on a large design it is most of the memory."""
    file, used = block.parasitics, block.net != NONE
    extent = np.zeros((design.net_count, 4), np.int32)
    for column, start in (0, file.net_node_start), (2, file.net_resistor_start):
        extent[block.net[used], column] = start[:-1][used]
        extent[block.net[used], column + 1] = np.diff(start)[used]
    none_bare = np.zeros(design.pin_count, np.bool_)
    return Network(extent, file.capacitance, file.resistor_nodes, file.resistance, pin_point, none_bare)


def grouped_by_net(
    design: Design,
    point_net: Ints,
    capacitance: Reals,
    resistor_points: Ints,
    resistance: Reals,
    pin_point: Ints,
    pin_is_bare: Flags,
) -> Network:
    """From points and resistors in any order. Those of no net, NONE, are never read."""
    points, point_start = _native.group_by_key(point_net + 1, design.net_count + 1)
    resistors, resistor_start = _native.group_by_key(
        point_net[resistor_points[:, 0]] + 1, design.net_count + 1
    )
    moved = np.full(len(points) + 1, NONE, np.int32)
    moved[points] = np.arange(len(points), dtype=np.int32)
    extent = [each for start in (point_start, resistor_start) for each in (start[1:-1], np.diff(start[1:]))]
    return Network(
        np.stack(extent, axis=1, dtype=np.int32),
        capacitance[points],
        moved[resistor_points[resistors]],
        resistance[resistors],
        moved[pin_point],
        pin_is_bare,
    )


class _Seams:
    """The boundary pins that files end on. They cut nets into stretches, each described by one file or none.

    Each seam gets a point. So does each bare stretch beside one, as an ideal wire.
    """

    def __init__(self, design: Design, boundary: Ints, segment: Ints, first_point: int) -> None:
        tree = design.hierarchy
        self._pin_segment = tree.pin_segment
        self._first_point = first_point
        self._seams = where(marked(boundary[boundary >= 0], len(tree.boundary_inside)))
        sides = np.stack([tree.boundary_inside, tree.boundary_outside], axis=1)
        passes = np.delete(sides, self._seams, axis=0)
        aliases = np.stack([np.arange(len(tree.segment_alias), dtype=np.int32), tree.segment_alias], axis=1)
        joins = np.concatenate([passes[passes[:, 1] != UNCONNECTED], aliases])
        self._stretch = np.append(_native.connected_parts(len(aliases), joins.ravel()), np.int32(NONE))
        self._beside = self._stretch[sides[self._seams]]  # [seams, 2]
        count = len(self._stretch)  # the last stands for NONE
        bare = np.flatnonzero((marked(self._beside, count) & ~marked(self._stretch[segment], count))[:-1])
        self.point_net = tree.segment_net[np.append(tree.boundary_inside[self._seams], bare)]
        self._bare_point = np.full(len(self._stretch), NONE, np.int32)
        self._bare_point[bare] = first_point + np.arange(len(self._seams), len(self.point_net))

    def shorts(self, boundary: Ints, point: Ints) -> Ints:
        """[k, 2] from each seam's point to the terminals on it, and to the bare stretches beside it."""
        bare = self._bare_point[self._beside]
        seam = np.append(np.searchsorted(self._seams, boundary), np.nonzero(bare != NONE)[0])
        return np.stack(
            [self._first_point + seam, np.append(point, bare[bare != NONE])], axis=1, dtype=np.int32
        )

    def attach_bare_pins(self, pin_point: Ints) -> Flags:
        bare = self._bare_point[self._stretch[self._pin_segment]]
        is_bare: Flags = bare != NONE
        pin_point[is_bare] = bare[is_bare]
        return is_bare


def _described_twice(design: Design, blocks: Sequence[ScopeTerminals], pin: int) -> AtlasError:
    places = [
        block.parasitics.place_of(at) for block in blocks for at in np.flatnonzero(block.pin == pin).tolist()
    ]
    message = f"{places[-1]}: pin {design.pin_name(pin)!r} is already on a net at {places[0]}"
    return AtlasError(codes.WRONG_SPEF, message, "give one file for each block, and one corner at a time")
