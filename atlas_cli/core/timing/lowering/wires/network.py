"""The parasitics of all blocks as one network of n points, joined where their files meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.lowering.wires import codes
from atlas_cli.core.timing.lowering.wires.terminals import Block


@dataclass(frozen=True, eq=False)
class Network:
    capacitance: Reals  # [n, analysis] of the wires alone
    resistor_nodes: Ints  # [r, 2]
    resistance: Reals  # [r, analysis]
    point_part: Ints  # [n] the lowest point that resistors connect it to
    pin_point: Ints  # [P] or NONE
    net_part: Ints  # [N] the part that its first driver is on, or NONE
    pin_is_reached: Flags  # [P] on that part
    pin_is_bare: Flags  # [P] in a stretch of its net that no file describes


def join_blocks(design: Design, blocks: Sequence[Block]) -> Network:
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

    seams = _Seams(design, boundary, segment, first_point=int(firsts[-1]))
    shorts = seams.shorts(boundary[boundary >= 0], point[boundary >= 0])
    pin_is_bare = seams.attach_bare_pins(pin_point)
    capacitance = np.concatenate(
        [*(block.parasitics.capacitance for block in blocks), np.zeros((seams.count, 2))]
    )
    nodes = np.concatenate([*(block.parasitics.resistor_nodes + first for block, first in placed), shorts])
    resistance = np.concatenate([*(block.parasitics.resistance for block in blocks), np.zeros(shorts.shape)])

    return connect(design, capacitance, nodes, resistance, pin_point, pin_is_bare)


def connect(
    design: Design, capacitance: Reals, nodes: Ints, resistance: Reals, pin_point: Ints, pin_is_bare: Flags
) -> Network:
    """Finds what each net's driver reaches."""
    point_part = _native.connected_parts(len(capacitance), nodes.ravel())
    pin_part = np.append(point_part, np.int32(NONE))[pin_point]
    net_part = np.full(design.net_count + 1, NONE, np.int32)
    drivers = np.flatnonzero(design.drives() & (pin_part != NONE))[::-1]
    net_part[design.pin_net[drivers]] = pin_part[drivers]
    is_reached = (pin_part != NONE) & (pin_part == net_part[design.pin_net])
    return Network(
        capacitance, nodes, resistance, point_part, pin_point, net_part[:-1], is_reached, pin_is_bare
    )


class _Seams:
    """The boundary pins that files end on. They cut nets into stretches, each described by one file or none.

    Each seam gets a point. So does each bare stretch beside one, as an ideal wire.
    """

    def __init__(self, design: Design, boundary: Ints, segment: Ints, first_point: int) -> None:
        tree = design.hierarchy
        self._pin_segment = tree.pin_segment
        self._first_point = first_point
        self._seams = np.unique(boundary[boundary >= 0])
        sides = np.stack([tree.boundary_inside, tree.boundary_outside], axis=1)
        passes = np.delete(sides, self._seams, axis=0)
        aliases = np.stack([np.arange(len(tree.segment_alias), dtype=np.int32), tree.segment_alias], axis=1)
        joins = np.concatenate([passes[passes[:, 1] != UNCONNECTED], aliases])
        self._stretch = np.append(_native.connected_parts(len(aliases), joins.ravel()), np.int32(NONE))
        self._beside = self._stretch[sides[self._seams]]  # [seams, 2]
        bare = np.setdiff1d(self._beside[self._beside != NONE], self._stretch[segment])
        self.count = len(self._seams) + len(bare)
        self._bare_point = np.full(len(self._stretch), NONE, np.int32)
        self._bare_point[bare] = first_point + np.arange(len(self._seams), self.count)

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


def _described_twice(design: Design, blocks: Sequence[Block], pin: int) -> AtlasError:
    places = [
        block.parasitics.place_of(at) for block in blocks for at in np.flatnonzero(block.pin == pin).tolist()
    ]
    message = f"{places[-1]}: pin {design.pin_name(pin)!r} is already on a net at {places[0]}"
    return AtlasError(codes.WRONG_SPEF, message, "give one file for each block, and one corner at a time")
