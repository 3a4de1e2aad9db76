"""The result of a timing run. Its field names are the keys of `timing run --json`."""

from collections.abc import Mapping
from dataclasses import dataclass

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.paths.record import TimingPath
from atlas_cli.core.timing.analysis.provenance import Provenance
from atlas_cli.core.timing.analysis.rules.record import RuleResult
from atlas_cli.core.timing.analysis.summary.clock_timing import ClockTiming
from atlas_cli.core.timing.analysis.summary.explanation import Explanation
from atlas_cli.core.timing.analysis.summary.histogram import Bin
from atlas_cli.core.timing.analysis.totals import ClockSummary, Totals


@frozen
class Endpoint:
    pin: str
    slack_ns: float
    check: str
    clock: str | None  # the one that captures


@frozen
class Analysis(Totals):
    """Setup or hold, over the whole design."""

    worst_endpoints: tuple[Endpoint, ...]
    histogram: tuple[Bin, ...]


@frozen
class GroupSummary:
    """The paths of one path group, or of one class such as reg-to-reg."""

    name: str
    setup: Totals
    hold: Totals


@frozen
class Listed:
    """How many there are of something, and the first few."""

    count: int
    first: tuple[str, ...]


@frozen
class Untimed:
    """What the slacks leave out."""

    unconstrained_endpoints: Listed
    unclocked_registers: Listed
    connected_black_boxes: Listed
    empty_patterns: Listed
    cut_loops: Listed
    # The rest are the fields of `Gaps`. They are None for a problem file that did not record them.
    undriven_inputs: Listed | None = None
    nets_without_parasitics: Listed | None = None
    pins_without_parasitics: Listed | None = None
    arcs_without_delay: Listed | None = None
    unconverged_latches: Listed | None = None
    unapplied_checks: Listed | None = None


@frozen
class Waiver:
    """A design rule or a row of `Untimed` that does not fail the run, and how many it excuses."""

    name: str
    count: int


@frozen
class NodeArrival:
    node: int
    tag: int
    edge: str
    arrival_ns: float
    slew_ns: float


@frozen
class Size:
    nodes: int
    arcs: int
    levels: int
    passes: int  # above 1 where loops run through latches
    cells: int | None


@frozen
class Outcome:
    """A problem that did not come from the importer has only `latest_arrivals`; any other has the rest."""

    design: str | None = None
    setup: Analysis | None = None
    hold: Analysis | None = None
    clocks: tuple[ClockSummary, ...] = ()
    rules: tuple[RuleResult, ...] = ()
    untimed: Untimed | None = None
    paths: tuple[TimingPath, ...] = ()
    latest_arrivals: tuple[NodeArrival, ...] = ()
    provenance: Provenance | None = None
    waived: tuple[Waiver, ...] = ()


@dataclass(frozen=True, kw_only=True)
class TimingRun(Outcome):
    """What `run_timing` found, and how. Times are in ns and loads in pF."""

    backend: str
    precision: str
    device: str
    size: Size
    seconds: Mapping[str, float]  # by phase
    warnings: tuple[Notice, ...]
    # These are empty unless they were asked for.
    groups: tuple[GroupSummary, ...] = ()
    path_classes: tuple[GroupSummary, ...] = ()
    clock_timing: tuple[ClockTiming, ...] = ()
    explanations: tuple[Explanation, ...] = ()
