"""SPEF text to `Parasitics`. The reading is in kernels/spef."""

from collections.abc import Iterable

import numpy as np

from atlas_cli import _native
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.design.parasitics import Oddity, Parasitics, Sighting
from atlas_cli.core.timing.lowering.wires import codes
from atlas_cli.formats.faults import coded

LARGEST_FILE = 8 << 30


def read_spef(chunks: Iterable[bytes], file: str, threads: int = 1, piece_bytes: int = 1 << 19) -> Parasitics:
    """`chunks` are the text, cut anywhere, and `file` names it in messages."""
    reader = _native.SpefReader(file, threads, piece_bytes)
    with coded(codes.BAD_SPEF, codes.UNSUPPORTED_SPEF):
        for chunk in chunks:
            reader.feed(np.frombuffer(chunk, np.uint8))
        found = reader.finish()
    for key in ("net_names", "instance_names", "pin_names"):
        found[key] = Names(*found[key])
    columns = found.pop("columns")
    for key, width in ("capacitance", columns), ("resistor_nodes", 2), ("resistance", columns):
        found[key] = found[key].reshape(-1, width)
    sightings = zip(
        Oddity, found.pop("oddity_line").tolist(), found.pop("oddity_count").tolist(), strict=True
    )
    oddities = {oddity: Sighting(line, count) for oddity, line, count in sightings if count}
    if reduced := oddities.get(Oddity.REDUCED_NET):
        message = f"{file}:{reduced}: a reduced net (*R_NET) is not supported"
        raise AtlasError(codes.UNSUPPORTED_SPEF, message, "extract detailed nets (*D_NET)")
    return Parasitics(file, oddities=oddities, **found)
