"""`atlas timing run`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from atlas_cli.commands import timing_options as options
from atlas_cli.render.report import Report
from atlas_cli.render.terminal import progress
from atlas_cli.workflows.timing.head_start import reading_early, start_gpu

EPILOG = """A NAME is a port, pin, instance, block or clock. --through and --explain take nets, not clocks.
* and ? match within one level of the hierarchy. A block's name, or **, covers all that lies below.

\b
Examples:
  atlas timing run --liberty cells.lib --verilog chip.v --sdc chip.sdc
  atlas timing run chip.npz
  atlas timing run chip.npz --paths 3 --to core/alu
  atlas timing run chip.npz --through core/alu/u7/Y --clock-tree --no-summary
  atlas timing run chip.npz --groups --clocks
  atlas timing run chip.npz --explain core/state_reg/D
  atlas timing run chip.npz --strict --endpoints slacks.csv
  atlas timing run chip.npz --backend cuda --repeat 20 --json

\b
Exit codes:
  0    the run is complete; with --check or --strict, the design passes
  1    the backend is unavailable, or its kernels do not fit the GPU
  2    an argument is wrong
  3    an input is unreadable, unsupported or too large; or an output failed
  6    the design fails --check or --strict
  70   a fault in Atlas or the device
  130  cancelled
"""


def run(
    problem: Annotated[
        Path | None,
        typer.Argument(
            metavar="PROBLEM", help="A problem file from `timing import`, instead of the sources."
        ),
    ] = None,
    liberty: Annotated[list[Path] | None, options.LIBERTY] = None,
    verilog: Annotated[list[Path] | None, options.VERILOG] = None,
    sdc: options.Sdc = None,
    top: options.Top = None,
    spef: options.Spef = None,
    wires: options.Wires = None,
    backend: Annotated[
        Literal["cpu", "cuda", "gpu"],
        typer.Option(case_sensitive=False, help="gpu is the first GPU backend that passes its self-test."),
    ] = "cpu",
    precision: Annotated[
        Literal["f64", "f32"],
        typer.Option(case_sensitive=False, help="f64 has the same bits everywhere; f32 needs a GPU."),
    ] = "f64",
    threads: Annotated[
        int | None, typer.Option(metavar="N", help="Threads on the CPU; otherwise one per core, up to 16.")
    ] = None,
    worst: Annotated[
        int, typer.Option(metavar="N", help="Rows in each list of endpoints, pins or nodes.")
    ] = 5,
    paths: Annotated[
        int | None, typer.Option(metavar="N", help="Show the N worst paths, one to an endpoint.")
    ] = None,
    per_endpoint: Annotated[
        int | None, typer.Option(metavar="K", help="Allow up to K of the paths to each endpoint.")
    ] = None,
    unique_pins: Annotated[
        bool, typer.Option("--unique-pins", help="Of the paths over the same pins, keep only the worst.")
    ] = False,
    starts: Annotated[
        list[str] | None,
        typer.Option("--from", metavar="NAME", help="Show paths that start here. Repeatable."),
    ] = None,
    through: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Show paths that pass here. Repeat it in the path's order."),
    ] = None,
    ends: Annotated[
        list[str] | None, typer.Option("--to", metavar="NAME", help="Show paths that end here. Repeatable.")
    ] = None,
    hold: Annotated[bool, typer.Option("--hold", help="Show hold paths instead of setup paths.")] = False,
    clock_tree: Annotated[
        bool, typer.Option("--clock-tree", help="Show each path's launch and capture clock trees.")
    ] = False,
    nets: Annotated[bool, typer.Option("--nets", help="Show each path's nets and their fanout.")] = False,
    groups: Annotated[
        bool,
        typer.Option("--groups", help="Show slack by path group, and by in-to-reg, reg-to-reg and so on."),
    ] = False,
    clocks: Annotated[
        bool, typer.Option("--clocks", help="Show each clock's latency, skew and minimum period.")
    ] = False,
    explain: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Say why a pin has its slack, or none. Repeatable."),
    ] = None,
    no_summary: Annotated[
        bool, typer.Option("--no-summary", help="Print only the paths and the sections that were asked for.")
    ] = False,
    check: options.Check = False,
    strict: options.Strict = False,
    waive: options.Waive = None,
    endpoints: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each endpoint's slacks as CSV.")
    ] = None,
    pins: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each pin's arrivals and slews as CSV.")
    ] = None,
    pin_slacks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each pin's slacks and required times as CSV.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every value and predecessor as npz.")
    ] = None,
    repeat: Annotated[
        int, typer.Option(metavar="N", help="Propagate N times and report the median time.")
    ] = 1,
) -> Report:
    """Find whether a design meets timing.

    Propagates slews and arrivals through a problem, then reports setup and hold slack by clock, the worst
    endpoints, design rules, and what was left untimed. A problem with no design is reported by node number.
    """
    start_gpu(backend)
    with reading_early(liberty, verilog, sdc, spef), progress() as report:
        from atlas_cli.render.timing.run import run_report
        from atlas_cli.workflows.timing.run import ViolatedError, run_timing

        try:
            result = run_timing(
                problem,
                liberty=liberty or (),
                verilog=verilog or (),
                sdc=sdc or (),
                top=top,
                spef=spef or (),
                wires=wires,
                backend=backend,
                precision=precision,
                threads=threads,
                out=out,
                endpoints=endpoints,
                pins=pins,
                pin_slacks=pin_slacks,
                worst=worst,
                paths=paths,
                starts=starts or (),
                ends=ends or (),
                through=through or (),
                hold=hold,
                per_endpoint=per_endpoint,
                unique_pins=unique_pins,
                clock_tree=clock_tree,
                nets=nets,
                groups=groups,
                clocks=clocks,
                explain=explain or (),
                check=check,
                strict=strict,
                waive=waive or (),
                repeat=repeat,
                progress=report,
            )
        except ViolatedError as error:
            return run_report(error.result, error, summary=not no_summary)
    return run_report(result, summary=not no_summary)
