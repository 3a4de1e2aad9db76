"""The path exceptions so far. Where a later one repeats the points of an earlier, the later one holds."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import ExceptionKind, Pair, PathException, Points

_FIELDS = ("pins", "instances", "clocks")
_START, _END = -1, -2  # the roles of -from and -to; a -through's is its position
_INDEXED = 64  # a longer list is not indexed by its members, but compared with every newcomer

Roles = dict[int, Points]


class ExceptionSet:
    def __init__(self) -> None:
        self._held: dict[int, PathException] = {}
        self._rank: list[int] = []  # file order, which the remains of a cut exception inherit
        self._by_member: defaultdict[tuple[int, str, int], set[int]] = defaultdict(set)
        self._by_role: defaultdict[int, set[int]] = defaultdict(set)
        self._long: defaultdict[int, set[int]] = defaultdict(set)

    def __iter__(self) -> Iterator[PathException]:
        return (self._held[key] for key in sorted(self._held, key=self._rank.__getitem__))

    def add(self, exception: PathException) -> None:
        roles = _roles(exception)
        # False paths have no value, so it does not matter which of two holds.
        if exception.kind != ExceptionKind.FALSE_PATH:
            for key in self._candidates(roles):
                if _form(self._held[key]) == _form(exception):
                    self._cut(key, roles, kept_min_max=(False, False))
        self._hold(exception, len(self._rank))

    def reset(self, paths: PathException) -> None:
        """Take the points of `paths` out of every exception that names them, on its min/max sides."""
        roles = _roles(paths)
        for key in self._candidates(roles):
            held = self._held[key]
            if held.kind == ExceptionKind.GROUP:
                continue
            # A multicycle path for both min and max is a setup multiplier.
            is_setup = held.kind == ExceptionKind.MULTICYCLE and all(held.min_max_used)
            own = (False, True) if is_setup else held.min_max_used
            kept = (own[0] and not paths.min_max_used[0], own[1] and not paths.min_max_used[1])
            if kept != own and _covers(paths.end_transitions, held.end_transitions):
                self._cut(key, roles, kept)

    def _candidates(self, roles: Roles) -> list[int]:
        """A superset of the exceptions that share a member with each of the lists."""
        choices = []
        for role, points in roles.items():
            if points.size > _INDEXED:
                choices.append([self._by_role[role]])
            else:
                sets = (self._by_member.get((role, *member), set()) for member in _members(points))
                choices.append([self._long[role], *sets])
        if not choices:
            return list(self._held)
        fewest = min(choices, key=lambda sets: sum(map(len, sets)))
        for keys in fewest:
            keys -= {key for key in keys if key not in self._held}
        return sorted(set().union(*fewest))

    def _hold(self, exception: PathException, rank: int) -> None:
        key = len(self._rank)
        self._rank.append(rank)
        self._held[key] = exception
        for role, points in _roles(exception).items():
            self._by_role[role].add(key)
            if points.size > _INDEXED:
                self._long[role].add(key)
            else:
                for member in _members(points):
                    self._by_member[role, *member].add(key)

    def _cut(self, key: int, cutter: Roles, kept_min_max: Pair) -> None:
        """Replace an exception by pieces that cover all of it but what `cutter` does."""
        held = self._held[key]
        roles = _roles(held)
        if not all(r in roles and _covers(cutter[r].transitions, roles[r].transitions) for r in cutter):
            return
        shared = {role: _select(roles[role], points, inside=True) for role, points in cutter.items()}
        if not all(points.size for points in shared.values()):
            return
        del self._held[key]
        for role, points in cutter.items():
            if (rest := _select(roles[role], points, inside=False)).size:
                self._hold(_with_roles(held, roles | {role: rest}), self._rank[key])
            roles[role] = shared[role]
        if any(kept_min_max):
            self._hold(replace(_with_roles(held, roles), min_max_used=kept_min_max), self._rank[key])


def _roles(exception: PathException) -> Roles:
    ends = {_START: exception.start, _END: exception.end}
    return {role: points for role, points in ends.items() if points} | dict(enumerate(exception.throughs))


def _with_roles(exception: PathException, roles: Roles) -> PathException:
    throughs = tuple(roles[role] for role in range(len(exception.throughs)))
    return replace(exception, start=roles.get(_START), throughs=throughs, end=roles.get(_END))


def _form(exception: PathException) -> object:
    """What two exceptions must share for the later to replace the earlier."""
    edges = {role: points.transitions for role, points in _roles(exception).items()}
    return exception.kind, exception.min_max_used, exception.end_transitions, edges


def _covers(wide: Pair, narrow: Pair) -> bool:
    return wide[0] >= narrow[0] and wide[1] >= narrow[1]


def _members(points: Points) -> Iterator[tuple[str, int]]:
    return ((name, member) for name in _FIELDS for member in getattr(points, name).tolist())


def _select(points: Points, other: Points, *, inside: bool) -> Points:
    def part(own: Ints, others: Ints) -> Ints:
        return own[np.isin(own, others) == inside] if len(own) else own

    pins, instances, clocks = (part(getattr(points, name), getattr(other, name)) for name in _FIELDS)
    return replace(points, pins=pins, instances=instances, clocks=clocks)
