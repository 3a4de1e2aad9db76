"""The sections of `--clocks`: latency, skew and minimum period."""

from collections.abc import Sequence

from atlas_cli.core.timing.analysis.summary.clock_timing import ClockTiming, MinPeriod
from atlas_cli.render.layout import BAD, Cell, Column, styled
from atlas_cli.render.timing.cells import CLOCK, PIN, LongName, Section, fixed, number_columns, titled_table


def latency_blocks(clocks: Sequence[ClockTiming]) -> Section:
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
    columns = [CLOCK, *number_columns("registers"), Column(""), *number_columns("latency"), PIN]
    return titled_table("Clock latency", "ns", columns, rows)


def skew_blocks(clocks: Sequence[ClockTiming]) -> Section:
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
    columns = [CLOCK, *number_columns("skew"), Column(""), *number_columns("term"), PIN]
    return titled_table("Clock skew", "ns; the largest between two registers that logic joins", columns, rows)


def period_blocks(clocks: Sequence[ClockTiming]) -> Section:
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
    has_estimates = any(clock.min_period and clock.min_period.is_estimate for clock in clocks)
    note = "ns" + "; ~ is an estimate, since latches borrow" * has_estimates
    columns = [CLOCK, *number_columns("period", "minimum", "MHz", "reg-to-reg"), Column("set by", wrap=True)]
    return titled_table("Minimum period", note, columns, rows)
