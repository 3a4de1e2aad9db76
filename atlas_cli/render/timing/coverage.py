"""The sections that say what was timed, what was not, and what was waived. Runs and sweeps share them."""

from collections.abc import Sequence

from atlas_cli.core.timing.analysis.provenance import Provenance, WireCoverage
from atlas_cli.core.timing.analysis.summary.record import Untimed, Waiver
from atlas_cli.render.layout import WARN, Cell, Column, facts, heading, styled
from atlas_cli.render.timing.cells import Section, number_columns, titled_table
from atlas_cli.render.words import counted

_ALWAYS_SHOWN = ("unconstrained_endpoints", "unclocked_registers")  # so that a clean report says so


def untimed_blocks(untimed: Untimed, note: str = "") -> Section:
    rows: list[list[Cell]] = []
    for name, listed in vars(untimed).items():
        if name in _ALWAYS_SHOWN or (listed and listed.count):
            first, *others = [*listed.first, *["..."] * (0 < len(listed.first) < listed.count)] or [""]
            count = styled(f"{listed.count:,}", WARN if listed.count else "")
            rows.append([count, name.replace("_", " "), first])
            rows += (["", "", other] for other in others)
    return titled_table("Not timed", note, [*number_columns(""), Column(""), Column("", wrap=True)], rows)


def waiver_blocks(waived: Sequence[Waiver], note: str = "") -> Section:
    rows = ((f"{waiver.count:,}", waiver.name.replace("_", " ")) for waiver in waived)
    return titled_table("Waived", note, [*number_columns(""), Column("")], rows)


def input_facts(provenance: Provenance | None) -> dict[str, tuple[str, ...]]:
    """The lines under each label of the "Inputs" section."""
    if provenance is None:
        return {"sources": ("not recorded; import the design again to see them",)}
    lines = vars(provenance.files) | {"wires": (wire_words(provenance.wires),)}
    lines["sdc"] = lines["sdc"] or ("none",)
    if provenance.warnings:
        lines["warnings"] = (", ".join(dict.fromkeys(notice.code for notice in provenance.warnings)),)
    return {label: each for label, each in lines.items() if each}


def input_blocks(lines: dict[str, tuple[str, ...]], note: str = "") -> Section:
    if lines:
        yield heading("Inputs", note)
        yield facts(
            ("" if row else label, line) for label, each in lines.items() for row, line in enumerate(each)
        )


def wire_words(wires: WireCoverage) -> str:
    if wires.nets is not None:
        return f"{wires.model}, with parasitics for {wires.covered_nets:,} of {counted(wires.nets, 'net')}"
    return f"{wires.model}, from the wire-load model {wires.wire_load}" if wires.wire_load else wires.model
