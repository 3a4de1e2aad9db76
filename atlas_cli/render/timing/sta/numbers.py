"""Values in the script's units, with a fixed number of digits."""

import math

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.design.liberty.library import Units

INFINITY = 1e30  # what a command returns for a value that does not exist; scripts compare with it
NOISE = 1e-9  # what is left when equal sums are subtracted
MARKS = "^v"  # by transition
_PREFIXES = {-15: "f", -12: "p", -9: "n", -6: "u", -3: "m", 0: "", 3: "k", 6: "M"}


@frozen
class Numbers:
    units: Units
    digits: int

    def time(self, ns: float) -> str:
        return fixed(ns / self.units.time_ns, self.digits)

    def path_time(self, ns: float) -> str:
        """In the reports of paths, what rounds to zero has no sign."""
        text = self.time(ns)
        return text[1:] if text[0] == "-" and not text.strip("-0.") else text

    def capacitance(self, pf: float) -> str:
        return fixed(pf / self.units.capacitance_pf, self.digits)

    @property
    def width(self) -> int:
        """Of a column of such values."""
        return self.digits + 5


def verdict(slack: float) -> str:
    return "(VIOLATED)" if slack < 0 else "(MET)"


def fixed(value: float, digits: int) -> str:
    """A negative value keeps its sign when it rounds to zero, unless it is only the noise of a sum."""
    if abs(value) >= INFINITY / 10:
        return "INF" if value > 0 else "-INF"
    return f"{0.0 if abs(value) < NOISE else value:.{digits}f}"


def finite(value: float) -> float:
    return max(-INFINITY, min(INFINITY, value))


def unit_parts(size: float) -> tuple[float, str]:
    """A unit's size in SI units as a factor and a prefix: 1e-10 is 100 and p."""
    exponent = min(max(3 * math.floor(math.log10(size) / 3 + 1e-9), min(_PREFIXES)), max(_PREFIXES))
    return round(size / 10.0**exponent, 6), _PREFIXES[exponent]


def unit_sizes(units: Units) -> dict[str, float]:
    """In SI units."""
    return {
        "time": units.time_ns * 1e-9,
        "capacitance": units.capacitance_pf * 1e-12,
        "resistance": units.resistance_kohm * 1e3,
        "voltage": units.voltage_volts,
        "current": units.current_amperes,
        "power": units.leakage_watts,
        "distance": 1e-6,
    }


def units_report(units: Units) -> list[str]:
    symbols = ("s", "F", "ohm", "v", "A", "W", "m")
    rows = ((name, *unit_parts(size)) for name, size in unit_sizes(units).items())
    return [
        f" {name} {factor:g}{prefix}{symbol}"
        for (name, factor, prefix), symbol in zip(rows, symbols, strict=True)
    ]
