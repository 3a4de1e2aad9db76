"""The slack of the worst path through each pin, and the required time that goes with it."""

from typing import Protocol

import numpy as np

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.checker import ValueSource
from atlas_cli.core.timing.arrays import Flags, Ints, Reals
from atlas_cli.core.timing.problem.backward import BackwardSlacks, EndpointRowSlacks, FanoutRows

_SIGNS = np.array([-1.0, 1.0])  # by min/max: the way from an arrival to its required time


class SlackSource(ValueSource, Protocol):
    """A session that can also pass slacks backward."""

    def _pass_backward(self, rows: FanoutRows, endpoints: EndpointRowSlacks) -> BackwardSlacks: ...


@frozen(eq=False)
class PinSlacks:
    slack: Reals  # [n, rise/fall, min/max]; +inf where no timed path passes
    is_exact: Flags  # [n] otherwise a slack lacks some of its CRPR, and is too small

    def required(self, arrival: Reals) -> Reals:
        """The latest (max) and the earliest (min) time at which each of those arrivals would still pass."""
        required: Reals = np.where(self.slack < np.inf, arrival, 0.0) + _SIGNS * self.slack
        return required


def cone_slacks(checker: _native.Checker, pins: Ints) -> PinSlacks:
    """With CRPR. It walks only the cones of these pins."""
    slack, is_exact = checker.pin_slacks(np.ascontiguousarray(pins, np.int32))
    return PinSlacks(slack.reshape(-1, 2, 2), is_exact.view(np.bool_))


class BackwardPass:
    """The slacks of all pins at once, on the session's backend, for a design in which no check has CRPR."""

    def __init__(self, checker: _native.Checker, session: SlackSource) -> None:
        self._checker, self._session = checker, session
        try:
            self._rows = FanoutRows(**checker.fanout_rows())
        except ValueError as failure:
            message = "the slacks of all pins need more than the limit of 2^31 (arc, tag) pairs"
            raise AtlasError(OVERSIZED, message, "use fewer clocks or exceptions") from failure

    def run(self) -> BackwardSlacks:
        return self._session._pass_backward(self._rows, self._check_endpoints)

    def by_pin(self, found: BackwardSlacks, pin_count: int) -> PinSlacks:
        slack = np.empty((pin_count, 2, 2))
        self._checker.gather_pin_slacks(vars(self._rows) | vars(found) | {"pin_slack": slack})
        return PinSlacks(slack, np.ones(pin_count, np.bool_))

    def _check_endpoints(self, slacks: Reals, first_rows: Ints, threads: int) -> None:
        self._checker.endpoint_row_slacks({"slacks": slacks, "endpoint_row": first_rows}, threads)
