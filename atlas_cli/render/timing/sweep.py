"""A sweep as a report."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.summary.verdict import is_timed, violations
from atlas_cli.core.timing.sweep.record import CornerResult, MonteCarlo, Spread, Sweep, WorstOfCorners
from atlas_cli.render.layout import BAD, GOOD, WARN, Column, Styled, facts, heading, styled
from atlas_cli.render.report import Report, fields_of
from atlas_cli.render.timing.cells import (
    PIN,
    LongName,
    Section,
    failures,
    number_columns,
    slack,
    titled_table,
)
from atlas_cli.render.timing.coverage import input_blocks, input_facts, untimed_blocks, waiver_blocks
from atlas_cli.render.timing.tables import histogram_blocks, slack_blocks, slack_rows, spaced, time_blocks
from atlas_cli.render.words import counted

Part = TypeVar("Part")


def sweep_report(sweep: Sweep, error: AtlasError | None) -> Report:
    return Report(lambda: _document(sweep), lambda: _text(sweep), sweep.warnings, error)


def _document(sweep: Sweep) -> dict[str, object]:
    document = fields_of(sweep)
    for corner in document["corners"]:
        del corner["paths"], corner["latest_arrivals"]
    return document


def _text(sweep: Sweep) -> Section:
    sections = [_verdict(sweep), _corners(sweep), _worst("setup", sweep.setup), _worst("hold", sweep.hold)]
    if sampled := sweep.monte_carlo:
        sections += [_yields(sampled), _quantiles(sampled), *_spread("setup", sampled.setup, sampled.samples)]
        if sampled.hold.timing_yield < 1:
            sections += _spread("hold", sampled.hold, sampled.samples)
    sections += [*_untimed(sweep), *_waived(sweep), *_inputs(sweep)]
    return spaced([*sections, time_blocks(f"{sweep.backend} ({'; '.join(sweep.devices)})", sweep.seconds)])


def _verdict(sweep: Sweep) -> Section:
    count = counted(len(sweep.corners), "corner")
    word = (f"meets timing at {count}", f"bold {GOOD}")
    if failing := sum(bool(violations(corner)) for corner in sweep.corners):
        word = (f"fails at {failing} of {count}", BAD)
    elif untimed := sum(not is_timed(corner) for corner in sweep.corners):
        word = ("is not timed" + f" at {untimed} of {count}" * (untimed < len(sweep.corners)), f"bold {WARN}")
    elif any(waiver.count for corner in sweep.corners for waiver in corner.waived):
        word = (f"meets timing at {count}, with waivers", f"bold {GOOD}")
    yield Styled((f"{sweep.corners[0].design} ", "bold"), word)


def _corners(sweep: Sweep) -> Section:
    rows = []
    for corner in sweep.corners:
        assert corner.setup and corner.hold
        rows += slack_rows([corner.name], corner.setup, corner.hold)
        broken = (rule for rule in corner.rules if rule.violations)
        rows += (["", rule.name.replace("_", " "), "", "", failures(rule.violations), ""] for rule in broken)
    if len(sweep.corners) > 1:
        rows += slack_rows([styled("(worst)", "bold")], sweep.setup, sweep.hold)
    return slack_blocks("Slack by corner", [Column("corner", wrap=True)], rows)


def _worst(name: str, side: WorstOfCorners) -> Section:
    columns = [*number_columns("slack"), Column("corner", wrap=True), Column("check"), PIN]
    rows = ((slack(end.slack_ns), end.corner, end.check, LongName(end.pin)) for end in side.worst_endpoints)
    return titled_table(f"Worst {name} endpoints", "ns", columns, rows)


def _alike(sweep: Sweep, part: Callable[[CornerResult], Part]) -> Iterator[tuple[Part, str]]:
    """Each different `part`, with the corners that have it, unless all do."""
    corners: dict[Part, list[str]] = {}
    for corner in sweep.corners:
        corners.setdefault(part(corner), []).append(corner.name)
    return ((each, f"at {', '.join(names)}" if len(corners) > 1 else "") for each, names in corners.items())


def _untimed(sweep: Sweep) -> list[Section]:
    return [untimed_blocks(each, note) for each, note in _alike(sweep, lambda corner: corner.untimed) if each]


def _waived(sweep: Sweep) -> list[Section]:
    return [waiver_blocks(each, note) for each, note in _alike(sweep, lambda corner: corner.waived)]


def _inputs(sweep: Sweep) -> list[Section]:
    """What all corners share stands once, and then what is each one's own."""
    lines = [input_facts(corner.provenance) for corner in sweep.corners]
    shared = {label: each for label, each in lines[0].items() if all(own.get(label) == each for own in lines)}
    return [
        input_blocks(shared),
        *(
            input_blocks(
                {label: each for label, each in own.items() if label not in shared}, f"at {corner.name}"
            )
            for corner, own in zip(sweep.corners, lines, strict=True)
        ),
    ]


def _percent(fraction: float) -> str:
    """Only none shows as 0%, and only all as 100%."""
    digits = next(n for n in range(2, 12) if fraction in (0, 1) or 0 < round(fraction, n + 2) < 1)
    return f"{fraction:.{digits}%}"


def _yields(sampled: MonteCarlo) -> Section:
    sigmas = f"sigma {sampled.global_sigma:g} global and {sampled.local_sigma:g} local"
    yield heading("Monte Carlo", f"{counted(sampled.samples, 'sample')}, seed {sampled.seed}, {sigmas}")
    low, high = map(_percent, sampled.yield_interval)
    overall = Styled((_percent(sampled.timing_yield), "bold"), f" ({low} to {high} at 95% confidence)")
    parts = {"setup": sampled.setup.timing_yield, "hold": sampled.hold.timing_yield}
    if len(sampled.corner_yields) > 1:
        parts |= {f"at {name}": share for name, share in sampled.corner_yields.items()}
    yield facts([("timing yield", overall), *((name, _percent(share)) for name, share in parts.items())])


def _quantiles(sampled: MonteCarlo) -> Section:
    setup, hold = sampled.setup.quantiles_ns, sampled.hold.quantiles_ns
    labels = {"0": "least", "0.5": "median", "1": "most"}
    rows = (
        (labels.get(at, f"{100 * float(at):g}%"), slack(setup.get(at)), slack(hold.get(at)))
        for at in setup or hold
    )
    note, columns = "ns" if sampled.exact_quantiles else "ns, binned", number_columns("", "setup", "hold")
    return titled_table("Quantiles of a sample's worst slack", note, columns, rows)


def _spread(name: str, spread: Spread, samples: int) -> list[Section]:
    columns = [*number_columns("samples", "share"), PIN]
    rows = (
        (f"{end.samples:,}", _percent(end.samples / samples), LongName(end.pin))
        for end in spread.critical_endpoints
    )
    return [
        histogram_blocks(f"Samples by worst {name} slack", spread.histogram),
        titled_table(f"Most often the worst {name} endpoint", "", columns, rows),
    ]
