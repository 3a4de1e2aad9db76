"""Failures that people reported in public. Each is rebuilt from its report and must get its diagnosis."""

import json
import shutil
import tomllib

import pytest

from atlas_cli.core.gpu.catalogue import find_gpu
from tests.support.command import atlas_json
from tests.support.driver import Gpu
from tests.support.gpu_code import ARM, X86, library, unit, write

# The finding that each case must get, and words of its cause and fix.
EXPECTED = {
    "5090-old-wheel": ("A0101", "no PTX", "code=sm_120`", "CUDA 12.8 or later", "the driver is not at fault"),
    "b300-100a": ("A0101", "sm_100a runs only on 10.0", "code=sm_103a", "code=sm_100f", "CUDA 12.9 or later"),
    "gb10-120a": ("A0101", "sm_120a runs only on 12.0", "code=sm_121a", "code=sm_120f"),
    "b200-90a": ("A0101", "libcase.so cannot run", "only if the source supports 10.0"),
    "orin-sm80-cubin": ("A0101", "do not run on Tegra", "code=sm_87", "code=compute_80"),
    "v100-cuda13": ("A0101", "CUDA 13 cannot build for 7.0", "go back to CUDA 12", "CUDA 9.0 to 12.9"),
    "h100-580-ptx-too-new": ("A0130", "PTX 9.2", "does not cover PTX", "code=sm_90`", "driver 595"),
    "h100-550-ptx-too-new": ("A0130", "PTX 8.7", "code=sm_90`", "driver 570"),
    "4090-old-nvrtc": ("A0153", "NVRTC 11.3 predates sm_89", "NVRTC 11.8 or later", "sm_86", "not at fault"),
    "b200-old-compat": ("A0112", "hides the host's libcuda", "/compat out of LD_LIBRARY_PATH"),
    "geforce-new-compat": ("A0112", "GeForce", "driver to 595 or later", "older CUDA", "looks healthy"),
    "h100-fabric-manager": ("A0115", "Fabric Manager", "systemctl restart nvidia-fabricmanager"),
    "stub-library": ("A0111", "link-time stub", "/stubs out of LD_LIBRARY_PATH"),
    "orin-sm80-ptx": ("runs after JIT",),
    "gb10-120f": ("runs",),
}


@pytest.fixture(scope="module")
def cases(shared):
    return {case["id"]: case for case in tomllib.loads((shared / "cuda/cases.toml").read_text())["case"]}


def test_every_case_has_an_expectation(cases):
    assert cases.keys() == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_case_gets_its_diagnosis(name, cases, tmp_path, standin):
    case, (outcome, *words) = cases[name], EXPECTED[name]
    if "nvrtc_error" in case:
        document = with_old_nvrtc(case, tmp_path)
    elif case["error"] in (0, 209, 222):
        document = with_binary(case, tmp_path)
    else:
        document = with_failing_driver(case, tmp_path, standin)
    if case.get("error") == 0:
        assert (document["findings"], document["machines"][0]["gpus"][0]["summary"]) == ([], outcome)
    else:
        finding = document["findings"][0]
        assert finding["code"] == outcome
        assert [word for word in words if word not in f"{finding['message']} {finding['hint']}"] == []


def toolkit_of(case):
    return [int(part) for part in f"{case.get('toolkit', '12')}.0".split(".")[:2]]


def with_binary(case, folder):
    major, _ = toolkit_of(case)
    ptx = case.get("ptx", ["sm_80"] if "ptx_version" in case else [])
    code = unit(case.get("cubin", []), ptx, cuda=major, ptx_version=case.get("ptx_version", f"{major - 4}.0"))
    cpu = ARM if find_gpu(case["gpu"]).arm_host else X86
    write(folder / "libcase.so", library(code, runtime=major, cpu=cpu))
    write(folder / "libsound.so", library(unit(["sm_" + case["cc"].replace(".", "")]), cpu=cpu))
    assert str(find_gpu(case["gpu"]).capability) == case["cc"]
    driver = ["--driver", case["driver"]] if "driver" in case else []
    document = atlas_json(
        "doctor", "--binary", folder, "--gpu", case["gpu"], *driver, status=min(case["error"], 1)
    )
    assert "libsound.so" not in json.dumps(document["findings"])
    return document


def with_failing_driver(case, folder, standin):
    # A compat library reports the CUDA version of the image that brought it.
    major, minor = toolkit_of(case)
    driver = standin(
        Gpu(case.get("cc", "9.0")), version=1000 * major + 10 * minor, fail={"cuInit": case["error"]}
    )
    place = folder / case.get("libcuda", "lib64")
    place.mkdir()
    shutil.copy(driver.library, place / "libcuda.so.1")
    document = atlas_json("doctor", env=driver.env | {"LD_LIBRARY_PATH": str(place)}, status=1)
    assert document["machines"][0]["driver"]["library"] == str(place / "libcuda.so.1")
    return document


def with_old_nvrtc(case, folder):
    snapshot = atlas_json("doctor", "--gpu", case["gpu"], "--driver", case["driver"])
    capabilities = ["3.5", "3.7", "5.0", "5.2", "5.3", "6.0", "6.1", "6.2", "7.0", "7.2", "7.5", "8.0", "8.6"]
    snapshot["machines"][0]["nvrtc"] = {"version": case["toolkit"], "capabilities": capabilities}
    return atlas_json("doctor", "--snapshot", write(folder / "machine.json", json.dumps(snapshot).encode()))
