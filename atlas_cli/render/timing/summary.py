"""The text of a timing run."""

from collections.abc import Sequence
from itertools import chain

from atlas_cli.core.timing.analysis.rules.record import RuleResult
from atlas_cli.core.timing.analysis.summary.record import Analysis, GroupSummary, TimingRun
from atlas_cli.core.timing.analysis.summary.verdict import is_timed, violations
from atlas_cli.render.layout import BAD, DIM, GOOD, WARN, Cell, Column, Styled, heading, styled
from atlas_cli.render.timing.cells import (
    CLOCK,
    PIN,
    LongName,
    Section,
    failures,
    fixed,
    number_columns,
    slack,
    titled_table,
)
from atlas_cli.render.timing.clocks import latency_blocks, period_blocks, skew_blocks
from atlas_cli.render.timing.coverage import input_blocks, input_facts, untimed_blocks, waiver_blocks
from atlas_cli.render.timing.explanation import explanation_blocks
from atlas_cli.render.timing.path import path_blocks
from atlas_cli.render.timing.tables import histogram_blocks, slack_blocks, slack_rows, spaced, time_blocks
from atlas_cli.render.words import counted


def run_blocks(run: TimingRun, *, summary: bool = True) -> Section:
    return spaced([*_summary(run), *_requested(run), _phases(run)] if summary else _requested(run))


def _summary(run: TimingRun) -> list[Section]:
    if not (run.setup and run.hold and run.untimed):
        return _nodes(run)
    return [
        _verdict(run, run.setup, run.hold),
        _clocks(run, run.setup, run.hold),
        _worst_endpoints("setup", run.setup),
        histogram_blocks("Endpoints by setup slack", run.setup.histogram),
        _worst_endpoints("hold", run.hold),
        histogram_blocks("Endpoints by hold slack", run.hold.histogram if run.hold.violations else ()),
        _rules(run.rules),
        *map(_broken_rule, run.rules),
        untimed_blocks(run.untimed),
        waiver_blocks(run.waived),
        input_blocks(input_facts(run.provenance)),
    ]


def _requested(run: TimingRun) -> list[Section]:
    return [
        _groups("Slack by path group", "group", run.groups),
        _groups("Slack by class of path", "class", run.path_classes),
        *(blocks(run.clock_timing) for blocks in (latency_blocks, skew_blocks, period_blocks)),
        *(path_blocks(f"Path {number}", path) for number, path in enumerate(run.paths, 1)),
        *map(explanation_blocks, run.explanations),
    ]


def _verdict(run: TimingRun, setup: Analysis, hold: Analysis) -> Section:
    word = ("meets timing", f"bold {GOOD}")
    if violations(run):
        word = ("fails timing" if setup.violations + hold.violations else "breaks design rules", BAD)
    elif not is_timed(run):
        word = ("is not timed", f"bold {WARN}")
    elif any(waiver.count for waiver in run.waived):
        word = ("meets timing, with waivers", f"bold {GOOD}")
    clocks = sum(clock.name is not None for clock in run.clocks)
    size = f"  {counted(run.size.cells or 0, 'cell')}, {counted(clocks, 'clock')}"
    yield Styled((f"{run.design} ", "bold"), word, (size, DIM))


def _clocks(run: TimingRun, setup: Analysis, hold: Analysis) -> Section:
    rows = [slack_rows([c.name or "(no clock)", fixed(c.period_ns)], c.setup, c.hold) for c in run.clocks]
    if len(run.clocks) != 1:
        rows.append(slack_rows([styled("(all)", "bold"), ""], setup, hold))
    return slack_blocks("Slack by capturing clock", [CLOCK, *number_columns("period")], chain(*rows))


def _groups(title: str, noun: str, groups: Sequence[GroupSummary]) -> Section:
    rows = (slack_rows([group.name], group.setup, group.hold) for group in groups)
    return slack_blocks(title, [Column(noun, wrap=True)], chain(*rows))


def _worst_endpoints(name: str, side: Analysis) -> Section:
    columns = [*number_columns("slack"), Column("check"), CLOCK, PIN]
    rows = (
        (slack(end.slack_ns), end.check, end.clock or "", LongName(end.pin)) for end in side.worst_endpoints
    )
    return titled_table(f"Worst {name} endpoints", "ns", columns, rows)


def _amount(value: float, rule: RuleResult, *, is_slack: bool = False) -> Cell:
    if rule.unit is None:
        return styled(f"{value:,g}", BAD if is_slack and value < 0 else "")
    return slack(value) if is_slack else fixed(value)


def _rules(rules: tuple[RuleResult, ...]) -> Section:
    columns = [Column("rule"), *number_columns("worst slack"), Column(""), *number_columns("failing", "pins")]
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
    return titled_table("Design rules", "", columns, rows)


def _broken_rule(rule: RuleResult) -> Section:
    rows = [
        (
            _amount(pin.slack, rule, is_slack=True),
            _amount(pin.value, rule),
            _amount(pin.limit, rule),
            LongName(pin.pin),
        )
        for pin in rule.worst_pins
    ]
    title = f"Pins that break {rule.name.replace('_', ' ')}"
    return titled_table(title, rule.unit or "", [*number_columns("slack", "value", "limit"), PIN], rows)


def _nodes(run: TimingRun) -> list[Section]:
    size = run.size
    counts = ", ".join(map(counted, (size.nodes, size.arcs, size.levels), ("node", "arc", "level")))
    title = heading("A problem with no design, so no slacks", counts)
    columns = [*number_columns("node", "tag"), Column("edge"), *number_columns("arrival", "slew")]
    rows = (
        (str(a.node), str(a.tag), a.edge, fixed(a.arrival_ns), fixed(a.slew_ns)) for a in run.latest_arrivals
    )
    return [[title], titled_table("Latest arrivals", "ns", columns, rows)]


def _phases(run: TimingRun) -> Section:
    passes = f", {run.size.passes} passes" if run.size.passes > 1 else ""
    return time_blocks(f"{run.backend} ({run.device}), {run.precision}{passes}", run.seconds)
