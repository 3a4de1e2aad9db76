"""An imported problem whose own arrays are damaged gives a result or a refusal, whatever is asked of it."""

import random
from pathlib import Path

import numpy as np
import pytest

from atlas_cli.api import AtlasError, run_timing
from atlas_cli.core.progress import silent
from atlas_cli.core.timing.analysis.summary.verdict import Gate
from atlas_cli.core.timing.sweep.variation import Variation
from atlas_cli.formats.npz import write_arrays
from atlas_cli.render.timing.run import run_report
from atlas_cli.workflows.timing.sweep.run import sweep_timing
from tests.support.mutation import damaged_arrays

# It has a latch, a generated clock, pessimism to remove and a path delay.
CIRCUIT = Path(__file__).parents[1] / "core/timing/analysis/imported_v1.npz"


def run(file, chance):
    return run_timing(
        file,
        threads=1,
        paths=9,
        hold=chance.random() < 0.5,
        starts=chance.choice([(), "*"]),
        endpoints=file.with_name("endpoints.csv"),
        pins=file.with_name("pins.csv"),
    )


def sweep(file):
    options = {
        "gate": Gate(),
        "backend": "cpu",
        "threads": 1,
        "scheduler": None,
        "worst": 5,
        "progress": silent,
    }
    return sweep_timing([file], Variation(3, 0, 0.1, 0.1), endpoints=file.with_name("all.csv"), **options)


def outcomes_of(original, file, seeds):
    own = {name: array for name, array in original.items() if name.startswith(("signoff_", "rules_"))}
    outcomes = set()
    for seed in seeds:
        chance = random.Random(seed)
        with file.open("wb") as stream:
            write_arrays(stream, original | damaged_arrays(own, chance))
        try:
            run_report(run(file, chance))
            sweep(file)
            outcomes.add("result")
        except AtlasError as error:
            assert error.kind != "INTERNAL", seed
            outcomes.add(error.code)
        except Exception as failure:
            failure.add_note(f"seed {seed}")
            raise
    return outcomes


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_run_paths_and_sweep_end_in_a_result_or_a_refusal(tmp_path):
    with np.load(CIRCUIT) as arrays:
        assert outcomes_of(dict(arrays), tmp_path / "p.npz", range(40)) >= {"result", "A0505"}
