"""What the commands for power, SDF and timing models report."""

from collections.abc import Mapping
from dataclasses import dataclass

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.exports.power.record import Power


@dataclass(frozen=True)
class Written:
    design: str
    out: str
    seconds: Mapping[str, float]
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class PowerSummary:
    design: str
    total: Power
    groups: Mapping[str, Power]
    highest: Mapping[str, Power]
    instances: Mapping[str, Power]  # those that were asked for
    seconds: Mapping[str, float]
    warnings: tuple[Notice, ...]
