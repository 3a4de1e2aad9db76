"""The exceptions, and the ones that applied to each relation, as they are stored beside the problem."""

from collections.abc import Sequence

import numpy as np

from atlas_cli.core.timing.analysis.signoff.exceptions import KINDS, ExceptionTable, PointLists
from atlas_cli.core.timing.arrays import NONE, Flags
from atlas_cli.core.timing.design.constraints import Pair, PathException
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.lowering.numbering import Numbered, ids, joined
from atlas_cli.core.timing.lowering.tagging.exceptions import Applied, Effect, Exceptions, effect_of
from atlas_cli.core.timing.spans import offsets_of


def exception_table(
    given: Sequence[PathException], exceptions: Exceptions, by_relation: Sequence[Applied]
) -> ExceptionTable:
    effects: Numbered[Effect] = Numbered()
    groups = Numbered(*(exception.group for exception in given if exception.group))

    def number(effect: Effect | None) -> int:
        return effects.number(effect) if effect else NONE

    pins = [exceptions.pins_of(points) for points in range(len(exceptions.points))]
    clocks = [points.clocks for points in exceptions.points]
    return ExceptionTable(
        places=Names.of(exception.place for exception in given),
        kind=np.array([KINDS.index(exception.kind) for exception in given], np.int8),
        value=np.array([exception.value for exception in given], np.float64),
        min_max=_pairs([exception.min_max_used for exception in given]),
        end_transitions=_pairs([exception.end_transitions for exception in given]),
        effect=ids([number(effect_of(exception)) for exception in given]),
        list_start=offsets_of(ids([*map(len, exceptions.lists)])),
        list_of=ids([points for lists in exceptions.lists for points in lists]),
        lists=PointLists(
            pin_start=offsets_of(ids([*map(len, pins)])),
            pins=joined(pins),
            clock_start=offsets_of(ids([*map(len, clocks)])),
            clocks=joined(clocks),
            transitions=_pairs([points.transitions for points in exceptions.points]),
        ),
        relation_effects=ids(
            [(number(each.delay or each.setup_cycles), number(each.hold_cycles)) for each in by_relation]
        ).reshape(-1, 2),
        group_names=Names.of(groups),
        relation_group=ids([groups.number(each.group) if each.group else NONE for each in by_relation]),
    )


def _pairs(pairs: list[Pair]) -> Flags:
    return np.array(pairs, np.bool_).reshape(-1, 2)
