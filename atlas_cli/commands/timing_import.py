"""`atlas timing import`."""

from pathlib import Path
from typing import Annotated

import typer

from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.render.report import Report
from atlas_cli.render.terminal import progress

EPILOG = """Any input may be gzipped. Repeat an option for each of its files.

\b
Examples:
  atlas timing import --liberty cells.lib --verilog chip.v --sdc chip.sdc \\
      -o chip.npz
  atlas timing import --liberty std.lib.gz --liberty ram.lib --top soc \\
      --verilog soc.v --verilog core.v --sdc soc.sdc -o soc.npz
  atlas timing import --liberty std.lib --verilog soc.v --verilog core.v \\
      --sdc soc.sdc --spef soc.spef --spef 'core_*=core.spef' -o soc.npz

\b
Exit codes:
  0    the problem was written, with or without warnings
  2    an argument is wrong
  3    an input is unreadable, unsupported or too large; or the output failed
  70   a fault in Atlas
  130  cancelled
"""


def import_design(
    liberty: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help="A cell library. SDC numbers are in the first one's units."),
    ],
    verilog: Annotated[list[Path], typer.Option(metavar="FILE", help="A structural netlist.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The problem file to write.")],
    sdc: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Constraints. Without any, nothing is checked.")
    ] = None,
    top: Annotated[
        str | None, typer.Option(metavar="NAME", help="The top module, if several could be.")
    ] = None,
    spef: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[INSTANCE=]FILE", help="Parasitics of the top, or of the blocks that INSTANCE matches."
        ),
    ] = None,
    wires: Annotated[
        WireModel,
        typer.Option(help="rc gives wires delay and shielding; lumped only adds their capacitance."),
    ] = WireModel.RC,
) -> Report:
    """Turn a netlist and its constraints into a timing problem."""
    from atlas_cli.render.timing.imported import import_report
    from atlas_cli.workflows.timing.design.importing import Sources, import_to_file
    from atlas_cli.workflows.timing.design.parasitics import SpefFile

    sources = Sources(liberty, verilog, sdc or [], top, [*map(SpefFile.parse, spef or [])], wires)
    with progress() as report:
        return import_report(import_to_file(sources, out, report))
