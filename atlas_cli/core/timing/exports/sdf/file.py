"""A whole SDF file, in pieces."""

import math
from collections.abc import Iterator

from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.exports.sdf.instances import instance_entries
from atlas_cli.core.timing.exports.sdf.style import SdfStyle, quoted
from atlas_cli.core.timing.exports.sdf.wires import wire_entries
from atlas_cli.core.timing.exports.timed import Timed

_TIMESCALES = {
    f"{count}{unit}": count * size
    for unit, size in (("ps", 1e-3), ("ns", 1.0), ("us", 1e3))
    for count in (1, 10, 100)
}


def sdf_text(timed: Timed, style: SdfStyle, date: str | None, version: str | None) -> Iterator[bytes]:
    design = timed.design
    unit_ns = design.libraries[0].units.time_ns
    timescale = next((name for name, size in _TIMESCALES.items() if math.isclose(size, unit_ns)), "1ns")
    header = "".join(f" ({line})\n" for line in _header(design, style, date, version))
    yield f"(DELAYFILE\n{header} (TIMESCALE {timescale})\n".encode()

    paths = style.paths(design.instance_names)
    wires = filter(None, wire_entries(timed, paths, style, _TIMESCALES[timescale]))
    if first := next(wires, None):  # SDF has no empty list of delays
        yield f" (CELL\n  (CELLTYPE {quoted(design.name)})\n  (INSTANCE)\n  (DELAY\n   (ABSOLUTE\n".encode()
        yield first
        yield from wires
        yield b"   )\n  )\n )\n"
    yield from instance_entries(timed, paths, style, _TIMESCALES[timescale])
    yield b")\n"


def _header(design: Design, style: SdfStyle, date: str | None, version: str | None) -> Iterator[str]:
    texts = {"SDFVERSION": "3.0", "DESIGN": design.name, "DATE": date, "PROGRAM": "Atlas", "VERSION": version}
    yield from (f"{keyword} {quoted(text)}" for keyword, text in texts.items() if text)
    yield f"DIVIDER {style.divider}"
    if conditions := design.libraries[0].conditions:
        for form, value in (
            ("VOLTAGE {}", conditions.voltage),
            ('PROCESS "{}"', conditions.process),
            ("TEMPERATURE {}", conditions.temperature),
        ):
            if value is not None:
                yield form.format(f"{value:.3f}:{f'{value:.3f}' * style.include_typ}:{value:.3f}")
