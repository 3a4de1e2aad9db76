"""The report on clocks, from their arrivals at the registers and the slacks of the checks."""

import numpy as np

from atlas_cli.core.timing.analysis.clocks.arrivals import RegisterClock
from atlas_cli.core.timing.analysis.clocks.period import families, min_periods
from atlas_cli.core.timing.analysis.groups import path_class_slacks
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.summary.clock_timing import ClockTiming, Latency, MinPeriod, Skew
from atlas_cli.core.timing.arrays import NONE, Reals


def clock_report(inspection: Inspection) -> tuple[ClockTiming, ...]:
    """In the order of definition. Latencies are those of the edges on which the registers launch."""
    signoff, registers, skews = inspection.signoff, inspection.registers, inspection.clock_skews()
    members = families(inspection.compiled.required_details("a report on clocks").clocks.master)
    relations, clocks = signoff.relations, registers.clocks
    has_latches = members[:, relations.capture_clock[relations.borrows & (relations.capture_clock != NONE)]]

    def latency(at: RegisterClock) -> Latency:
        return Latency(signoff.names[at.pin] if at.pin != NONE else "", at.latency)

    def periods(slacks: Reals) -> list[MinPeriod | None]:
        return [
            MinPeriod(found[0], signoff.names[found[1]], bool(latches.any())) if found else None
            for found, latches in zip(min_periods(signoff, members, slacks), has_latches, strict=True)
        ]

    overall = periods(inspection.check_slacks())
    internal = periods(path_class_slacks(inspection, "reg-to-reg"))
    report = []
    for clock, name in enumerate(signoff.clocks.names.tolist()):
        rows = np.flatnonzero(registers.is_active & (clocks.clock == clock))
        earliest = latest = skew = None
        if len(rows):
            earliest = latency(registers.at(rows.item(clocks.latency[rows].argmin())))
            latest = latency(registers.at(rows.item(clocks.latency[rows].argmax())))
        if pair := skews.get(clock):
            skew = Skew(pair.skew, latency(pair.launch), latency(pair.capture), pair.uncertainty, pair.crpr)
        count = len(np.unique(registers.pins[clocks.asked[rows]]))
        period = float(signoff.clocks.period[clock])
        report.append(
            ClockTiming(name, period, count, earliest, latest, skew, overall[clock], internal[clock])
        )
    return tuple(report)
