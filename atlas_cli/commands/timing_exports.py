"""`atlas timing power`, `atlas timing sdf` and `atlas timing model`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from atlas_cli.commands import timing_options as options
from atlas_cli.render.report import Report
from atlas_cli.render.terminal import progress
from atlas_cli.workflows.timing.head_start import reading_early

_EXIT_CODES = """
\b
Exit codes:
  0    fine, with or without warnings
  1    the backend is unavailable, or its kernels do not fit the GPU
  2    an argument is wrong
  3    an input is unreadable, unsupported or too large; or the output failed
  70   a fault in Atlas or the device
  130  cancelled
"""
POWER_EPILOG = f"""Inputs switch 0.1 times a cycle, unless an SDC file has set_power_activity.

\b
Examples:
  atlas timing power --liberty cells.lib --verilog chip.v --sdc chip.sdc
  atlas timing power --liberty cells.lib --verilog chip.v --sdc chip.sdc \\
      --sdc activity.sdc --spef chip.spef --instance core/alu --json
{_EXIT_CODES}"""
SDF_EPILOG = f"""\b
Examples:
  atlas timing sdf --liberty cells.lib --verilog chip.v --sdc chip.sdc \\
      --spef chip.spef -o chip.sdf.gz
  atlas timing sdf --liberty cells.lib --verilog chip.v --sdc chip.sdc \\
      --include-typ --divider . --merge-edges -o for_icarus.sdf
{_EXIT_CODES}"""
MODEL_EPILOG = f"""Port delays, port loads, source latencies and derates are left to the top that uses it.

\b
Examples:
  atlas timing model --liberty cells.lib --verilog core.v --sdc core.sdc \\
      --spef core.spef -o core.lib
{_EXIT_CODES}"""

_Liberty = Annotated[list[Path], options.LIBERTY]
_Verilog = Annotated[list[Path], options.VERILOG]
_Out = Annotated[
    Path, typer.Option("--out", "-o", metavar="FILE", help="The file to write; gzipped if it ends in .gz.")
]
_Backend = Annotated[
    Literal["cpu", "cuda", "gpu"], typer.Option(case_sensitive=False, help="Where the design is timed.")
]


def power(
    liberty: _Liberty,
    verilog: _Verilog,
    sdc: options.Sdc = None,
    top: options.Top = None,
    spef: options.Spef = None,
    wires: options.Wires = None,
    backend: _Backend = "cpu",
    highest: Annotated[
        int, typer.Option(metavar="N", min=0, help="List the N instances that take the most.")
    ] = 5,
    instance: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="List this leaf or hierarchical instance. Repeatable."),
    ] = None,
) -> Report:
    """Estimate internal, switching and leakage power, without vectors."""
    with reading_early(liberty, verilog, sdc, spef), progress() as report:
        from atlas_cli.render.timing.exports import power_report
        from atlas_cli.workflows.timing.design.sources import Sources
        from atlas_cli.workflows.timing.exports.jobs import power_from_sources

        sources = Sources.of(liberty, verilog, sdc or (), top, spef or (), wires or "rc")
        return power_report(power_from_sources(sources, backend, highest, instance or (), report))


def sdf(
    liberty: _Liberty,
    verilog: _Verilog,
    out: _Out,
    sdc: options.Sdc = None,
    top: options.Top = None,
    spef: options.Spef = None,
    wires: options.Wires = None,
    backend: _Backend = "cpu",
    divider: Annotated[
        str, typer.Option(metavar="CHAR", help="Between levels of hierarchy: / or a dot.")
    ] = "/",
    include_typ: Annotated[
        bool, typer.Option("--include-typ", help="Add a typical value, the mean, which some simulators need.")
    ] = False,
    digits: Annotated[
        int, typer.Option(metavar="N", help="After the point, in the first library's unit of time.")
    ] = 3,
    merge_edges: Annotated[
        bool, typer.Option("--merge-edges", help="One delay for both edges of an input, as simulators like.")
    ] = False,
) -> Report:
    """Write the delays and checks of a design as SDF."""
    with reading_early(liberty, verilog, sdc, spef), progress() as report:
        from atlas_cli.core.timing.exports.sdf.style import SdfStyle
        from atlas_cli.render.timing.exports import written_report
        from atlas_cli.workflows.timing.design.sources import Sources
        from atlas_cli.workflows.timing.exports.jobs import sdf_from_sources

        sources = Sources.of(liberty, verilog, sdc or (), top, spef or (), wires or "rc")
        style = SdfStyle(divider, include_typ, digits, merge_edges)
        return written_report("the delays", sdf_from_sources(sources, backend, out, style, report))


def model(
    liberty: _Liberty,
    verilog: _Verilog,
    out: _Out,
    sdc: options.Sdc = None,
    top: options.Top = None,
    spef: options.Spef = None,
    wires: options.Wires = None,
    backend: _Backend = "cpu",
    cell_name: Annotated[str | None, typer.Option(metavar="NAME", help="Otherwise the top module's.")] = None,
    library_name: Annotated[str | None, typer.Option(metavar="NAME", help="Otherwise the cell's.")] = None,
) -> Report:
    """Write a block as one Liberty cell, for timing the level above it."""
    with reading_early(liberty, verilog, sdc, spef), progress() as report:
        from atlas_cli.render.timing.exports import written_report
        from atlas_cli.workflows.timing.design.sources import Sources
        from atlas_cli.workflows.timing.exports.jobs import model_from_sources

        sources = Sources.of(liberty, verilog, sdc or (), top, spef or (), wires or "rc")
        written = model_from_sources(sources, backend, out, library_name, cell_name, report)
    return written_report("a timing model", written)
