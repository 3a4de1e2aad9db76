"""The slacks and the design rules of a `TimedDesign`. Over several corners, each answer is the worst."""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.rules.record import ROUNDING, RULE_UNITS
from atlas_cli.core.words import listed
from atlas_cli.workflows.timing.public.handle import DesignHandle

_RULES = list(RULE_UNITS)


@frozen
class Violation:
    """A design rule that a pin breaks. The slack is negative."""

    rule: str  # named as in SDC, such as "max_transition"
    pin: str
    value: float
    limit: float
    slack: float
    corner: str


class Slacks(DesignHandle):
    def slack(self, endpoint: str, *, hold: bool = False) -> float | None:
        """The worst slack at a register's data pin, an output or another endpoint; None if it has none."""
        pin = self._pin(endpoint)
        return _least([corner.live().endpoint_slack(pin, hold) for corner in self._corners])

    def slacks(self, *, hold: bool = False) -> dict[str, float]:
        """The slack of every endpoint that has one, worst first."""
        pins, values = [], []
        for corner in self._corners:
            inspection = corner.live().timer().inspection
            pins.append(inspection.slacks.pins)
            values.append((inspection.slacks.hold if hold else inspection.slacks.setup).slack)
        pin, slack = np.concatenate(pins), np.concatenate(values)
        order = np.argsort(slack, kind="stable")[: np.count_nonzero(~np.isnan(slack))]
        if len(pins) > 1:
            order = order[np.sort(np.unique(pin[order], return_index=True)[1])]
        names = inspection.signoff.names.take(pin[order])
        return dict(zip(names.tolist(), slack[order].tolist(), strict=True))

    def worst_slack(self, *, hold: bool = False) -> float | None:
        return _least([corner.live().worst_slack(hold) for corner in self._corners])

    def total_negative_slack(self, *, hold: bool = False) -> float:
        """Over several corners it is that of the worst one, as in OpenSTA."""
        return min([corner.live().total_negative_slack(hold) for corner in self._corners])

    def violations(self, rule: str | None = None) -> list[Violation]:
        """The pins that break a design rule, by rule and worst first. Each is there once for each rule."""
        if rule is not None and rule not in _RULES:
            raise AtlasError(USAGE, f"there is no design rule {rule!r}", f"the rules are {listed(_RULES)}")
        found = sorted(self._violations(rule), key=lambda each: (_RULES.index(each.rule), each.slack))
        worst: dict[tuple[str, str], Violation] = {}
        for each in found:
            worst.setdefault((each.rule, each.pin), each)
        return list(worst.values())

    def _violations(self, rule: str | None) -> Iterator[Violation]:
        rules = [rule] if rule else _RULES
        for corner_name, corner in zip(self.corners, self._corners, strict=True):
            names, readings = corner.readings(rules)
            for name, each in zip(rules, readings, strict=True):
                rows = np.flatnonzero(each.slack < -ROUNDING)
                slack, limit = each.slack[rows], each.limit[rows]
                value = limit - slack if name.startswith("max") else limit + slack
                columns = (column.tolist() for column in (names.take(each.pin[rows]), value, limit, slack))
                yield from map(Violation, repeat(name), *columns, repeat(corner_name))


def _least(slacks: Iterable[float | None]) -> float | None:
    known = [slack for slack in slacks if slack is not None]
    return min(known) if known else None
