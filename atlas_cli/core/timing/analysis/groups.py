"""Slack by path group, and by whether a path starts and ends at a port or a register."""

import numpy as np

from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.summary.record import GroupSummary
from atlas_cli.core.timing.analysis.totals import Totals
from atlas_cli.core.timing.arrays import NONE, Array, Reals

PATH_CLASSES = ("in-to-reg", "reg-to-reg", "reg-to-out", "in-to-out")


def path_groups(inspection: Inspection) -> tuple[GroupSummary, ...]:
    """Those of `group_path`, even if empty. A path that is in none is in that of its capturing clock."""
    signoff = inspection.signoff
    table = signoff.exceptions or inspection.compiled.refuse_as_too_old("a report on path groups")
    named, clocks = table.group_names.tolist(), [*signoff.clocks.names.tolist(), "(no clock)"]
    number = {name: number for number, name in enumerate(dict.fromkeys([*named, *clocks]))}
    by_clock = np.array([number[name] for name in clocks])[signoff.relations.capture_clock]
    group = np.where(table.relation_group == NONE, by_clock, table.relation_group)[signoff.checks.relation]
    ends = np.bincount(group, minlength=len(number)).cumsum()
    checks, slacks = np.split(np.argsort(group, kind="stable"), ends[:-1]), inspection.check_slacks()
    groups = (_summary(signoff, name, own, slacks) for name, own in zip(number, checks, strict=True))
    return tuple(each for each in groups if each.name in named or each.setup.endpoints or each.hold.endpoints)


def path_classes(inspection: Inspection) -> tuple[GroupSummary, ...]:
    """An endpoint counts once in each class that has a path to it, with the worst of those paths."""
    signoff = inspection.signoff
    checks = np.arange(len(signoff.checks.relation))
    return tuple(
        _summary(signoff, name, checks, path_class_slacks(inspection, name)) for name in PATH_CLASSES
    )


def path_class_slacks(inspection: Inspection, name: str) -> Reals:
    """[checks] for one of PATH_CLASSES. Whatever is no port counts as a register."""
    signoff = inspection.signoff
    is_port = np.arange(len(signoff.names)) < len(signoff.names.ports)
    ends_at_port = is_port[signoff.endpoint_pin][signoff.checks.endpoint]
    return inspection.check_slacks(is_port == name.startswith("in"), ends_at_port == name.endswith("out"))


def _summary(signoff: Signoff, name: str, checks: Array, slacks: Reals) -> GroupSummary:
    """`checks` are increasing, and `slacks` has an entry for every check of the design."""
    checks = checks[slacks[checks] < np.inf]
    is_setup = signoff.relations.kind[signoff.checks.relation[checks]] % 2 == 0

    def totals(own: Array) -> Totals:
        firsts = np.flatnonzero(np.diff(signoff.checks.endpoint[own], prepend=NONE))
        return Totals.of(np.minimum.reduceat(slacks[own], firsts))

    return GroupSummary(name, totals(checks[is_setup]), totals(checks[~is_setup]))
