"""`atlas timing import`."""

from pathlib import Path
from typing import Annotated

import typer

from atlas_cli.commands import timing_options as options
from atlas_cli.render.report import Report
from atlas_cli.render.terminal import progress
from atlas_cli.workflows.timing.head_start import reading_early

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
    liberty: Annotated[list[Path], options.LIBERTY],
    verilog: Annotated[list[Path], options.VERILOG],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="The problem file to write.")],
    sdc: options.Sdc = None,
    top: options.Top = None,
    spef: options.Spef = None,
    wires: options.Wires = None,
) -> Report:
    """Turn a netlist and its constraints into a timing problem."""
    with reading_early(liberty, verilog, sdc, spef), progress() as report:
        from atlas_cli.render.timing.imported import import_report
        from atlas_cli.workflows.timing.design.importing import import_to_file
        from atlas_cli.workflows.timing.design.sources import Sources

        sources = Sources.of(liberty, verilog, sdc or (), top, spef or (), wires or "rc")
        return import_report(import_to_file(sources, out, report))
