"""Design rules as they are stored beside a problem, and what they yield."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """A negative slack breaks the rule."""

    pin: str
    value: float
    limit: float
    slack: float


@dataclass(frozen=True)
class RuleResult:
    name: str  # as in SDC, such as max_transition
    unit: str | None
    pins: int  # those that have a limit
    violations: int
    worst_slack: float
    worst_pins: tuple[Reading, ...]
