"""The worst paths of each path group, over several corners: what `report_checks` lists."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.paths.query import PathQuery, Selection
from atlas_cli.core.timing.analysis.signoff.record import CheckKind, Signoff
from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.design.constraints import BOTH, Pair
from atlas_cli.workflows.timing.design.compiling import Compilation
from atlas_cli.workflows.timing.shell.corners import Corner
from atlas_cli.workflows.timing.shell.path_cycles import in_shown_cycles
from atlas_cli.workflows.timing.shell.path_ends import Batch, PathEnds, ignores_clock_latency
from atlas_cli.workflows.timing.shell.workspace import ShellWorkspace

ASYNCHRONOUS, GATED_CLOCK, PATH_DELAY = "asynchronous", "gated clock", "path delay"
UNCONSTRAINED = "unconstrained"
_BY_KIND: dict[int, str] = {
    CheckKind.RECOVERY: ASYNCHRONOUS,
    CheckKind.REMOVAL: ASYNCHRONOUS,
    CheckKind.CLOCK_GATING_SETUP: GATED_CLOCK,
    CheckKind.CLOCK_GATING_HOLD: GATED_CLOCK,
}


@frozen(eq=False)
class Request:
    """The query's `count` holds for each group. Its clocks are rows of `clock_names`."""

    query: PathQuery
    holds: Sequence[bool]  # min paths, max paths, or both in that order
    clock_names: Sequence[str] = ()
    end_edges: Pair = BOTH
    groups: Collection[str] | None = None
    kinds: Collection[CheckKind] | None = None
    or_unconstrained: bool = False  # as in OpenSTA, these are listed only if no constrained path is found
    sort_by_slack: bool = False


def find_path_ends(workspace: ShellWorkspace, corners: Sequence[Corner], request: Request) -> PathEnds:
    ends = _listed(workspace, corners, request, unconstrained=False)
    if (
        not len(ends)
        and request.or_unconstrained
        and (request.groups is None or UNCONSTRAINED in request.groups)
    ):
        ends = _listed(workspace, corners, request, unconstrained=True)
    return (
        ends.take(np.argsort(ends.slack, kind="stable").astype(np.int32)) if request.sort_by_slack else ends
    )


def _listed(
    workspace: ShellWorkspace, corners: Sequence[Corner], request: Request, *, unconstrained: bool
) -> PathEnds:
    batches: list[Batch] = []
    chosen = [np.empty((2, 0), np.int32)]
    for mode in dict.fromkeys(corner.mode for corner in corners):
        for hold in request.holds:
            by_group: dict[str, list[Batch]] = {}
            for corner in (corner for corner in corners if corner.mode == mode):
                for batch in _search(workspace, corner, request, hold, unconstrained):
                    by_group.setdefault(batch.group, []).append(batch)
            for group in by_group.values():
                number, row = _worst_of(group, request.query)
                chosen.append(np.stack([number + len(batches), row]))
                batches += group
    return PathEnds(batches, *np.concatenate(chosen, axis=1).astype(np.int32))


def _search(
    workspace: ShellWorkspace, corner: Corner, request: Request, hold: bool, unconstrained: bool
) -> Iterator[Batch]:
    made, inspection = workspace.compilation(corner), workspace.timer(corner).inspection
    shown = in_shown_cycles(made)
    signoff = shown.signoff
    assert signoff
    query = replace(_renumbered(request, signoff), hold=hold, unconstrained=unconstrained)
    if unconstrained:
        yield Batch(corner, UNCONSTRAINED, made, shown, inspection, inspection.find_paths(query))
        return
    relations = signoff.relations
    wanted = (relations.kind % 2 == hold) & np.array(request.end_edges)[relations.data_transition]
    if request.kinds is not None:
        wanted &= np.isin(relations.kind, list(request.kinds))
    for group, members in relation_groups(made).items():
        if (request.groups is None or group in request.groups) and (members & wanted).any():
            checks = (members & wanted)[signoff.checks.relation]
            found = inspection.find_paths(replace(query, checks=checks))
            found = replace(found, launch_shift=relations.launch_shift[found.relation])
            yield Batch(corner, group, made, shown, inspection, found)


def _renumbered(request: Request, signoff: Signoff) -> PathQuery:
    """With the clocks numbered as the timed design numbers them."""
    numbers = np.array([*map(signoff.clocks.names.find, request.clock_names)], np.int32)

    def renumbered(lists: Sequence[Selection | str]) -> list[Selection | str]:
        return [
            each if isinstance(each, str) else replace(each, clocks=numbers[each.clocks]) for each in lists
        ]

    return replace(
        request.query, starts=renumbered(request.query.starts), ends=renumbered(request.query.ends)
    )


def relation_groups(made: Compilation) -> dict[str, Flags]:
    """The relations of each group, in OpenSTA's order. A path is in each group that selects it."""
    relations, clocks = made.lowered.signoff.relations, made.lowered.signoff.clocks.names.tolist()
    capture_clock = np.where(ignores_clock_latency(made), NONE, relations.capture_clock)
    members: dict[str, Flags] = defaultdict(lambda: np.zeros(len(capture_clock), np.bool_))
    for relation, (row, clock) in enumerate(
        zip(made.lowered.check_table.rows, capture_clock.tolist(), strict=True)
    ):
        by_default = _BY_KIND.get(row.kind) or (PATH_DELAY if clock == NONE else clocks[clock])
        for group in row.applied.groups or [""]:
            members[group or by_default][relation] = True
    usual = [ASYNCHRONOUS, GATED_CLOCK, PATH_DELAY, *sorted(clocks)]
    return {group: members[group] for group in [*sorted(members.keys() - usual), *usual] if group in members}


def _worst_of(batches: Sequence[Batch], query: PathQuery) -> tuple[Ints, Ints]:
    """The batch and row of each path that stays when the corners' paths compete within one group."""
    number = np.repeat(np.arange(len(batches), dtype=np.int32), [len(batch.found) for batch in batches])
    row = np.concatenate([np.arange(len(batch.found), dtype=np.int32) for batch in batches])
    if len(batches) == 1:
        return number, row
    slack, endpoint, arrival = map(
        np.concatenate, zip(*((b.found.slack, b.found.endpoint_pin, b.arrival) for b in batches), strict=True)
    )
    order = np.lexsort((arrival if batches[0].found.hold else -arrival, slack))
    by_endpoint = np.argsort(endpoint[order], kind="stable")
    grouped = endpoint[order][by_endpoint]
    rank = np.arange(len(grouped)) - np.searchsorted(grouped, grouped)
    kept = order[np.sort(by_endpoint[rank < query.per_endpoint])][: query.count]
    return number[kept], row[kept]
