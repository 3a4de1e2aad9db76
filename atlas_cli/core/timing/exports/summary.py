"""What the commands for power, SDF and timing models report."""

from collections.abc import Mapping

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.exports.power.record import Power


@frozen
class Written:
    design: str
    out: str
    seconds: Mapping[str, float]
    warnings: tuple[Notice, ...]


@frozen
class PowerSummary:
    design: str
    total: Power
    groups: Mapping[str, Power]
    highest: Mapping[str, Power]
    instances: Mapping[str, Power]  # those that were asked for
    seconds: Mapping[str, float]
    warnings: tuple[Notice, ...]
