"""The reports of `atlas timing power`, `sdf` and `model`."""

from collections.abc import Iterator, Mapping

from atlas_cli.core.timing.exports.power.record import Power
from atlas_cli.core.timing.exports.summary import PowerSummary, Written
from atlas_cli.render.layout import BLANK, Block, Column, heading, table
from atlas_cli.render.report import Report
from atlas_cli.render.timing.cells import LongName
from atlas_cli.render.words import duration

_UNITS = ((1.0, "W"), (1e-3, "mW"), (1e-6, "µW"), (1e-9, "nW"), (1e-12, "pW"))


def written_report(what: str, written: Written) -> Report:
    title = f"Wrote {what} of {written.design} to {written.out}"
    return Report(
        fields=lambda: {"design": written.design, "out": written.out, "seconds": written.seconds},
        text=lambda: [heading(title, duration(written.seconds["total"]))],
        warnings=written.warnings,
    )


def power_report(summary: PowerSummary) -> Report:
    def fields() -> dict[str, object]:
        return {
            "design": summary.design,
            "total": _fields(summary.total),
            "groups": {name: _fields(power) for name, power in summary.groups.items()},
            "highest": [{"name": name, **_fields(power)} for name, power in summary.highest.items()],
            "instances": [{"name": name, **_fields(power)} for name, power in summary.instances.items()],
            "seconds": summary.seconds,
        }

    return Report(fields=fields, text=lambda: _text(summary), warnings=summary.warnings)


def _fields(power: Power) -> dict[str, float]:
    return {f"{part}_w": watts for part, watts in power._asdict().items()}


def _text(summary: PowerSummary) -> Iterator[Block]:
    whole = summary.total.total
    yield heading(f"{summary.design} takes {_watts(whole)}", "estimated without vectors")
    groups = {name: power for name, power in summary.groups.items() if any(power)}
    yield _table("group", groups | {"total": summary.total}, whole)
    for title, powers in ("Highest", summary.highest), ("Instances", summary.instances):
        if powers:
            yield from (BLANK, heading(title), _table("instance", powers, whole))


def _table(title: str, powers: Mapping[str, Power], whole: float) -> Block:
    return table(
        [Column(title, wrap=True), *(Column(part, number=True) for part in (*Power._fields, "share"))],
        (
            [LongName(name), *map(_watts, power), f"{power.total / whole:.1%}" if whole else "-"]
            for name, power in powers.items()
        ),
    )


def _watts(watts: float) -> str:
    watts = float(f"{watts:.3g}")
    size, unit = next((each for each in _UNITS if abs(watts) >= each[0]), _UNITS[-1])
    return f"{f'{watts / size:#.3g}'.rstrip('.')} {unit}" if watts else "0"
