"""The sections of `--clocks`: latency, skew and minimum period."""

from collections.abc import Iterator, Sequence

from atlas_cli.core.timing.analysis.summary.clock_timing import ClockTiming, MinPeriod
from atlas_cli.render.layout import BAD, Block, Cell, Column, heading, styled, table
from atlas_cli.render.timing.cells import LongName, fixed, number_columns

_CLOCK, _PIN = Column("clock", wrap=True), Column("pin", wrap=True)


def latency_blocks(clocks: Sequence[ClockTiming]) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for clock in clocks:
        if clock.earliest and clock.latest:
            first, last = clock.earliest, clock.latest
            rows.append(
                [clock.name, f"{clock.registers:,}", "earliest", fixed(first.latency_ns), LongName(first.pin)]
            )
            rows.append(["", "", "latest", fixed(last.latency_ns), LongName(last.pin)])
        else:
            rows.append([clock.name, "0", "", "", ""])
    if rows:
        yield heading("Clock latency", "ns")
        yield table(
            [_CLOCK, *number_columns("registers"), Column(""), *number_columns("latency"), _PIN], rows
        )


def skew_blocks(clocks: Sequence[ClockTiming]) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for clock in clocks:
        if skew := clock.skew:
            rows.append(
                [
                    clock.name,
                    fixed(skew.skew_ns),
                    "launch",
                    fixed(skew.launch.latency_ns),
                    LongName(skew.launch.pin),
                ]
            )
            rows.append(["", "", "capture", fixed(-skew.capture.latency_ns), LongName(skew.capture.pin)])
            terms = ("uncertainty", skew.uncertainty_ns), ("CRPR", -skew.crpr_ns)
            rows += (["", "", label, fixed(value), ""] for label, value in terms if value)
    if rows:
        yield heading("Clock skew", "ns; the largest between two registers that logic joins")
        yield table([_CLOCK, *number_columns("skew"), Column(""), *number_columns("term"), _PIN], rows)


def period_blocks(clocks: Sequence[ClockTiming]) -> Iterator[Block]:
    def shown(found: MinPeriod | None, period: float) -> Cell:
        if found is None:
            return ""
        return styled(
            "~" * found.is_estimate + fixed(found.period_ns), BAD if found.period_ns > period else ""
        )

    rows = [
        (
            clock.name,
            fixed(clock.period_ns),
            shown(clock.min_period, clock.period_ns),
            f"{1e3 / clock.min_period.period_ns:,.1f}" if clock.min_period.period_ns else "",
            shown(clock.reg_to_reg_min_period, clock.period_ns),
            LongName(clock.min_period.endpoint),
        )
        for clock in clocks
        if clock.min_period
    ]
    if rows:
        has_estimates = any(clock.min_period and clock.min_period.is_estimate for clock in clocks)
        yield heading("Minimum period", "ns" + "; ~ is an estimate, since latches borrow" * has_estimates)
        numbers = number_columns("period", "minimum", "MHz", "reg-to-reg")
        yield table([_CLOCK, *numbers, Column("set by", wrap=True)], rows)
