"""`report_power`, as text and as JSON. Powers are in watts, whatever the script's units."""

import json
from collections.abc import Iterable, Mapping

from atlas_cli.core.timing.exports.power.record import DesignPower, Power

_NAME_WIDTH = 20


def groups_report(power: DesignPower, digits: int) -> list[str]:
    width, whole = _width(digits), power.total.total
    titles, units, rule = _heading(width)
    rule += "-" * _NAME_WIDTH
    *groups, total = (
        f"{name:<{_NAME_WIDTH}}{_columns(each, digits)} {_percent(each.total, whole):5.1f}%"
        for name, each in _groups(power).items()
    )
    shares = "".join(f"{_percent(part, whole):{width}.1f}%" for part in power.total[:3])
    margin = " " * _NAME_WIDTH
    return [f"{'Group':<{_NAME_WIDTH}}{titles}", margin + units, rule, *groups, rule, total, margin + shares]


def instances_report(powers: Mapping[str, Power], digits: int) -> list[str]:
    return [*_heading(_width(digits)), *(f"{_columns(each, digits)} {name}" for name, each in powers.items())]


def groups_json(power: DesignPower, digits: int) -> list[str]:
    objects = (
        f'  "{name}": {{\n{_members(each, digits, "    ")}\n  }}' for name, each in _groups(power).items()
    )
    return ["{", ",\n".join(objects), "}"]


def instances_json(powers: Mapping[str, Power], digits: int) -> list[str]:
    objects = "\n,\n".join(
        f'{{\n  "name": {json.dumps(name)},\n{_members(each, digits, "  ")}\n}}'
        for name, each in powers.items()
    )
    return ["[", *filter(None, [objects]), "]"]


def _groups(power: DesignPower) -> dict[str, Power]:
    return {name.title(): each for name, each in power.groups.items()} | {"Total": power.total}


def _width(digits: int) -> int:
    return max(digits + 6, 10)


def _heading(width: int) -> tuple[str, str, str]:
    def line(words: Iterable[str]) -> str:
        return "".join(f" {word:>{width}}" for word in words)

    return line(map(str.title, Power._fields)), line(["Power"] * 4) + " (Watts)", "-" * 4 * (width + 1)


def _columns(power: Power, digits: int) -> str:
    return "".join(f" {watts:{_width(digits)}.{digits}e}" for watts in power)


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0


def _members(power: Power, digits: int, indent: str) -> str:
    return ",\n".join(f'{indent}"{key}": {watts:.{digits}e}' for key, watts in power._asdict().items())
