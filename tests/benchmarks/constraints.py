"""What clock domains and exceptions cost: one circuit under plain constraints, and under heavy ones.

The circuit is 64 separate blocks of random logic, whose cones are wider than a real design's, so that an
exception on one register reaches much of its block. Each figure is the least of several interleaved runs.
"""

import argparse
import json
import os
import random
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np

from atlas_cli.render.words import duration
from atlas_cli.workflows.timing.design.constraints import read_constraints
from atlas_cli.workflows.timing.design.netlists import link_design
from tests.benchmarks.processes import measure, print_targets
from tests.benchmarks.timing import megabytes, row, section

BLOCKS, DEPTH, EXCEPTIONS, PATTERNS = 64, 12, 1000, 300
LIBERTY = Path(__file__).resolve().parents[2] / "examples" / "cells.lib"
ATLAS = [sys.executable, "-m", "atlas_cli", "timing"]


class Circuit:
    """Each block has `width` registers, and DEPTH layers of that many gates between them."""

    def __init__(self, cells):
        self.width = max(2, cells // BLOCKS // (DEPTH + 1))
        self.random = random.Random(0)
        self.inputs = [
            [self.random.sample(range(self.width), 2) for _ in range(self.width)] for _ in range(DEPTH)
        ]

    def verilog(self):
        yield f"module top (input [{BLOCKS - 1}:0] clk);"
        for block in range(BLOCKS):
            for bit in range(self.width):
                pins = f".CK(clk[{block}]), .D(n{block}_{DEPTH}_{bit}), .Q(n{block}_0_{bit})"
                yield f"DFF_X1 r{block}_{bit} ({pins});"
            for layer, gates in enumerate(self.inputs):
                for bit, (a, b) in enumerate(gates):
                    pins = (
                        f".A(n{block}_{layer}_{a}), .B(n{block}_{layer}_{b}), .Y(n{block}_{layer + 1}_{bit})"
                    )
                    yield f"NAND2_X1 g{block}_{layer}_{bit} ({pins});"
        yield "endmodule"

    def exception(self, number):
        """On a real path, in turn of each kind and form. No two delays are the same."""
        block, route = self.random.randrange(BLOCKS), [self.random.randrange(self.width)]
        for gates in reversed(self.inputs):
            route.insert(0, self.random.choice(gates[route[0]]))
        start, end = f"-from [get_pins r{block}_{route[0]}/CK]", f"-to [get_pins r{block}_{route[-1]}/D]"
        through = f"-through [get_pins g{block}_{DEPTH // 2 - 1}_{route[DEPTH // 2]}/Y]"
        kind = ["set_false_path", "set_multicycle_path 2", f"set_max_delay {1 + number / 1000}"][number % 3]
        forms = [f"{start} {end}", f"{start} {through} {end}", f"{through} {end}", end, f"{start} {end}"]
        return f"{kind} {forms[number % 5]}"

    def pattern(self, number):
        """In turn with a star after the name, before it, on both sides, and with none."""
        register = f"r{self.random.randrange(BLOCKS)}_{self.random.randrange(self.width)}"
        forms = f"{register}*/D", f"*{register}/CK", f"*{register}*", f"{register}/Q"
        return f"get_pins -hierarchical {forms[number % 4]}"

    def write(self, folder):
        with (folder / "top.v").open("w") as netlist:
            netlist.writelines(f"{line}\n" for line in self.verilog())


def pattern_cost(cells):
    """What the patterns add to the reading of the constraints, in CPU seconds of both processes."""
    circuit, seconds = Circuit(cells), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        circuit.write(folder)
        design, _ = link_design([LIBERTY], [folder / "top.v"], None)
        for count in 0, PATTERNS:
            (folder / "top.sdc").write_text("\n".join(map(circuit.pattern, range(count))))
            before = sum(os.times()[:4])
            assert not read_constraints([folder / "top.sdc"], design)[1]
            seconds.append(sum(os.times()[:4]) - before)
    added = seconds[1] - seconds[0]
    print(f"{PATTERNS} patterns add {duration(added)} to the import of {design.instance_count:,} cells")
    print_targets({"the patterns add less than 1 s": added < 1})


def cost(folder, sdc):
    """The CPU seconds and peak bytes of import plus run, and the seconds of one propagation."""
    (folder / "top.sdc").write_text("\n".join(sdc))
    files = ["--liberty", LIBERTY, "--verilog", "top.v", "--sdc", "top.sdc", "-o", "top.npz"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    steps = [measure([*ATLAS, *words], cwd=folder) for words in (["import", *files], ["run", "top.npz"])]
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    steps.append(measure([*ATLAS, "run", "top.npz", "--repeat", 9, "--threads", 1, "--json"], cwd=folder))
    if failed := [step.stderr for step in steps if step.status]:
        sys.exit(failed[0])
    return (
        seconds,
        max(step.peak_bytes for step in steps),
        json.loads(steps[-1].stdout)["seconds"]["propagate"],
    )


def compare(title, left, right, costs, most):
    section(title, left, right)
    labels = ("import plus run, CPU time", "peak memory", "one propagation")
    for label, shown, plain, heavy in zip(labels, (duration, megabytes, duration), *costs, strict=True):
        row(label, plain, heavy, shown, most=most)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument(
        "--patterns", action="store_true", help="time name patterns on a million cells instead"
    )
    options = parser.parse_args()
    if options.patterns:
        return pattern_cost(1_000_000)
    circuit = Circuit(options.cells)
    one = ["create_clock -name clk -period 1 [get_ports clk[*]]"]
    many = [f"create_clock -name c{n} -period {1 + n / 100} [get_ports clk[{n}]]" for n in range(BLOCKS)]
    exceptions = [circuit.exception(number) for number in range(EXCEPTIONS)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        circuit.write(folder)
        runs = [[cost(folder, sdc) for sdc in (one, many, one + exceptions)] for _ in range(options.rounds)]
    plain, clocked, excepted = np.min(runs, axis=0)
    compare("Clock domains", "1", str(BLOCKS), (plain, clocked), most=1.5)
    compare("Exceptions", "none", f"{EXCEPTIONS:,}", (plain, excepted), most=2)
    return None


if __name__ == "__main__":
    main()
