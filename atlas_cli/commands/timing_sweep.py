"""`atlas timing sweep`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from atlas_cli.commands import timing_options as options
from atlas_cli.render.report import Report
from atlas_cli.render.terminal import progress

EPILOG = """\b
Examples:
  atlas timing sweep --corners corners.toml --strict
  atlas timing sweep slow.npz typ.npz fast.npz --endpoints worst.csv
  atlas timing sweep typ.npz --samples 10000 --local-sigma 0.08
  atlas timing sweep typ.npz --samples 1000000 --backend cuda \\
      --scheduler tcp://head:8786

\b
Exit codes:
  0    the sweep is complete; with --check or --strict, every corner passes
  1    the backend, the scheduler or its workers are unavailable
  2    an argument is wrong
  3    an input is unreadable, corrupt or too large; or an output failed
  6    a corner fails --check or --strict
  70   a fault in Atlas or the device
  130  cancelled
"""


def sweep(
    problems: Annotated[
        list[Path] | None, typer.Argument(metavar="PROBLEM...", help="A problem file for each corner.")
    ] = None,
    corners: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A TOML file that names each corner's sources, instead of problems."
        ),
    ] = None,
    samples: Annotated[int, typer.Option(metavar="N", help="Monte Carlo samples.")] = 0,
    seed: Annotated[int, typer.Option(metavar="N", help="The samples depend on this alone.")] = 0,
    global_sigma: Annotated[
        float, typer.Option(metavar="FRACTION", help="Sigma of the delay factor that all cells share.")
    ] = 0.03,
    local_sigma: Annotated[
        float, typer.Option(metavar="FRACTION", help="Sigma of each cell's own delay factor.")
    ] = 0.05,
    backend: Annotated[
        Literal["cpu", "cuda", "gpu"],
        typer.Option(case_sensitive=False, help="Where the work runs, here or on every worker."),
    ] = "cpu",
    threads: Annotated[
        int | None,
        typer.Option(metavar="N", help="Threads on the CPU; otherwise one per core, or a worker's own."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Spread the work over this Dask scheduler's workers."),
    ] = None,
    worst: Annotated[int, typer.Option(metavar="N", help="Rows in each list of endpoints.")] = 5,
    check: options.Check = False,
    strict: options.Strict = False,
    waive: options.Waive = None,
    endpoints: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write each endpoint's worst slacks and their corners as CSV."),
    ] = None,
) -> Report:
    """Time several corners, and sample their variation.

    Reports each corner, and each endpoint at its worst corner. With --samples, every sample scales each
    cell's delays by a global and a local factor, and the report adds the timing yield, the spread of the
    worst slack, and how often each endpoint is the worst.
    """
    from atlas_cli.core.timing.analysis.summary.verdict import Gate
    from atlas_cli.core.timing.sweep.variation import Variation
    from atlas_cli.core.timing.sweep.verdict import verdict
    from atlas_cli.render.timing.sweep import sweep_report
    from atlas_cli.workflows.timing.sweep.run import sweep_timing

    gate = Gate.of(check, strict, waive or ())
    with progress() as report:
        result = sweep_timing(
            problems or (),
            Variation(samples, seed, global_sigma, local_sigma),
            corners_file=corners,
            gate=gate,
            backend=backend,
            threads=threads,
            scheduler=scheduler,
            worst=worst,
            endpoints=endpoints,
            progress=report,
        )
    return sweep_report(result, verdict(result, gate))
