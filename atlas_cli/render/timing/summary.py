"""The text of a timing run."""

from collections.abc import Iterator
from itertools import chain

from rich.console import RenderableType
from rich.text import Text

from atlas_cli.core.rules.record import RuleResult
from atlas_cli.core.summary.record import Analysis, TimingRun, Totals, Untimed
from atlas_cli.core.summary.verdict import violations
from atlas_cli.render.layout import BAD, DIM, GOOD, WARN, Cell, Column, bar, heading, table
from atlas_cli.render.timing.numbers import failures, fixed, slack
from atlas_cli.render.timing.path import path_blocks
from atlas_cli.render.words import counted, duration

Section = Iterator[RenderableType]

_BAR_WIDTH = 40


def run_blocks(run: TimingRun) -> Section:
    sections = [_nodes(run)]
    if run.setup and run.hold and run.untimed:
        sections = [
            _verdict(run, run.setup, run.hold),
            _clocks(run, run.setup, run.hold),
            _worst_endpoints("setup", run.setup),
            _histogram("setup", run.setup),
            _worst_endpoints("hold", run.hold),
            *([_histogram("hold", run.hold)] if run.hold.violations else []),
            _rules(run.rules),
            *map(_broken_rule, run.rules),
            _untimed(run.untimed),
            *(path_blocks(number, path) for number, path in enumerate(run.paths, 1)),
        ]
    for section in sections:
        if blocks := list(section):
            yield from (*blocks, "")
    yield from _phases(run)


def _numbers(*titles: str) -> list[Column]:
    return [Column(title, number=True) for title in titles]


def _verdict(run: TimingRun, setup: Analysis, hold: Analysis) -> Section:
    word = ("meets timing", f"bold {GOOD}")
    if violations(run):
        word = ("fails timing" if setup.violations + hold.violations else "breaks design rules", BAD)
    elif not setup.endpoints + hold.endpoints:
        word = ("is not timed", f"bold {WARN}")
    clocks = sum(clock.name is not None for clock in run.clocks)
    size = f"  {counted(run.size.cells or 0, 'cell')}, {counted(clocks, 'clock')}"
    yield Text.assemble((f"{run.design} ", "bold"), word, (size, DIM))


def _clocks(run: TimingRun, setup: Analysis, hold: Analysis) -> Section:
    lines = [_clock_rows(c.name or "(no clock)", c.period_ns, c.setup, c.hold) for c in run.clocks]
    if len(run.clocks) != 1:
        lines.append(_clock_rows(Text("(all)", "bold"), None, setup, hold))
    yield heading("Slack by capturing clock", "ns")
    columns = [Column("clock", wrap=True), *_numbers("period"), Column("check")]
    yield table([*columns, *_numbers("worst slack", "TNS", "failing", "endpoints")], chain(*lines))


def _clock_rows(name: Cell, period: float | None, setup: Totals, hold: Totals) -> list[list[Cell]]:
    def totals(side: Totals) -> list[Cell]:
        tns = slack(side.tns_ns) if side.endpoints else ""
        return [slack(side.worst_slack_ns), tns, failures(side.violations), f"{side.endpoints:,}"]

    return [[name, fixed(period), "setup", *totals(setup)], ["", "", "hold", *totals(hold)]]


def _worst_endpoints(name: str, side: Analysis) -> Section:
    if side.worst_endpoints:
        yield heading(f"Worst {name} endpoints", "ns")
        rows = ((slack(end.slack_ns), end.check, end.clock or "", end.pin) for end in side.worst_endpoints)
        yield table(
            [*_numbers("slack"), Column("check"), Column("clock", wrap=True), Column("pin", wrap=True)], rows
        )


def _histogram(name: str, side: Analysis) -> Section:
    if not (bins := side.histogram):
        return
    tallest = max(each.count for each in bins)
    width = bins[0].to_ns - bins[0].from_ns
    digits = next((digits for digits in range(4) if width * 10**digits > 0.999), 4)
    rows = (
        (
            f"{each.from_ns:.{digits}f}",
            f"{each.to_ns:.{digits}f}",
            f"{each.count:,}",
            bar(each.count / tallest, _BAR_WIDTH, BAD if each.from_ns < 0 else GOOD),
        )
        for each in bins
    )
    yield heading(f"Endpoints by {name} slack", "ns")
    yield table([*_numbers("from", "to", "count"), Column("", wrap=True)], rows)


def _amount(value: float, rule: RuleResult, *, is_slack: bool = False) -> Cell:
    if rule.unit is None:
        return Text(f"{value:,g}", BAD if is_slack and value < 0 else "")
    return slack(value) if is_slack else fixed(value)


def _rules(rules: tuple[RuleResult, ...]) -> Section:
    if not rules:
        return
    rows = (
        (
            rule.name.replace("_", " "),
            _amount(rule.worst_slack, rule, is_slack=True),
            rule.unit or "",
            failures(rule.violations),
            f"{rule.pins:,}",
        )
        for rule in rules
    )
    yield heading("Design rules")
    yield table([Column("rule"), *_numbers("worst slack"), Column(""), *_numbers("failing", "pins")], rows)


def _broken_rule(rule: RuleResult) -> Section:
    rows = [
        (_amount(pin.slack, rule, is_slack=True), _amount(pin.value, rule), _amount(pin.limit, rule), pin.pin)
        for pin in rule.worst_pins
    ]
    if rows:
        yield heading(f"Pins that break {rule.name.replace('_', ' ')}", rule.unit or "")
        yield table([*_numbers("slack", "value", "limit"), Column("pin", wrap=True)], rows)


def _untimed(untimed: Untimed) -> Section:
    """The first two rows show even when they count nothing, so that a clean report says so."""
    rows = [
        (
            Text(f"{listed.count:,}", WARN if listed.count else ""),
            name.replace("_", " "),
            "\n".join([*listed.first, *["..."] * (0 < len(listed.first) < listed.count)]),
        )
        for index, (name, listed) in enumerate(vars(untimed).items())
        if index < 2 or listed.count
    ]
    yield heading("Not timed")
    yield table([*_numbers(""), Column(""), Column("", wrap=True)], rows)


def _nodes(run: TimingRun) -> Section:
    size = run.size
    counts = ", ".join(map(counted, (size.nodes, size.arcs, size.levels), ("node", "arc", "level")))
    yield heading("A problem with no design, so no slacks", counts)
    if run.latest_arrivals:
        rows = (
            (str(a.node), str(a.tag), a.edge, fixed(a.arrival_ns), fixed(a.slew_ns))
            for a in run.latest_arrivals
        )
        yield ""
        yield heading("Latest arrivals", "ns")
        yield table([*_numbers("node", "tag"), Column("edge"), *_numbers("arrival", "slew")], rows)


def _phases(run: TimingRun) -> Section:
    passes = f", {run.size.passes} passes" if run.size.passes > 1 else ""
    yield heading("Time", f"{run.backend} ({run.device}), {run.precision}{passes}")
    yield table(_numbers(*run.seconds), [[duration(seconds) for seconds in run.seconds.values()]])
