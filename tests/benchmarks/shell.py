"""LibreLane's unedited sign-off script, under `atlas-sta` and under OpenSTA.

    make bench-shell BENCH="--sta PATH [CASE ...]"

Each run is one whole process: reading, the fifteen reports, power, the SDF file and the timing model.
"""

import argparse
import tempfile
from pathlib import Path

from tests.benchmarks.contenders import SHARED, version_of
from tests.benchmarks.processes import print_targets
from tests.support.librelane import run_librelane
from tests.support.shell import STA

SPEED_UPS = {"ibex_sky130hd": 5, "mockarray_asap7": 5, "ariane_asap7": 10}
IN_LESS_MEMORY = ("ariane_asap7",)


def median_run(sta, case, rounds):
    with tempfile.TemporaryDirectory() as folder:
        runs = [run_librelane(SHARED, sta, case, Path(folder)) for _ in range(rounds)]
    return sorted(runs, key=lambda run: run.seconds)[(rounds - 1) // 2]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=list(SPEED_UPS), metavar="CASE")
    parser.add_argument("--sta", default="sta", help="OpenSTA 3.1")
    parser.add_argument("--rounds", type=int, default=3, help="OpenSTA runs only once on the largest case")
    options = parser.parse_args()
    peer_name, targets = f"OpenSTA {version_of(options.sta)}", {}
    for case in options.cases:
        peer = median_run(options.sta, case, 1 if case in IN_LESS_MEMORY else options.rounds)
        ours = median_run(STA, case, options.rounds)
        print(case)
        for name, run in (peer_name, peer), ("Atlas", ours):
            print(f"  {name:<16}{run.seconds:>8.2f} s{run.cpu_seconds:>8.2f} s CPU{run.megabytes:>7} MB")
        ratio = peer.seconds / ours.seconds
        print(f"  {ratio:.1f} times as fast, and {peer.cpu_seconds / ours.cpu_seconds:.1f} in CPU time")
        if case in SPEED_UPS:
            targets[f"{case}: at least {SPEED_UPS[case]} times as fast"] = ratio >= SPEED_UPS[case]
        if case in IN_LESS_MEMORY:
            targets[f"{case}: in less memory"] = ours.megabytes < peer.megabytes
    print_targets(targets)


if __name__ == "__main__":
    main()
