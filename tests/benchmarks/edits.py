"""What an edit through the design API costs, beside loading the design afresh. Figures are CPU time."""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from atlas_cli import api
from atlas_cli.render.words import duration
from tests.benchmarks.contenders import benchmark_design
from tests.benchmarks.timing import row, section


def seconds(action, *arguments):
    began = time.process_time()
    action(*arguments)
    return time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=24, help="of the 4,195-cell block")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        benchmark_design(options.copies, folder)
        began = time.process_time()
        design = api.load_design(folder / "cells.lib", folder / "netlist.v", folder / "constraints.sdc")
        loading = time.process_time() - began

    def resize(instance, cell, endpoint):
        design.swap_cell(instance, cell)
        design.slack(endpoint)

    def reload(endpoint):
        design.set_load(endpoint, 0.01)
        design.slack(endpoint)

    with design:
        chance = random.Random(0)
        # Each gate of the worst paths gets the next drive strength.
        gates = {
            point.pin.rpartition("/")[0]: (point.cell.replace("_X2", "_X4"), path.endpoint)
            for path in design.paths(2000)
            for point in path.points[:-1]
            if point.cell in ("INV_X2", "NAND2_X2", "NOR2_X2") and point.load
        }
        outputs = [name for name in design.slacks() if "/" not in name]
        section("One edit and one slack", "edit", "load")
        costs = [seconds(reload, output) for output in chance.sample(outputs, options.rounds)]
        row("a net's load", statistics.median(costs), loading, duration)
        costs = [seconds(resize, gate, *gates[gate]) for gate in chance.sample(list(gates), options.rounds)]
        row("a resized cell", statistics.median(costs), loading, duration)
        row("then every slack", seconds(design.worst_slack), loading, duration)


if __name__ == "__main__":
    main()
