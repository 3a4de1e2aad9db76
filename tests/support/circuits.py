"""Small circuits on the round-number library, written a cell to a line, and their slacks."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from atlas_cli import api
from atlas_cli.core.progress import silent
from atlas_cli.workflows.timing.design.compiling import compile_sources
from atlas_cli.workflows.timing.design.sources import Sources
from atlas_cli.workflows.timing.phases import Phases
from tests.support.round_cells import LIBERTY

_PINS = {
    "BUF SLOW INV DRV DRV2 PULSE": "A Y",
    "AND2 OR2 XOR2": "A B Y",
    "MUX2": "A B S Y",
    "TBUF": "A EN Y",
    "MODAL": "A M E Y",
    "TIE0 TIE1": "Y",
    "DFF DFF2 DFFN RAM MACRO": "CK D Q",
    "DFFR": "CK D RN Q",
    "LATCH LATCHN": "G D Q",
    "ICG": "CK EN GCK",
}
PINS = {cell: pins.split() for cells, pins in _PINS.items() for cell in cells.split()}


def verilog(circuit):
    """`CELL name net ...; ...` with the nets in the order of PINS, the output last.

    A net that nothing drives is an input, one named `out...` an output, and one named `pad...` an inout.
    """
    cells = [line.split() for line in circuit.split(";")]
    driven = {words[-1] for words in cells}
    nets = dict.fromkeys(net for words in cells for net in words[2:] if not net[0].isdigit())
    kinds = {
        net: {"out": "output", "pad": "inout"}.get(net[:3], "wire" if net in driven else "input")
        for net in nets
    }
    lines = [f"module top ({', '.join(net for net, kind in kinds.items() if kind != 'wire')});"]
    lines += [f"{kind} {net};" for net, kind in kinds.items()]
    for cell, name, *attached in cells:
        connections = ", ".join(f".{pin}({net})" for pin, net in zip(PINS[cell], attached, strict=True))
        lines.append(f"{cell} {name} ({connections});")
    return "\n".join([*lines, "endmodule\n"])


def write(folder: Path, circuit, sdc, liberty=LIBERTY):
    """The arguments of `load_design`. A circuit that holds `module` is Verilog already."""
    netlist = circuit if "module" in circuit else verilog(circuit)
    files = {"liberty": ("round.lib", liberty), "verilog": ("top.v", netlist), "sdc": ("top.sdc", sdc)}
    folder.mkdir(exist_ok=True)
    for name, text in files.values():
        (folder / name).write_text(text)
    return {key: folder / name for key, (name, _) in files.items()}


def compiled(folder: Path, circuit, sdc):
    """Every stage of the import, for a test that looks inside it."""
    sources = Sources.of(**write(folder, circuit, sdc), top=None, spef=(), wires="rc")
    return compile_sources(sources, Phases(silent))


@dataclass(frozen=True)
class Case:
    """`slacks` has (setup, hold) for every endpoint that has either, with None for the one it lacks."""

    circuit: str
    sdc: str
    slacks: dict
    liberty: str = LIBERTY

    def check(self, folder):
        with api.load_design(**write(folder, self.circuit, self.sdc, self.liberty)) as design:
            found = [design.slacks(), design.slacks(hold=True)]
            for side, slacks in enumerate(found):
                expected = {pin: pair[side] for pin, pair in self.slacks.items() if pair[side] is not None}
                assert slacks == pytest.approx(expected, abs=1e-9), ("setup", "hold")[side]
                # A path is traced apart from the slacks, and must tell the same story.
                paths = design.paths(100, hold=bool(side))
                assert {path.endpoint: path.slack for path in paths} == pytest.approx(expected, abs=1e-9)


def each(cases):
    """Parametrizes a test over named cases."""
    return pytest.mark.parametrize("case", cases.values(), ids=cases)
