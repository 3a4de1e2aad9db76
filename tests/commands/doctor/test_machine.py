"""This machine, through the stand-in driver and, where there is one, through the real driver."""

import os
import re
import subprocess
import sys

import pytest

from atlas_cli import api
from atlas_cli.backends.cuda import probe
from atlas_cli.core.doctor.machine import Nvrtc
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.build import Build, CompiledModule
from atlas_cli.core.gpu.names import Version, parse_arch
from atlas_cli.formats.kernel_build import encode_build
from tests.support.command import atlas, atlas_json
from tests.support.driver import COMPUTE_MODE, CRASH, HANG, Gpu
from tests.support.gpu_code import library, unit, write

GB10 = Gpu("12.1", "NVIDIA GB10", 48)


def found(document):
    return [finding["code"] for finding in document["findings"]]


def with_library(path, source):
    """The environment in which the loader finds this C source as the library `path`."""
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=source, text=True, check=True)
    return {"LD_LIBRARY_PATH": str(path.parent)}


def test_a_sound_machine_passes_its_self_test_under_strict(driver):
    document = atlas_json("doctor", "--self-test", "--strict", "--arch", "sm_75", env=driver.env)
    (machine,) = document["machines"]
    assert "libcuda.so" in machine["driver"]["library"]
    assert len(machine["gpus"]) == machine["driver"]["device_count"] > 0
    for gpu in machine["gpus"]:
        assert gpu["self_test"]["passed"]
        assert gpu["capability"] in machine["nvrtc"]["capabilities"]
        assert gpu["sm_count"] > 0 < gpu["memory_bytes"]


def test_following_the_printed_hint_makes_a_failing_doctor_pass(driver, tmp_path):
    env = driver.env | {"ATLAS_BUILD_DIR": str(tmp_path)}
    (gpu,) = atlas_json("doctor", "--device", 0, env=env)["machines"][0]["gpus"]
    atlas("kernels", "build", "--target", "b200" if gpu["capability"] == "12.1" else "gb10", env=env)

    # The recorded build is what runs, so exporting the variable alone mends nothing.
    exported = env | {"ATLAS_TARGET_HW": "".join(gpu["runnable_targets"])}
    failed = atlas("doctor", "--device", 0, env=exported, status=1)
    assert "from the recorded build" in failed.stdout
    command = re.search(r"fix: .*?`(.+?)`", failed.stderr)[1]
    script = f'atlas() {{ "$0" -m atlas_cli "$@"; }}; {command}'
    subprocess.run(["bash", "-c", script, sys.executable], env=os.environ | env, check=True)
    assert atlas_json("doctor", "--device", 0, env=env)["machines"][0]["gpus"][0]["verdict"] == "runs"


def test_a_recorded_build_whose_ptx_the_driver_refuses_fails(tmp_path):
    env = {"ATLAS_BUILD_DIR": str(tmp_path)}
    atlas("kernels", "build", "--arch", "sm_80", env=env)
    document = atlas_json("doctor", "--gpu", "a10", "--gpu", "h100", "--driver", "13.0", env=env, status=1)
    assert [gpu["verdict"] for gpu in document["machines"][0]["gpus"]] == ["runs", "cannot_run"]
    assert found(document) == ["A0130"]
    assert "`ATLAS_TARGET_HW=hopper atlas kernels build`" in document["error"]["hint"]
    assert found(atlas_json("doctor", "--gpu", "a10", "--driver", "12.9", env=env, status=1)) == ["A0131"]
    assert (
        atlas_json("doctor", "--gpu", "b200", "--target", "b200", env=env)["target"]["source"] == "--target"
    )


def test_a_build_from_other_kernel_source_fails(tmp_path, monkeypatch):
    module = CompiledModule("timing/old.cu", "another fingerprint", b"cubin", b"ptx", "")
    build = Build(parse_arch("sm_90a"), "hopper", Version(13, 0), (module,))
    write(tmp_path / "kernels.build", encode_build(build))
    monkeypatch.setenv("ATLAS_BUILD_DIR", str(tmp_path))
    (error,) = api.run_doctor(gpu="h100").errors
    assert (error.code, "atlas kernels build" in error.hint) == ("A0134", True)


def test_every_gpu_gets_a_row_and_alike_ones_share_a_finding_with_no_context(standin):
    driver = standin(Gpu(), GB10, Gpu())
    done = atlas("doctor", "--target", "gb10", env=driver.env, status=1)
    rows = re.findall(r"^ +(\d) +NVIDIA (\w+) .* (runs|cannot run)$", done.stdout, re.MULTILINE)
    assert rows == [("0", "H100", "cannot run"), ("1", "GB10", "runs"), ("2", "H100", "cannot run")]
    assert str(driver.library) in done.stdout
    assert done.stderr.count("error") == 1
    assert "each of GPUs 0 and 2 (NVIDIA H100 80GB HBM3) has compute capability 9.0" in done.stderr
    assert driver.calls("cuDevicePrimaryCtx") == driver.calls("cuCtx") == []


def test_one_device_is_asked_by_its_ordinal(standin):
    driver = standin(Gpu(), GB10)
    document = atlas_json("doctor", "--target", "gb10", "--device", 1, env=driver.env)
    assert [gpu["ordinal"] for gpu in document["machines"][0]["gpus"]] == [1]
    assert {call.split()[2] for call in driver.calls("cuDeviceGetAttribute")} == {"1"}


