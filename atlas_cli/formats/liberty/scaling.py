"""K-factors, which scale a library's numbers from its nominal conditions to its default ones."""

import re

from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.formats.liberty.groups import Group

QUANTITIES = {"process": "process", "voltage": "volt", "temperature": "temp"}  # as k-factors abbreviate them
_TIMING_FACTOR = re.compile(
    r"k_(process|volt|temp)_((cell|setup|hold|recovery|removal)_(rise|fall)|(rise|fall)_transition"
    r"|pin_cap|wire_cap|wire_res|min_period|min_pulse_width_(high|low))"
)


def default_condition(library: Group) -> Group | None:
    name = library.text("default_operating_conditions")
    return next((each for each in reversed(library.all("operating_conditions")) if each.name == name), None)


class Scaling:
    """One set of k-factors: the library's own, or a `scaling_factors` group, which replaces them all."""

    def __init__(self, library: Group, factors: Group) -> None:
        self._factors: dict[str, float] = {}
        condition = default_condition(library)
        for quantity, subject, slope in _slopes(factors) if condition else ():
            assert condition
            nominal, actual = library.number(f"nom_{quantity}"), condition.number(quantity)
            if nominal is None and actual is not None:
                message = f"k-factors scale with the {quantity}, but the library has no nom_{quantity}"
                raise factors.error(message, f"add nom_{quantity}", codes.UNSUPPORTED_LIBERTY)
            if nominal is not None and actual is not None:
                self._factors[subject] = self.of(subject) * (1 + slope * (actual - nominal))
        if not all(0 < factor < 1e6 for factor in self._factors.values()):
            raise factors.error("the k-factors scale a value to 0 or less, or a million times")

    def of(self, subject: str) -> float:
        """`subject` is how a k-factor's name ends, such as `cell_rise` or `pin_cap`."""
        return self._factors.get(subject, 1.0)


def scaled_to(library: Group) -> dict[str, float | None]:
    """Each quantity that any k-factor depends on, with its value in the default condition, or the nominal."""
    condition = default_condition(library)
    sets = (library, *library.all("scaling_factors"))
    values = {}
    for quantity in {quantity for factors in sets for quantity, _, _ in _slopes(factors)}:
        actual = condition.number(quantity) if condition else None
        values[quantity] = library.number(f"nom_{quantity}") if actual is None else actual
    return values


def _slopes(factors: Group) -> list[tuple[str, str, float]]:
    """The quantity, the subject and the value of each k-factor that bears on timing and is not 0."""
    quantity_of = {short: quantity for quantity, short in QUANTITIES.items()}
    found = filter(None, map(_TIMING_FACTOR.fullmatch, factors.keywords()))
    return [(quantity_of[name[1]], name[2], slope) for name in found if (slope := factors.number(name[0]))]
