"""The report of `atlas timing import`."""

import shlex

from atlas_cli.render.layout import Column, facts, heading
from atlas_cli.render.report import Report, fields_of
from atlas_cli.render.timing.cells import CLOCK, Section, number_columns, titled_table
from atlas_cli.render.timing.coverage import wire_words
from atlas_cli.render.timing.tables import spaced
from atlas_cli.render.words import counted, duration
from atlas_cli.workflows.timing.design.compiling import wire_coverage
from atlas_cli.workflows.timing.design.importing import ImportSummary


def import_report(summary: ImportSummary) -> Report:
    return Report(
        lambda: fields_of(summary), lambda: spaced([_facts(summary), _clocks(summary)]), summary.warnings
    )


def _facts(summary: ImportSummary) -> Section:
    untimed = {
        "unconstrained endpoint": summary.unconstrained_endpoints,
        "unclocked register": summary.unclocked_registers,
        "cut arc": len(summary.cut_arcs),
    }
    rows = {
        "design": _counts({"cell": summary.cells, "pin": summary.pins, "net": summary.nets}),
        "wires": wire_words(wire_coverage(summary.wires)),
        "problem": _counts({"node": summary.nodes, "arc": summary.arcs, "level": summary.levels}),
        "timed": counted(summary.endpoints, "endpoint"),
        "not timed": _counts({noun: count for noun, count in untimed.items() if count}),
        "time": ", ".join(f"{phase} {duration(seconds)}" for phase, seconds in summary.seconds.items()),
        "next": f"atlas timing run {shlex.quote(summary.out)}",
    }
    yield heading(f"Imported {summary.design}")
    yield facts((label, value) for label, value in rows.items() if value)


def _clocks(summary: ImportSummary) -> Section:
    columns = [CLOCK, *number_columns("period", "rise", "fall"), Column("network", wrap=True)]
    rows = (
        [
            clock.name,
            *(f"{time:.3f}" for time in (clock.period_ns, *clock.waveform_ns)),
            clock.network + (f", generated from {clock.master}" if clock.master else ""),
        ]
        for clock in summary.clocks
    )
    return titled_table("Clocks", "ns", columns, rows)


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(counted(count, noun) for noun, count in counts.items())
