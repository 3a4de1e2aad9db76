"""Each clock's latency, skew and minimum period, by name. The field names are keys of `timing run --json`."""

from atlas_cli.core.frozen import frozen


@frozen
class Latency:
    """From a clock's edge in its waveform to a register's clock pin, source latency included."""

    pin: str
    latency_ns: float


@frozen
class Skew:
    """The late launch, plus the uncertainty, less the early capture and the CRPR."""

    skew_ns: float
    launch: Latency
    capture: Latency
    uncertainty_ns: float
    crpr_ns: float


@frozen
class MinPeriod:
    period_ns: float
    endpoint: str  # that sets it
    is_estimate: bool  # the clock has latches, whose borrowed time is taken to stay as it is


@frozen
class ClockTiming:
    """A field is None where the clock has no register, no two that logic joins, or no path of its own."""

    name: str
    period_ns: float
    registers: int
    earliest: Latency | None
    latest: Latency | None
    skew: Skew | None
    min_period: MinPeriod | None
    reg_to_reg_min_period: MinPeriod | None
