"""`atlas timing` on a GPU. With the example circuit it needs neither the reference data nor tkinter."""

import csv

import numpy as np
import pytest

from tests.support.command import atlas, atlas_json
from tests.support.driver import DO_NOTHING, Gpu
from tests.support.imported import EXAMPLES, imported_case

EXAMPLE = EXAMPLES / "circuit.npz"
OUTPUTS = ("out", "endpoints", "pins")


def run(problem, folder, *options, env=None):
    """The document, with the output files in `folder`."""
    folder.mkdir()
    files = [word for name in OUTPUTS for word in (f"--{name}", folder / name)]
    return atlas_json("timing", "run", problem, "--paths", 3, *files, *options, env=env)


def slacks_in(folder):
    with (folder / "endpoints").open() as stream:
        return {
            (row["pin"], side): float(row[side])
            for row in csv.DictReader(stream)
            for side in ("setup_slack", "hold_slack")
            if row[side]
        }


def check_against_the_cpu(problem, folder, backend, env):
    cpu = run(problem, folder / "cpu")
    gpu = run(problem, folder / "f64", "--backend", backend, "--repeat", 2, env=env)
    assert (gpu["backend"], gpu["precision"]) == ("cuda", "f64")
    assert {key for key in cpu if cpu[key] != gpu[key]} == {"backend", "device", "seconds"}
    for name in OUTPUTS:
        assert (folder / "f64" / name).read_bytes() == (folder / "cpu" / name).read_bytes(), name

    single = run(problem, folder / "f32", "--backend", "cuda", "--precision", "f32", env=env)
    assert (single["precision"], single["warnings"]) == ("f32", cpu["warnings"])
    with np.load(folder / "cpu/out") as exact, np.load(folder / "f32/out") as found:
        for name in ("slew", "arrival"):
            assert found[name] == pytest.approx(exact[name], abs=1e-4, rel=2e-5)
            assert (found[name] != exact[name]).any()
    assert slacks_in(folder / "f32") == pytest.approx(slacks_in(folder / "cpu"), abs=2e-4)


def test_the_example_gives_the_cpus_files_and_f32_stays_within_its_bound(driver, tmp_path):
    check_against_the_cpu(EXAMPLE, tmp_path, "gpu", driver.env)


def test_so_does_a_real_design_with_several_clocks(shared, tcl, standin, tmp_path):
    problem = imported_case(shared / "timing/clocking_sky130hd", tmp_path / "p.npz")
    check_against_the_cpu(problem, tmp_path, "cuda", standin().env)


def test_a_sweep_gives_the_cpus_document(driver):
    arguments = "timing", "sweep", EXAMPLE, "--samples", 40
    cpu, gpu = atlas_json(*arguments), atlas_json(*arguments, "--backend", "cuda", env=driver.env)
    assert {key for key in cpu if cpu[key] != gpu[key]} == {"backend", "devices", "seconds"}


@pytest.mark.parametrize(
    ("backend", "gpu", "fail", "status", "error"),
    [
        ("cuda", Gpu(), {"cuInit": 100}, 1, "A0501 BACKEND_UNAVAILABLE"),
        ("gpu", Gpu(), {"run self_test": DO_NOTHING}, 1, "A0501 BACKEND_UNAVAILABLE"),
        ("cuda", Gpu(memory=50_000), {}, 3, "A0502 INPUT_REJECTED"),
        ("cuda", Gpu(), {"run propagate_f64": 719}, 70, "A0504 INTERNAL"),
    ],
)
def test_a_failure_has_its_kind_and_nothing_falls_back(standin, tmp_path, backend, gpu, fail, status, error):
    options = "--backend", backend, "--out", tmp_path / "r.npz"
    done = atlas("timing", "run", EXAMPLE, *options, env=standin(gpu, fail=fail).env, status=status)
    assert done.stderr.startswith(f"error {error}: ")
    assert (done.stdout, list(tmp_path.iterdir())) == ("", [])
