"""Targets against GPUs that are named and not here."""

import subprocess
import sys

import pytest

from atlas_cli import api
from tests.support.command import atlas, atlas_json
from tests.support.gpu_code import write


def test_a_mismatch_gives_the_cause_and_the_fix():
    done = atlas("doctor", "--gpu", "b200", env={"ATLAS_TARGET_HW": "hopper"}, status=1)
    assert "cannot run" in done.stdout
    assert done.stderr == (
        "error A0101 ARCH_MISMATCH: the kernels are built for sm_90a, but B200 has compute capability 10.0: "
        "sm_90a runs only on 9.0\n"
        "  fix: rebuild with `ATLAS_TARGET_HW=b200 atlas kernels build` (kernels/b200/HARDWARE.toml), "
        "or use the image built for this GPU\n"
    )


def test_a_flag_comes_before_the_variable():
    document = atlas_json("doctor", "--gpu", "12.1", "--arch", "sm_120f", env={"ATLAS_TARGET_HW": "nonsense"})
    assert (document["target"]["source"], document["findings"]) == ("--arch", [])


def test_with_no_target_the_report_shows_which_would_run():
    document = atlas_json("doctor", "--gpu", "gb10", "--gpu", "10.3", env={"ATLAS_TARGET_HW": ""})
    gpus = document["machines"][0]["gpus"]
    assert [(gpu["verdict"], gpu["runnable_targets"]) for gpu in gpus] == [(None, ["gb10"]), (None, [])]


def test_another_sm_count_warns_and_never_fails():
    result = api.run_doctor(target="hopper", gpu="h100-pcie", strict=True)
    assert result.ok
    assert [warning.message for warning in result.warnings] == [
        "H100 PCIe has 114 SMs, and kernels/hopper/HARDWARE.toml says 132"
    ]
    assert api.run_doctor(target="hopper", gpu="9.0").warnings == ()


@pytest.mark.parametrize("arch", ["gfx1151", "metal3.1"])
def test_another_vendors_arch_gets_no_verdict_and_does_not_fail(arch):
    result = api.run_doctor(arch=arch, gpu="h100")
    assert (result.ok, [warning.code for warning in result.warnings]) == (True, ["A0155"])


@pytest.mark.parametrize("driver", ["12.4", "12040", "550", "550.144.03", "551.23"])
def test_a_driver_older_than_the_gpu_fails_however_it_is_written(driver):
    (error,) = api.run_doctor(gpu="b200", driver=driver).errors
    assert error.message == "a CUDA 12.4 driver predates B200, of compute capability 10.0"
    assert error.hint == "install driver 570 or later (CUDA 12.8)"


@pytest.mark.parametrize(
    ("arch", "gpu", "driver", "code"),
    [("sm_80", "sm_100", "12.4", "A0133"), ("sm_90a", "h100", "11.8", "A0131")],
)
def test_nothing_runs_on_a_driver_older_than_the_gpu_or_the_arch(arch, gpu, driver, code):
    document = atlas_json("doctor", "--arch", arch, "--gpu", gpu, "--driver", driver, status=1)
    assert (document["machines"][0]["gpus"][0]["verdict"], document["error"]["code"]) == ("cannot_run", code)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"arch": "sm_9"}, "not a CUDA arch"),
        ({"arch": "sm_90f"}, "there is no sm_90f"),
        ({"target": "ampere"}, "there is no target 'ampere'"),
        ({"target": "../kernels/hopper"}, "there is no target"),
        ({"target": "hopper", "arch": "sm_90"}, "both name the code"),
        ({"target": "hopper", "binary": "k.so"}, "do not go with"),
        ({"gpu": "h1000"}, "not in the catalogue"),
        ({"gpu": "9.10"}, "not in the catalogue"),
        ({"gpu": "h100", "driver": "new"}, "no CUDA version"),
        ({"driver": "13.0"}, "describes the driver of --gpu"),
        ({"gpu": "h100", "self_test": True}, "needs this machine"),
        ({"gpu": "h100", "expect_gpus": 1}, "need this machine or a snapshot"),
        ({"device": -1}, "counts from 0"),
        ({"allow": ["A0101"]}, "cannot be waived"),
    ],
)
def test_wrong_usage_is_named(options, words):
    with pytest.raises(api.AtlasError, match=words) as caught:
        api.run_doctor(**options)
    assert caught.value.kind.exit_code == 2


def test_another_projects_tree_is_judged_by_its_own_files(tmp_path):
    for name, fields in {
        "big iron": 'vendor = "nvidia"\narch = "sm_100f"\nsm_count = 160\nrack = 7',
        "desk": 'vendor = "nvidia"\narch = "sm_120a"',
        "strix": 'vendor = "amd"\narch = "gfx1151"',
    }.items():
        write(tmp_path / name / "HARDWARE.toml", f"[hardware]\n{fields}\n[defaults]\nx = 1\n".encode())
    options = ["doctor", "--kernels-dir", tmp_path, "--gpu", "b300"]
    hint = atlas_json(*options, "--target", "desk", status=1)["error"]["hint"]
    assert hint.startswith(f"rebuild with `ATLAS_TARGET_HW='big iron'` ({tmp_path}/big iron/HARDWARE.toml)")
    document = atlas_json(*options, env={"ATLAS_TARGET_HW": "strix"})
    assert document["machines"][0]["gpus"][0]["verdict"] == "unknown"
    assert atlas_json("doctor", "--kernels-dir", tmp_path / "desk", status=3)["error"]["code"] == "A0002"


def test_the_matrix_needs_no_machine():
    document = atlas_json("doctor", "--arch", "sm_100f", "--matrix")
    assert document["machines"] == []
    running = [row["gpus"] for row in document["matrix"] if row["verdict"] == "runs"]
    assert running == [["b200"], ["gb200"], ["b300"], ["gb300"]]


def test_a_named_gpu_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "atlas_cli", "doctor", "--gpu", "h100"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    modules = {line.rpartition("|")[2].strip() for line in lines}
    assert "atlas_cli.workflows.doctor.run" in modules
    assert not modules & {"numpy", "cuda", "ctypes", "rich", "hashlib", "atlas_cli._native"}


@pytest.mark.parametrize(
    ("gpu", "advice"), [("t4,h100", "repeat --gpu"), ("t4@latest", "such as 580 or 13.0")]
)
def test_a_mistyped_gpu_gets_the_form_that_works(gpu, advice):
    assert advice in atlas("doctor", "--arch", "sm_75", "--gpu", gpu, status=2).stderr
