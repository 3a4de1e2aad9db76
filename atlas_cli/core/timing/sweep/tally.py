"""Samples counted as they come. Only counts and minima are kept, so their order does not matter."""

from collections.abc import Sequence

import numpy as np

from atlas_cli.core.timing.analysis.ranking import least
from atlas_cli.core.timing.analysis.summary.histogram import histogram
from atlas_cli.core.timing.arrays import NONE, Array
from atlas_cli.core.timing.sweep.distribution import Distribution, wilson_interval
from atlas_cli.core.timing.sweep.endpoints import MergedEndpoints
from atlas_cli.core.timing.sweep.record import Critical, MonteCarlo, Spread
from atlas_cli.core.timing.sweep.variation import Variation

_QUANTILES = (0, 1, 10, 50, 500, 950, 990, 999, 1000)  # per mille
_SETUP = 0


class Tally:
    def __init__(self, endpoints: MergedEndpoints) -> None:
        self._names = endpoints.names
        self._rows = [np.append(rows, NONE) for rows in endpoints.rows]  # so that endpoint -1 has no row
        self._distributions = Distribution(), Distribution()
        self._passes = self._unsettled = 0
        self._corner_passes = np.zeros(len(endpoints.rows), np.int64)
        self._side_passes = np.zeros(2, np.int64)
        self.critical = np.zeros((2, len(endpoints.names)), np.int64)  # [setup or hold, endpoint]

    def add(self, worst: Array) -> None:
        """`worst` is [corners, samples, setup or hold] of WORST."""
        slack, unsettled = worst["slack"], worst["unsettled"][:, :, _SETUP] != 0
        passes = slack >= 0
        passes[:, :, _SETUP] &= ~unsettled
        self._passes += int(passes.all(axis=(0, 2)).sum())
        self._corner_passes += passes.all(axis=2).sum(axis=1)
        self._side_passes += passes.all(axis=0).sum(axis=0)
        self._unsettled += int(unsettled.any(axis=0).sum())
        rows = np.stack(
            [rows[endpoint] for rows, endpoint in zip(self._rows, worst["endpoint"], strict=True)]
        )
        worst_rows = np.take_along_axis(rows, slack.argmin(axis=0)[None], axis=0)[0]
        for side, distribution in enumerate(self._distributions):
            distribution.add(slack[:, :, side].min(axis=0))
            np.add.at(self.critical[side], worst_rows[worst_rows[:, side] != NONE, side], 1)

    def result(
        self, variation: Variation, corners: Sequence[str], listed: int, *, approximated: bool
    ) -> MonteCarlo:
        samples = variation.samples
        return MonteCarlo(
            **vars(variation),
            timing_yield=self._passes / samples,
            yield_interval=wilson_interval(self._passes, samples),
            corner_yields=dict(zip(corners, (self._corner_passes / samples).tolist(), strict=True)),
            setup=self._spread(0, samples, listed),
            hold=self._spread(1, samples, listed),
            unsettled_samples=self._unsettled,
            exact_quantiles=not any(each.dropped_bits for each in self._distributions),
            approximated_pessimism=approximated,
        )

    def _spread(self, side: int, samples: int, listed: int) -> Spread:
        slacks, counts = self._distributions[side], self.critical[side]
        quantiles = {f"{each / 1000:g}": slacks.quantile(each) for each in _QUANTILES if len(slacks.values)}
        most_often = least(-counts.astype(float), listed).tolist()
        critical = tuple(Critical(self._names[row], int(counts[row])) for row in most_often if counts[row])
        return Spread(
            int(self._side_passes[side]) / samples,
            quantiles,
            histogram(slacks.values, slacks.counts),
            critical,
        )
