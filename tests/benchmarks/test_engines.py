"""`make gpu` runs seldom, on a machine that is hard to come by, so it must not be found broken there."""

import subprocess
import sys
from pathlib import Path


def test_the_benchmark_of_the_engines_runs_and_every_row_has_the_same_bits():
    command = [sys.executable, "-m", "tests.benchmarks.engines", "--cells", "600", "--rounds", "1", "--paths"]
    root = Path(__file__).resolve().parents[2]
    text = subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout
    for table in text.split("Propagation")[1].split("Monte Carlo"):
        bits = [row.split()[-1] for row in table.strip().splitlines()[1:]]
        assert len(bits) >= 3 and len(set(bits)) == 1
