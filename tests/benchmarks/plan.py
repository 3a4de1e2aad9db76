"""`atlas plan` beside llama.cpp's llama-fit-params, on a model with a 262k-token vocabulary."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.processes import in_turns, print_targets
from tests.support.command import COMMAND
from tests.support.models import shared_models, unpack

SHARED = Path(__file__).resolve().parents[3] / "shared"
MODEL = "gemma-4-26b-a4b-q4_k_m-vocab"
CONTEXT = 32768
MOST_TIME, MOST_BYTES = 0.5, 100e6


def compare(model, peer, rounds):
    commands = {
        "atlas plan": [*COMMAND, "plan", model, "--card", "rtx-4090", "--context", CONTEXT],
        "llama-fit-params": [peer, "--model", model, "--ctx-size", CONTEXT, "--fit-print", "on"],
    }
    (ours, peak), (theirs, _) = in_turns(commands, rounds)
    targets = {
        f"{ours / theirs:.2f} of the peer's time, of at most {MOST_TIME}": ours / theirs <= MOST_TIME,
        f"under {MOST_BYTES / 1e6:.0f} MB": peak < MOST_BYTES,
    }
    print_targets(targets)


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
        compare(model, options.peer, options.rounds)


if __name__ == "__main__":
    main()
