"""The result of a sweep. Its field names are the keys of `timing sweep --json`."""

from collections.abc import Mapping

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.summary.histogram import Bin
from atlas_cli.core.timing.analysis.summary.record import Endpoint, Outcome
from atlas_cli.core.timing.analysis.totals import Totals
from atlas_cli.core.timing.sweep.variation import Variation


@frozen
class CornerResult(Outcome):
    """One corner, as `timing run` finds it."""

    name: str = ""
    file: str = ""  # its problem file; empty for a corner of a corners file


@frozen
class CornerEndpoint(Endpoint):
    corner: str


@frozen
class WorstOfCorners(Totals):
    """Setup or hold, with each endpoint at its worst corner."""

    worst_endpoints: tuple[CornerEndpoint, ...]


@frozen
class Critical:
    """An endpoint, and in how many samples no other was worse."""

    pin: str
    samples: int


@frozen
class Spread:
    """The worst setup or hold slack of each sample."""

    timing_yield: float
    quantiles_ns: Mapping[str, float]  # by probability; empty where nothing is checked
    histogram: tuple[Bin, ...]
    critical_endpoints: tuple[Critical, ...]


@frozen
class MonteCarlo(Variation):
    """A sample passes when no setup or hold slack is negative at any corner."""

    timing_yield: float
    yield_interval: tuple[float, float]  # 95% confidence
    corner_yields: Mapping[str, float]
    setup: Spread
    hold: Spread
    unsettled_samples: int
    exact_quantiles: bool
    approximated_pessimism: bool


@frozen
class Sweep:
    backend: str
    devices: tuple[str, ...]
    corners: tuple[CornerResult, ...]
    setup: WorstOfCorners
    hold: WorstOfCorners
    monte_carlo: MonteCarlo | None
    seconds: Mapping[str, float]  # by phase
    warnings: tuple[Notice, ...]