def test_a_missing_card_is_caught(standin):
    env = standin(Gpu(), Gpu()).env | {"CUDA_VISIBLE_DEVICES": "1,7,0"}
    document = atlas_json("doctor", "--expect-gpus", 2, "--device", 1, env=env, status=1)
    assert found(document) == ["A0154", "A0121", "A0121"]
    assert (
        document["error"]["message"]
        == "--expect-gpus is 2, but the driver shows 1 under CUDA_VISIBLE_DEVICES='1,7,0'"
    )


def test_an_unanswered_sm_query_only_warns(standin):
    driver = standin(fail={"cuDeviceGetAttribute 16": 999})
    assert found(atlas_json("doctor", "--target", "hopper", "--strict", env=driver.env)) == ["A0150"]


def test_a_bad_gpu_fails_and_the_others_are_still_judged(standin):
    driver = standin(Gpu(), Gpu(), Gpu(attributes={COMPUTE_MODE: 2}), fail={"cuDeviceGetAttribute 75 0": 999})
    document = atlas_json("doctor", "--target", "hopper", env=driver.env, status=1)
    assert [gpu["verdict"] for gpu in document["machines"][0]["gpus"]] == [None, "runs", "runs"]
    silent, barred = (finding["message"] for finding in document["findings"])
    assert silent.startswith("GPU 0 does not answer: cuDeviceGetAttribute failed")
    assert barred == "the compute mode of GPU 2 (NVIDIA H100 80GB HBM3) is prohibited"


def test_a_driver_from_before_the_bindings_is_named_as_too_old(tmp_path):
    source = """
        int cuInit(int flags) { return 0; }
        int cuDriverGetVersion(int* version) { *version = 11040; return 0; }
        int cuDeviceGetCount(int* count) { *count = 2; return 0; }
    """
    document = atlas_json("doctor", env=with_library(tmp_path / "libcuda.so.1", source), status=1)
    assert found(document) == ["A0133"]
    assert document["error"]["hint"].endswith("`--gpu NAME --driver 11.4`")


def test_a_failed_launch_fails_the_self_test(standin):
    driver = standin(fail={"cuLaunchKernel": 719})
    error = atlas_json("doctor", "--self-test", env=driver.env, status=1)["error"]
    assert (error["code"], "CUDA_ERROR_LAUNCH_FAILED" in error["message"]) == ("A0122", True)


def test_nvrtc_is_checked_against_the_gpu_and_the_driver(standin):
    document = atlas_json("doctor", env=standin(Gpu("7.0"), Gpu(), version=12040).env)
    dropped, too_new = (warning["message"] for warning in document["warnings"])
    assert dropped.endswith("no longer builds for sm_70")
    assert too_new.endswith("does not load on a driver that supports only CUDA 12.4")


@pytest.mark.parametrize(
    ("fail", "env", "code", "words"),
    [
        ({"cuInit": 100}, {}, "A0113", "finds no GPU (error 100, CUDA_ERROR_NO_DEVICE)"),
        ({}, {"CUDA_VISIBLE_DEVICES": ""}, "A0114", "CUDA_VISIBLE_DEVICES=''"),
        ({"cuInit": 803}, {}, "A0116", "of different versions"),
        ({"cuInit": 999}, {}, "A0118", "nvidia_uvm"),
        ({"cuInit": CRASH}, {}, "A0118", "crashed in cuInit"),
        ({"cuInit": HANG}, {}, "A0117", "no answer to cuInit"),
        ({"cuDeviceGetAttribute 75 1": HANG}, {}, "A0117", "no answer to the queries of GPU 1"),
    ],
)
def test_a_driver_failure_is_a_finding(standin, fail, env, code, words):
    driver = standin(Gpu(), Gpu(), fail=fail)
    timeout = 2 if HANG in fail.values() else 30
    document = atlas_json("doctor", "--timeout", timeout, env=driver.env | env, status=1)
    assert (document["error"]["kind"], found(document)) == ("PREFLIGHT_FAILED", [code])
    assert words in document["error"]["message"]
    assert document["machines"][0]["driver"]["cuda"] == "13.0"


def test_with_no_driver_a_binary_is_still_listed_with_where_it_runs(tmp_path):
    # The loader stops at the first file of the name, so this hides a real driver too.
    write(tmp_path / "libcuda.so.1", b"")
    path = write(tmp_path / "libk.so", library(unit(["sm_90a"])))
    done = atlas("doctor", "--binary", path, env={"LD_LIBRARY_PATH": str(tmp_path)}, status=1)
    assert "error A0110 PREFLIGHT_FAILED: no NVIDIA driver can be loaded" in done.stderr
    assert "--gpus all" in done.stderr
    assert re.search(r"9\.0 +h100, h200 and 3 more +runs", done.stdout)


def test_the_backends_probe_gives_up_on_a_driver_that_hangs(standin):
    with pytest.raises(AtlasError, match="no answer to cuInit") as caught:
        standin(fail={"cuInit": HANG}).run(probe.require_driver, 1.0)
    assert caught.value.code == "A0501"


def test_an_nvrtc_too_old_for_the_bindings_is_still_found(tmp_path):
    source = """
        int nvrtcVersion(int* major, int* minor) { *major = 12; *minor = 4; return 0; }
        int nvrtcGetNumSupportedArchs(int* count) { *count = 2; return 0; }
        int nvrtcGetSupportedArchs(int* archs) { archs[0] = 50; archs[1] = 90; return 0; }
    """
    script = "from atlas_cli.backends.cuda.probe import older_nvrtc; print(older_nvrtc())"
    env = os.environ | with_library(tmp_path / "libnvrtc.so.12", source)
    printed = subprocess.check_output([sys.executable, "-c", script], env=env, text=True)
    assert printed.strip() == str(Nvrtc(Version(12, 4), (Version(5, 0), Version(9, 0))))
