"""The seconds of pin slacks, many paths and CRPR, as JSON. `make bench` runs it as its part `debugging`."""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path

from atlas_cli import api
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.paths.query import PathQuery
from atlas_cli.core.timing.analysis.pin_slacks import BackwardPass
from atlas_cli.workflows.timing.problems import load_compiled
from atlas_cli.workflows.timing.timer import Timer
from tests.support import butterfly
from tests.support.imported import imported

PATHS = 100_000
BUTTERFLIES = (1024, 4096, 16384)


def medians(actions, rounds, clock):
    """The actions take turns, so that a busy moment of the machine slows them all."""

    def seconds(action):
        began = clock()
        action()
        return clock() - began

    turns = [[*map(seconds, actions.values())] for _ in range(rounds)]
    return dict(zip(actions, map(statistics.median, zip(*turns, strict=True)), strict=True))


def on_design(problem, threads, clock):
    with Timer(load_compiled(problem), api.open_backend(threads=threads)) as timer:
        backward, pins = (
            BackwardPass(timer.inspection.checker, timer.session),
            len(timer.compiled.signoff.names),
        )
        found = backward.run()
        figures = medians({"forward": timer.session.propagate, "backward": backward.run}, 21, clock)

        def afresh():
            return Inspection(timer.compiled, timer.session)

        def paths():
            assert len(afresh().find_paths(PathQuery(PATHS, per_endpoint=10)).arrays().slack)

        others = {"by_pin": lambda: backward.by_pin(found, pins), "pin_slacks": lambda: afresh().pin_slacks()}
        return figures | medians(others | {"paths": paths}, 3, clock)


def on_butterflies(clock):
    figures = {}
    for registers in BUTTERFLIES:
        with tempfile.TemporaryDirectory() as folder:
            problem = imported(Path(folder), butterfly.butterfly(registers), butterfly.SDC)
            runs = {
                f"run {registers}": lambda problem=problem: api.run_timing(problem, paths=1),
                f"pin_slacks {registers}": lambda problem=problem: api.run_timing(
                    problem, pin_slacks=problem.with_suffix(".csv")
                ),
            }
            figures |= medians(runs, 3, clock)
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--problem", type=Path, help="a design without CRPR; otherwise the butterflies are run"
    )
    parser.add_argument("--threads", type=int)
    parser.add_argument("--cpu-time", action="store_true", help="instead of wall time, for a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    print(
        json.dumps(
            on_design(options.problem, options.threads, clock) if options.problem else on_butterflies(clock)
        )
    )


if __name__ == "__main__":
    main()
