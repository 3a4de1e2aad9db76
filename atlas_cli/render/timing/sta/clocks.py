"""The reports on clocks: waveforms, latency, skew and the shortest period."""

import math
from collections.abc import Callable, Iterator, Sequence

from atlas_cli.core.timing.analysis.clocks.arrivals import ClockLatency
from atlas_cli.core.timing.analysis.clocks.skew import ClockSkew
from atlas_cli.core.timing.analysis.paths.record import EDGES
from atlas_cli.core.timing.design.waveforms import Waveform
from atlas_cli.render.timing.sta.numbers import MARKS, Numbers

PinName = Callable[[int], str]
_WIDTH = 7  # whatever the number of digits


def properties_report(clocks: Sequence[tuple[str, Waveform, bool]], numbers: Numbers) -> Iterator[str]:
    """Each clock comes as its name, its waveform, and whether it is generated."""
    if clocks:
        yield from (f"{'Clock':20}{'Period':>10}{'Waveform':>18}", "-" * 52)
    for name, (period, edges), is_generated in clocks:
        times = "".join(f"{numbers.time(time):>10}" for time in edges)
        yield f"{name:20}{numbers.time(period):>10}  {times}{' (generated)' * is_generated}"


def skew_report(
    clock: str, skew: ClockSkew | None, pin_name: PinName, numbers: Numbers, *, hold: bool
) -> Iterator[str]:
    def row(time: float, what: str) -> str:
        return f"{numbers.time(time):>{_WIDTH}} {what}"

    yield f"Clock {clock}"
    if skew is None:
        yield from ("No launch/capture paths found.", "")
        return
    for side, end, sign in ("source", skew.launch, 1), ("target", skew.capture, -1):
        yield row(sign * end.latency, f"{side} latency {pin_name(end.pin)} {MARKS[end.transition]}")
        if end.inner_latency:
            yield row(sign * end.inner_latency, f"{side} internal clock delay")
    if skew.uncertainty:
        yield row(skew.uncertainty, "clock uncertainty")
    yield from (row(-skew.crpr, "CRPR"), "-" * 2 * _WIDTH)
    yield from (row(skew.skew, f"{'hold' if hold else 'setup'} skew"), "")


def latency_report(
    clock: str, latencies: Sequence[ClockLatency], pin_name: PinName, numbers: Numbers
) -> Iterator[str]:
    def row(least: float | None, most: float | None, what: str) -> str:
        columns = (f"{'' if time is None else numbers.time(time):>{_WIDTH}}" for time in (least, most))
        return " ".join([*columns, what])

    yield f"Clock {clock}"
    for each in latencies:
        first, last = each.earliest, each.latest
        yield from (f"{EDGES[each.edge]} -> {EDGES[each.transition]}", f"{'min':>{_WIDTH}} {'max':>{_WIDTH}}")
        yield row(first.source_latency, last.source_latency, "source latency")
        yield row(first.latency - first.source_latency, None, f"network latency {pin_name(first.pin)}")
        yield row(None, last.latency - last.source_latency, f"network latency {pin_name(last.pin)}")
        yield from ("-" * (2 * _WIDTH + 1), row(first.latency, last.latency, "latency"))
        yield from (row(None, last.latency - first.latency, "skew"), "")
    yield ""


def min_period_line(clock: str, period: float, numbers: Numbers) -> str:
    """The frequency is in MHz."""
    frequency = 1e3 / period if period else math.inf
    return f"{clock} period_min = {period / numbers.units.time_ns:.2f} fmax = {frequency:.2f}"
