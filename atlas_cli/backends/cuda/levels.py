"""The launches that evaluate whole levels on a GPU, captured as CUDA graphs."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from itertools import pairwise

import numpy as np

from atlas_cli.backends.cuda.stream import Argument, Graph
from atlas_cli.backends.cuda.workspace import BLOCK, Workspace
from atlas_cli.backends.engine import portions
from atlas_cli.backends.packed_graph import ARC_CLASS, FIRST_ARC, FIRST_ROW, ROUTED
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Array, Flags, Ints
from atlas_cli.core.timing.problem.native import struct_type

_NODES_PER_BLOCK = BLOCK // 4
_PORTION_NODES, _PORTION_LEVELS = 1 << 25, 1 << 13  # one graph; some tens of milliseconds at most


@frozen
class Portion:
    first: int
    last: int
    launches: int
    graph: Graph


def level_launches(level_start: Ints, first: int, last: int, most: int) -> Iterator[tuple[int, int, int]]:
    """(first, last, widest) of each launch: one wide level, or a run with up to `most` nodes each."""
    widths = np.diff(level_start[first : last + 1])
    wide = widths > most
    cuts = np.flatnonzero(wide[1:] | wide[:-1]) + 1
    for begin, end in pairwise([0, *cuts.tolist(), last - first]):
        if widest := int(widths[begin:end].max()):
            yield first + begin, first + end, widest


def unpaired_classes(inputs: Mapping[str, Array]) -> Flags:
    """The classes whose tables must be bisected."""
    classes = inputs["classes"].view(struct_type("ArcClass")).ravel()
    thresholds = inputs["paired_classes"].view(struct_type("PairedClass"))["thresholds"]
    return np.asarray((thresholds == NONE) & (classes["wire"] == 0) & (classes["steps"] > 0))


class LevelGraphs:
    """`arguments` are those that every propagation kernel begins with."""

    def __init__(
        self, space: Workspace, precision: str, arguments: tuple[Argument, ...], unpaired: Flags | None
    ) -> None:
        """With no `unpaired`, every level gets the general kernel."""
        self._space, self._precision, self._arguments, self._unpaired = space, precision, arguments, unpaired
        self._graphs = space.resources.enter_context(ExitStack())
        self._portions: list[Portion] | None = None

    def portions(self, inputs: Mapping[str, Array]) -> list[Portion]:
        if self._portions is None:
            self._graphs.close()
            spans = portions(inputs["level_start"], 0, _PORTION_NODES, _PORTION_LEVELS)
            self._portions = [self._capture(inputs, first, last) for first, last in spans]
        return self._portions

    def note_write(self, name: str, values: Array) -> None:
        """Forget the graphs if a level of plain nodes may no longer be one."""
        if self._unpaired is None:
            return
        if name == "nodes" or (name == "arcs" and self._unpaired[values[:, ARC_CLASS]].any()):
            self._portions = None

    def _capture(self, inputs: Mapping[str, Array], first: int, last: int) -> Portion:
        space, level_start = self._space, inputs["level_start"]
        launches = list(level_launches(level_start, first, last, _NODES_PER_BLOCK))
        general, plain = (space.kernel(f"propagate{kind}_{self._precision}") for kind in ("", "_plain"))

        def queue_levels() -> None:
            for level, end, widest in launches:
                blocks, nodes = -(-widest // _NODES_PER_BLOCK), level_start[level : level + 2]
                is_plain = blocks > 1 and self._are_plain(inputs, *nodes)
                kernel, numbers = (plain, (level, *nodes)) if is_plain else (general, (level, end))
                space.stream.launch(kernel, blocks, BLOCK, *self._arguments, *map(np.int32, numbers))

        graph = self._graphs.enter_context(space.stream.capture(queue_levels))
        return Portion(first, last, len(launches), graph)

    def _are_plain(self, inputs: Mapping[str, Array], begin: int, end: int) -> bool:
        nodes = inputs["nodes"][begin : end + 1]
        if self._unpaired is None or nodes[:-1, ROUTED].any() or (np.diff(nodes[:, FIRST_ROW]) != 1).any():
            return False
        arcs = inputs["arcs"][nodes[0, FIRST_ARC] : nodes[-1, FIRST_ARC]]
        return not self._unpaired[arcs[:, ARC_CLASS]].any()
