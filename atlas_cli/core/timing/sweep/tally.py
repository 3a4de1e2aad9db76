"""Monte Carlo samples, counted as they come into yields, quantiles and critical endpoints."""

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

# Corners go through one at a time, so each sample's worst slack is kept until the last corner has given its
# own. Samples are taken in rounds of this many, which bounds that memory at 30 MB.
ROUND = 1 << 20


class _Round:
    """The worst of each sample over the corners so far."""

    def __init__(self, number: int, count: int) -> None:
        self.number = number
        self.slack = np.full((count, 2), np.inf)  # [sample, setup or hold]
        self.endpoint = np.full((count, 2), NONE, np.int32)  # a row of the merged endpoints
        self.passes = np.ones((count, 2), np.bool_)
        self.unsettled = np.zeros(count, np.bool_)


class Tally:
    def __init__(self, endpoints: MergedEndpoints, variation: Variation, corners: Sequence[str]) -> None:
        self._endpoints, self._variation, self._corners = endpoints, variation, corners
        self._distributions = Distribution(), Distribution()
        self._passes = self._unsettled = 0
        self._corner_passes = np.zeros(len(corners), np.int64)
        self._side_passes = np.zeros(2, np.int64)
        self._round: _Round | None = None
        self.critical = np.zeros((2, 0), np.int64)  # [setup or hold, endpoint]; complete after `result`

    def add(self, corner: int, samples: range, worst: Array) -> None:
        """`worst` is [samples, setup or hold] of WORST. Rounds come in order, and corners within each."""
        number, first = divmod(samples.start, ROUND)
        if self._round is None or self._round.number != number:
            self._count_round()
            self._round = _Round(number, min(ROUND, self._variation.samples - number * ROUND))
        kept, part, rows = self._round, slice(first, first + len(samples)), self._endpoints.rows[corner]
        slack, unsettled = worst["slack"], worst["unsettled"][:, _SETUP] != 0
        passes = (slack >= 0) & bool((rows != NONE).any())  # a corner that times nothing passes nothing
        passes[:, _SETUP] &= ~unsettled
        self._corner_passes[corner] += passes.all(axis=1).sum()
        kept.passes[part] &= passes
        kept.unsettled[part] |= unsettled
        worse = slack < kept.slack[part]
        kept.slack[part][worse], kept.endpoint[part][worse] = slack[worse], rows[worst["endpoint"][worse]]

    def _count_round(self) -> None:
        kept, self._round = self._round, None
        if kept is None:
            return
        self._passes += int(kept.passes.all(axis=1).sum())
        self._side_passes += kept.passes.sum(axis=0)
        self._unsettled += int(kept.unsettled.sum())
        self.critical = np.pad(
            self.critical, ((0, 0), (0, len(self._endpoints.names) - self.critical.shape[1]))
        )
        for side, distribution in enumerate(self._distributions):
            distribution.add(kept.slack[:, side])
            np.add.at(self.critical[side], kept.endpoint[kept.endpoint[:, side] != NONE, side], 1)

    def result(self, listed: int, *, approximated: bool) -> MonteCarlo:
        self._count_round()
        samples = self._variation.samples
        return MonteCarlo(
            **vars(self._variation),
            timing_yield=self._passes / samples,
            yield_interval=wilson_interval(self._passes, samples),
            corner_yields=dict(zip(self._corners, (self._corner_passes / samples).tolist(), strict=True)),
            setup=self._spread(0, listed),
            hold=self._spread(1, listed),
            unsettled_samples=self._unsettled,
            exact_quantiles=not any(each.dropped_bits for each in self._distributions),
            approximated_pessimism=approximated,
        )

    def _spread(self, side: int, listed: int) -> Spread:
        slacks, counts = self._distributions[side], self.critical[side]
        quantiles = {f"{each / 1000:g}": slacks.quantile(each) for each in _QUANTILES if len(slacks.values)}
        most_often = least(-counts.astype(float), listed).tolist()
        critical = tuple(
            Critical(self._endpoints.names[row], int(counts[row])) for row in most_often if counts[row]
        )
        timing_yield = int(self._side_passes[side]) / self._variation.samples
        return Spread(timing_yield, quantiles, histogram(slacks.values, slacks.counts), critical)
