"""The reports on clocks: waveforms, latency, skew and the shortest period."""

from collections.abc import Iterator, Sequence

from atlas_cli.core.timing.design.waveforms import Waveform
from atlas_cli.render.timing.sta.numbers import Numbers


def properties_report(clocks: Sequence[tuple[str, Waveform, bool]], numbers: Numbers) -> Iterator[str]:
    """Each clock comes as its name, its waveform, and whether it is generated."""
    if clocks:
        yield from (f"{'Clock':20}{'Period':>10}{'Waveform':>18}", "-" * 52)
    for name, (period, edges), is_generated in clocks:
        times = "".join(f"{numbers.time(time):>10}" for time in edges)
        yield f"{name:20}{numbers.time(period):>10}  {times}{' (generated)' * is_generated}"
