"""SPEF text to `Parasitics`. The reading is in kernels/spef."""

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.design.parasitics import Parasitics
from atlas_cli.core.timing.lowering.wires import codes
from atlas_cli.formats.faults import coded

LARGEST_FILE = 8 << 30


def read_spef(text: bytes | bytearray, file: str) -> Parasitics:
    """`file` names the text in messages."""
    with coded(codes.BAD_SPEF, codes.UNSUPPORTED_SPEF):
        found = _native.scan_spef(np.frombuffer(text, np.uint8), file)
    for key in ("net_names", "instance_names", "pin_names"):
        found[key] = Names(*found[key])
    for key in ("capacitance", "resistor_nodes", "resistance"):
        found[key] = found[key].reshape(-1, 2)
    return Parasitics(file, **found)
