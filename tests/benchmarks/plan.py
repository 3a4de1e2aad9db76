"""`atlas plan` beside llama.cpp's llama-fit-params, on a model with a 262k-token vocabulary."""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.processes import measure
from tests.support.command import COMMAND
from tests.support.models import shared_models, unpack

SHARED = Path(__file__).resolve().parents[3] / "shared"
MODEL = "gemma-4-26b-a4b-q4_k_m-vocab"
CONTEXT = 32768
MOST_TIME, MOST_BYTES = 0.5, 100e6


def compare(model, peer, rounds):
    """The median time and the peak memory of each, from runs that take turns."""
    commands = {
        "atlas plan": [*COMMAND, "plan", model, "--card", "rtx-4090", "--context", CONTEXT],
        "llama-fit-params": [peer, "--model", model, "--ctx-size", CONTEXT, "--fit-print", "on"],
    }
    runs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            run = measure(command)
            if run.status != 0:
                sys.exit(f"{name} failed with status {run.status}:\n{run.stderr}")
            runs[name].append(run)
    return {
        name: (statistics.median(run.seconds for run in done), max(run.peak_bytes for run in done))
        for name, done in runs.items()
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="llama-fit-params", help="the program, if it is not on PATH")
    parser.add_argument("--model", type=Path, help="a complete GGUF file to use instead")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if not shutil.which(options.peer):
        sys.exit(f"{options.peer} was not found: install conda-forge's llama.cpp, or give --peer")
    with tempfile.TemporaryDirectory() as folder:
        model = options.model or unpack(SHARED, shared_models(SHARED)[MODEL], Path(folder))[0]
        figures = compare(model, options.peer, options.rounds)
    for name, (seconds, peak) in figures.items():
        print(f"{name:<18}{seconds:>7.2f} s{peak / 1e6:>7.0f} MB")
    (ours, peak), (theirs, _) = figures.values()
    verdicts = {True: "met", False: "MISSED"}
    share = ours / theirs
    print(f"time    {share:.2f} of the peer's, target {MOST_TIME}: {verdicts[share <= MOST_TIME]}")
    print(f"memory  target {MOST_BYTES / 1e6:.0f} MB: {verdicts[peak < MOST_BYTES]}")


if __name__ == "__main__":
    main()
