"""Reports on clocks."""

from dataclasses import replace

from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.timing.analysis.clocks.arrivals import ClockLatency
from atlas_cli.core.timing.analysis.clocks.skew import ClockSkew
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.objects import ObjectKind
from atlas_cli.core.timing.sdc.words import invalid
from atlas_cli.render.timing.sta.clocks import latency_report, min_period_line, properties_report, skew_report
from atlas_cli.workflows.timing.shell.corners import Corner
from atlas_cli.workflows.timing.shell.inner_latency import inner_latencies
from atlas_cli.workflows.timing.shell.min_period import min_period

COMMANDS = Commands()
_CORNERS = "-corner= -scenes="


def _clock_names(shell: Shell, text: str | None) -> list[str]:
    """Those of a list; with none, all in the order of their definition."""
    shell.workspace.require_link()
    with shell.draft() as draft:
        if text is None:
            return list(draft.clock_ids)
        return draft.finder.full_names(ObjectKind.CLOCK, draft.clocks_in(text))


@COMMANDS.add("report_clock_properties", "-digits= [clocks]")
def report_clock_properties(shell: Shell, call: Call) -> None:
    """Print each clock's period and edges."""
    names = _clock_names(shell, next(iter(call.arguments), None))
    book = shell.workspace.compilation(shell.workspace.corner).lowered.structure.book
    known = {
        clock.name: (clock.name, waveform, clock.generation is not None)
        for clock, waveform in zip(book.constraints.clocks, book.waveforms, strict=True)
    }
    shell.print(properties_report([known[name] for name in names if name in known], shell.numbers(call)))


def _clocks_of(shell: Shell, corner: Corner) -> list[str]:
    return shell.workspace.compilation(corner).lowered.signoff.clocks.names.tolist()


def _skews(shell: Shell, call: Call) -> dict[str, ClockSkew]:
    """For each clock, the one that is furthest from 0 at any of the corners."""
    hold = call.one_of("-setup", "-hold") == "-hold"
    found: list[tuple[str, ClockSkew]] = []
    for corner in shell.corners(call):
        timer, names = shell.workspace.timer(corner), _clocks_of(shell, corner)
        inner = inner_latencies(timer) if "-include_internal_latency" in call else None
        skews = timer.inspection.clock_skews(hold=hold, through_network=True, inner_latency=inner)
        found += ((names[clock], skew) for clock, skew in skews.items())
    return dict(sorted(found, key=lambda each: abs(each[1].skew)))


@COMMANDS.add("report_clock_skew", f"-setup -hold -include_internal_latency -clocks= {_CORNERS} -digits=")
def report_clock_skew(shell: Shell, call: Call) -> None:
    """Print each clock's largest skew between two registers that a path joins."""
    names, numbers = _clock_names(shell, call.options.get("-clocks")), shell.numbers(call)
    skews, pin_name = _skews(shell, call), shell.workspace.design.pin_name
    for name in sorted(names):
        shell.print(skew_report(name, skews.get(name), pin_name, numbers, hold="-hold" in call))


@COMMANDS.add("worst_clock_skew", "-setup -hold -include_internal_latency")
def worst_clock_skew(shell: Shell, call: Call) -> float:
    """Return the skew that is furthest from 0, of any clock at any corner."""
    skews = (each.skew for each in _skews(shell, call).values())
    return max(skews, key=abs, default=0.0) / shell.workspace.units.time_ns


@COMMANDS.add("report_clock_latency", f"-clocks= {_CORNERS} -digits=")
def report_clock_latency(shell: Shell, call: Call) -> None:
    """Print the least and the largest latency of each clock edge at the registers."""
    names, numbers = _clock_names(shell, call.options.get("-clocks")), shell.numbers(call)
    merged: dict[tuple[str, int, int], ClockLatency] = {}
    for corner in shell.corners(call):
        clocks = _clocks_of(shell, corner)
        for each in shell.workspace.timer(corner).inspection.clock_latencies(with_data=True):
            key = clocks[each.clock], each.edge, each.transition
            other = merged.get(key, each)
            earliest = min(other.earliest, each.earliest, key=lambda end: end.latency)
            latest = max(other.latest, each.latest, key=lambda end: end.latency)
            merged[key] = replace(each, earliest=earliest, latest=latest)
    for name in sorted(names):
        own = [merged[key] for key in sorted(merged) if key[0] == name]
        shell.print(latency_report(name, own, shell.workspace.design.pin_name, numbers))


def _min_period(shell: Shell, clock: str, with_ports: bool) -> float:
    workspace = shell.workspace
    corners = [corner for corner in workspace.corners.values() if corner.mode == workspace.mode.name]
    periods = (min_period(workspace.timer(each).inspection, clock, with_ports=with_ports) for each in corners)
    return max(periods, default=0.0)


@COMMANDS.add("report_clock_min_period", "-clocks= -include_port_paths")
def report_clock_min_period(shell: Shell, call: Call) -> None:
    """Print the shortest period and the highest frequency that each clock's single-cycle paths allow."""
    for name in sorted(_clock_names(shell, call.options.get("-clocks"))):
        period = _min_period(shell, name, "-include_port_paths" in call)
        shell.print([min_period_line(name, period, shell.numbers())])


@COMMANDS.add("sta::find_clk_min_period", "clock include_port_paths")
def find_clk_min_period(shell: Shell, call: Call) -> float:
    """In seconds."""
    clocks = _clock_names(shell, call.arguments[0])
    if len(clocks) != 1:
        raise invalid(f"it takes one clock, not {len(clocks)}")
    return _min_period(shell, clocks[0], shell.tcl.is_true(call.arguments[1])) * 1e-9
