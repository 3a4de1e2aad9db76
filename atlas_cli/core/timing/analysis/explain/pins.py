"""The explanation of each pin that a user names: its slacks, and the path or the causes behind them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.explain.netlist import Connectivity
from atlas_cli.core.timing.analysis.explain.untimed import untimed_causes
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.paths.query import PathQuery, Selection, select_through
from atlas_cli.core.timing.analysis.paths.record import EDGES, TimingPath
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.analysis.summary.explanation import Cause, CauseKind, Explanation, PinSlack
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.problem.record import EARLY, LATE

MOST_PINS = 64  # that one name may stand for
_ROUNDING = 1e-9  # ns


def explain_names(
    inspection: Inspection, patterns: Sequence[str], style: PathQuery
) -> tuple[Explanation, ...]:
    """A name is read as for --through. Of `style`, only what says how to show a path counts."""
    netlist, pins = Connectivity(inspection), []
    for pattern in patterns:
        named = select_through(netlist.signoff, netlist.details, pattern).pins
        if (on_nets := netlist.nets.pin_net[named] != NONE).any():
            named = named[on_nets]  # not an instance's supplies and states
        if len(named) > MOST_PINS:
            message = f"{pattern!r} names {len(named):,} pins, and --explain takes up to {MOST_PINS} at once"
            raise AtlasError(USAGE, message, f"name one of them, such as {netlist.names[int(named[0])]}")
        pins += named.tolist()
    return tuple(explain_pin(inspection, netlist, pin, style) for pin in dict.fromkeys(pins))


def explain_pin(inspection: Inspection, netlist: Connectivity, pin: int, style: PathQuery) -> Explanation:
    pins = np.array([pin], np.int32)
    slacks, arrival = inspection.pin_slacks(pins), inspection.pin_arrivals(pins)
    required = slacks.required(arrival)

    def worse_edge(min_max: int) -> PinSlack | None:
        edge = int(slacks.slack[0, :, min_max].argmin())
        slack, *times = (float(array[0, edge, min_max]) for array in (slacks.slack, arrival, required))
        return PinSlack(slack, EDGES[edge], *times) if slack < np.inf else None

    setup, hold, name, path = worse_edge(LATE), worse_edge(EARLY), netlist.names[pin], None
    causes = () if setup and hold else untimed_causes(netlist, pin, setup=not setup, hold=not hold)
    if shown := (hold or setup) if style.hold else (setup or hold):
        query = PathQuery(1, hold=shown is hold, clock_trees=style.clock_trees, nets=style.nets)
        # The paths that a latch passes on begin at its data pin, but give that pin no slack.
        own = [Selection(pins)]
        query = (
            replace(query, ends=own) if pin in netlist.details.latch_pins else replace(query, throughs=own)
        )
        path = next(iter(inspection.paths(query)), None)
        causes += tuple(_remarks(name, shown, path, is_exact=bool(slacks.is_exact[0])))
    return Explanation(name, netlist.cell_of(pin), netlist.net_of(pin), setup, hold, causes, path)


def _remarks(name: str, slack: PinSlack, path: TimingPath | None, *, is_exact: bool) -> Iterator[Cause]:
    """Where a pin's slack is not simply that of its worst path."""
    if not is_exact:
        text = "too many branches of the clock meet here to give each its CRPR, so the slack may be too small"
        yield Cause(CauseKind.INEXACT, text, name)
    elif path and path.check == CheckKind.LATCH_SETUP.label and slack.slack_ns > path.slack + _ROUNDING:
        text = f"{path.endpoint} borrows more time for another path, and this one may use that time too"
        yield Cause(CauseKind.LATCH, text, path.endpoint)
    elif path is None or (name == path.startpoint and abs(slack.slack_ns - path.slack) > _ROUNDING):
        text = (
            "it carries a clock, and has the worst slack of the paths that the registers beyond it launch; "
            "for an ideal clock that counts the network's delays in place of the latency that they see"
        )
        yield Cause(CauseKind.CLOCK_NETWORK, text, name)
