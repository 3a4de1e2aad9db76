"""What edits through the design API cost, beside OpenSTA on the same swaps. Figures are CPU time."""

import argparse
import gc
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from atlas_cli import api
from atlas_cli.render.words import duration
from tests.benchmarks.contenders import SHARED, benchmark_design, succeeded, version_of
from tests.benchmarks.processes import measure
from tests.benchmarks.timing import program, row, section
from tests.support.edits import case_sources, opensta_reads

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/close_timing.py"
# Each case's wires, and the least ratio to OpenSTA's trials a second.
CASES = {
    "ibex_sky130hd": (None, 5),
    "gcd_sky130hd": ("rc", 5),
    "wb_dma_tau15": ("rc", 5),
    "mockarray_asap7": ("rc", 1),
}
PARTS = ("trials", "large", "closure")

_TRIALS = """
proc cpu {} { user_run_time }
sta::worst_slack_cmd max
set began [cpu]
foreach {name new old} $swaps {
  set instance [sta::find_instance $name]
  replace_cell $instance $new
  lappend slacks [sta::worst_slack_cmd max]
  replace_cell $instance $old
}
puts "RESULT [expr {[cpu] - $began}] $slacks"
"""


def seconds(action, *arguments):
    began = time.process_time()
    action(*arguments)
    return time.process_time() - began


def random_swaps(design, count):
    """(instance, new cell, old cell), for instances whose names need no escape."""
    chance, swaps = random.Random(0), []
    instances = [name for name in design.instances() if "[" not in name]
    while len(swaps) < count:
        instance = chance.choice(instances)
        old = design.cell_of(instance)
        if others := [cell for cell in design.equivalent_cells(instance) if cell != old]:
            swaps.append((instance, chance.choice(others), old))
    return swaps


def trials(options, folder):
    """A trial swaps a cell, asks for the worst slack and swaps back. Each tool starts from a timed design."""
    section(f"Trials a second, OpenSTA {version_of(options.sta)}", "OpenSTA", "Atlas")
    for case, (wires, least) in CASES.items():
        sources, ours = case_sources(SHARED, case, wires), []
        with api.load_design(**sources, threads=1) as design:
            swaps = random_swaps(design, options.trials)
            design.worst_slack()
            gc.collect()  # or the trials would pay for searching all that loading has made
            began = time.process_time()
            for instance, cell, _ in swaps:
                with design.trial():
                    design.swap_cell(instance, cell)
                    ours.append(design.worst_slack())
            taken = time.process_time() - began
        listed = " ".join(f"{{{word}}}" for swap in swaps for word in swap)
        (folder / "trials.tcl").write_text(f"{opensta_reads(sources)}\nset swaps {{{listed}}}\n{_TRIALS}")
        output = succeeded(measure([options.sta, "-no_splash", "-exit", folder / "trials.tcl"])).stdout
        peer, *theirs = map(float, output.partition("RESULT")[2].split())
        row(case, len(swaps) / peer, len(swaps) / taken, "{:,.0f}".format, least=least)
        apart = max(abs(own - 1e9 * other) for own, other in zip(ours, theirs, strict=True))
        print(f"    worst slacks differ by at most {1e3 * apart:.3f} ps")


def large(options, folder):
    benchmark_design(options.copies, folder)
    began = time.process_time()
    design = api.load_design(folder / "cells.lib", folder / "netlist.v", folder / "constraints.sdc")
    loading, chance = time.process_time() - began, random.Random(0)
    with design:
        nets = [net for net in chance.sample(design.nets(), 3 * options.rounds) if design.sinks_of(net)]
        nets, swaps, buffer = (
            nets[: options.rounds],
            random_swaps(design, options.rounds),
            design.buffer_cells()[0],
        )
        design.worst_slack()

        def timed(label, edit, targets, question=design.worst_slack, most=None):
            costs = [seconds(lambda target: (edit(target), question()), target) for target in targets]
            median, met = statistics.median(costs), ""
            if most:
                met = f"  ≤ {duration(most)} {'met' if median <= most else 'MISSED'}"
            print(
                f"  {label:<36}{duration(median):>10}{duration(statistics.mean(costs)):>10}{met}", flush=True
            )

        title = f"{len(design.instances()):,} cells, loaded in {duration(loading)}"
        print(f"\n{title:<38}{'median':>10}{'mean':>10}")
        timed("a load and the worst slack", lambda net: design.set_load(net, 0.01), nets, most=0.5e-3)
        timed("a load and the TNS", lambda net: design.set_load(net, 0.02), nets, design.total_negative_slack)
        drivers = iter([design.driver_of(net) or design.sinks_of(net)[0] for net in nets])
        timed(
            "a load and its driver's slack",
            lambda net: design.set_load(net, 0.03),
            nets,
            lambda: design.pin_slack(next(drivers)),
        )
        timed("a swap and the worst slack", lambda swap: design.swap_cell(*swap[:2]), swaps)
        timed("the first buffer, which makes room", lambda net: design.insert_buffer(net, buffer), nets[:1])
        timed(
            "a buffer and the worst slack", lambda net: design.insert_buffer(net, buffer), nets[1:], most=5e-3
        )
        drivers = iter([design.driver_of(net) or design.sinks_of(net)[0] for net in nets])
        timed(
            "a buffer and its driver's slack",
            lambda net: design.insert_buffer(net, buffer),
            nets,
            lambda: design.pin_slack(next(drivers)),
        )
        timed(
            "a swap and the slew violations",
            lambda swap: design.swap_cell(*swap[::2]),
            swaps[:5],
            lambda: design.violations("max_transition"),
        )


def closure(options, folder):
    sources = case_sources(SHARED, "ariane_asap7")
    files = [word for key in ("liberty", "verilog") for file in sources[key] for word in (f"--{key}", file)]
    command = [sys.executable, EXAMPLE, *files, "--sdc", sources["sdc"], "-o", folder / "closed.v"]
    ours = succeeded(measure(command))
    report = 'report_tns; report_wns; puts "slew violations [sta::max_slew_violation_count]"'
    runs = []
    for verilog in sources["verilog"], [folder / "closed.v"]:
        (folder / "run.tcl").write_text(f"{opensta_reads(sources | {'verilog': verilog})}\n{report}\n")
        runs.append(succeeded(measure([options.sta, "-no_splash", "-exit", folder / "run.tcl"])))
    section("close_timing.py on ariane_asap7, wall", "example", "10 runs")
    row("beside OpenSTA's timing runs", ours.seconds, 10 * runs[0].seconds, duration, least=1)
    print("\n".join(f"    {line}" for line in ours.stdout.splitlines()[-2:]))
    for when, run in zip(("before", "after"), runs, strict=True):
        print(f"    OpenSTA {when}, in ps: {'; '.join(run.stdout.splitlines()[-3:])}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument(
        "--sta", type=program, default="sta", help="the OpenSTA to compare with (default: sta)"
    )
    parser.add_argument("--trials", type=int, default=2000, help="on each design")
    parser.add_argument("--copies", type=int, default=240, help="of the 4,195-cell block")
    parser.add_argument("--rounds", type=int, default=501, help="of each edit of the large design")
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            {"trials": trials, "large": large, "closure": closure}[part](options, Path(folder))


if __name__ == "__main__":
    main()
