"""The questions that `TimedDesign` answers about slacks and paths."""

from collections.abc import Sequence

import numpy as np

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.paths.record import TimingPath
from atlas_cli.core.timing.analysis.slacks import Totals
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.workflows.timing.public.handle import DesignHandle


class Questions(DesignHandle):
    def slack(self, endpoint: str, *, hold: bool = False) -> float | None:
        """The worst slack at a register's data pin, an output or another endpoint; None if it has none."""
        inspection = self._timer().inspection
        pin = self._editor.design.find_pin(endpoint)
        if pin < 0:
            raise self._unknown("pin or port", endpoint)
        return inspection.endpoint_slack(pin, hold=hold)

    def slacks(self, *, hold: bool = False) -> dict[str, float]:
        """The slack of every endpoint that has one, worst first."""
        inspection, slacks = self._timer().inspection, self._endpoint_slacks(hold)
        order = np.argsort(slacks, kind="stable")[: np.count_nonzero(~np.isnan(slacks))]
        assert inspection.signoff
        names = inspection.signoff.names.take(inspection.slacks.pins[order])
        return dict(zip(names.tolist(), slacks[order].tolist(), strict=True))

    def worst_slack(self, *, hold: bool = False) -> float | None:
        return Totals.of(self._endpoint_slacks(hold)).worst_slack

    def total_negative_slack(self, *, hold: bool = False) -> float:
        return Totals.of(self._endpoint_slacks(hold)).tns

    def paths(
        self,
        count: int = 1,
        *,
        starts: str | Sequence[str] = (),
        ends: str | Sequence[str] = (),
        hold: bool = False,
    ) -> tuple[TimingPath, ...]:
        """The worst path to each of the worst endpoints. `starts` and `ends` are --from and --to."""
        if count < 0:
            raise AtlasError(USAGE, f"the count of paths is {count}, but must be at least 0")
        return self._timer().inspection.paths(PathQuery.of(count, starts, ends, hold))

    def path(self, endpoint: str | None = None, *, hold: bool = False) -> TimingPath | None:
        """The worst path to an endpoint, or of the whole design; None if there is none."""
        return next(iter(self.paths(ends=() if endpoint is None else endpoint, hold=hold)), None)

    def _endpoint_slacks(self, hold: bool) -> Reals:
        slacks = self._timer().inspection.slacks
        return (slacks.hold if hold else slacks.setup).slack
