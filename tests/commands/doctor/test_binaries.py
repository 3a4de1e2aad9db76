"""Verdicts on other people's binaries."""

import gzip

import pytest

from atlas_cli import api
from tests.support.command import atlas, atlas_json
from tests.support.gpu_code import library, unit, write

BOTH, HOPPER = unit(["sm_80", "sm_90"]), unit(["sm_90a"])


def judged(tmp_path, content, gpu, driver=None):
    result = api.run_doctor(binary=write(tmp_path / "libk.so", content), gpu=gpu, driver=driver)
    return [*result.errors, *result.warnings]


def test_units_are_judged_one_by_one_and_partial_cover_fails_only_under_strict(tmp_path):
    options = [
        "doctor",
        "--binary",
        write(tmp_path / "libk.so", library(BOTH, BOTH, HOPPER)),
        "--gpu",
        "a100",
    ]
    done = atlas(*options)
    assert "2 of 3 units load" in done.stdout
    assert "warning A0151: libk.so: 2 of 3 units load on A100 80GB" in done.stderr
    error = atlas_json(*options, "--strict", status=1)["error"]
    assert (error["kind"], "`--allow A0151`" in error["hint"]) == ("PREFLIGHT_FAILED", True)
    document = atlas_json(*options, "--strict", "--allow", "a0151")
    assert (document["warnings"], document["findings"][0]["severity"]) == ([], "waived")


@pytest.mark.parametrize("others", [[BOTH, BOTH], []], ids=["some", "all"])
def test_the_units_that_need_jit_are_counted_if_others_have_a_cubin(tmp_path, others):
    binary = write(tmp_path / "libk.so", library(*others, unit(["sm_75"], ["sm_75"])))
    text = atlas("doctor", "--binary", binary, "--gpu", "h100").stdout
    assert "runs after JIT" in text
    counts = [line for line in text.splitlines() if "JIT is needed" in line]
    assert counts == (["On 9.0, JIT is needed for 1 of 3 units."] if others else [])


def test_the_fix_can_be_pasted_into_each_build_system(tmp_path):
    (error,) = judged(tmp_path, library(BOTH), "rtx-5090")
    assert error.hint == (
        "get a build that has sm_120, or rebuild with `-gencode arch=compute_120,code=sm_120`, "
        "`TORCH_CUDA_ARCH_LIST=12.0` or `-DCMAKE_CUDA_ARCHITECTURES=120`, under CUDA 12.8 or later"
    )


@pytest.mark.parametrize(
    ("content", "gpu", "driver", "codes"),
    [
        (library(unit(["sm_90"], ["sm_90"], ptx_version="8.8")), "h100", "12.0", []),
        (library(unit(["sm_80"], ["sm_80"], ptx_version="8.8")), "h100", "12.8", ["A0130"]),
        (library(unit(["sm_80"], ["sm_80"], ptx_version="8.8")), "h100", "12.9", []),
        (library(unit(ptx=["sm_80"], ptx_version="8.5")), "h100", "12.5", []),
        (library(BOTH, unit(ptx=["sm_80"], ptx_version="8.8")), "h100", "12.8", ["A0151"]),
        (library(unit(ptx=["sm_90a"])), "rtx-5090", "13.0", ["A0101"]),
        (library(BOTH, runtime=13), "h100", "12.9", ["A0131"]),
        (library(BOTH, runtime=13), "h100", None, []),
        (library(BOTH, runtime=11), "h100", "13.0", []),
        (library(BOTH), "orin", "13.0", ["A0101"]),
        (library(BOTH), "orin", "13.2", ["A0152"]),
        (library(BOTH, unit(lto=["sm_100"])), "h100", None, []),
        (library(unit(lto=["sm_90"])), "h100", None, ["A0132"]),
        (library(), "h100", None, ["A0132"]),
    ],
    ids=range(14),
)
def test_the_driver_and_the_images_decide(tmp_path, content, gpu, driver, codes):
    assert [finding.code for finding in judged(tmp_path, content, gpu, driver)] == codes


def test_a_newer_major_version_asks_for_the_driver_that_its_ptx_needs_too(tmp_path):
    (error,) = judged(tmp_path, library(unit(ptx=["sm_80"], ptx_version="9.2")), "h100", "12.4")
    assert error.hint == "install driver 595 or later (CUDA 13.2), or get a CUDA 12 build"


def test_the_driver_is_cleared_only_when_it_is_good_enough(tmp_path):
    (error,) = judged(tmp_path, library(unit(["sm_80"], cuda=13)), "h100", "12.4")
    assert error.hint.endswith("code from CUDA 13 also needs driver 580 or later (CUDA 13.0)")


def test_the_driver_is_not_cleared_while_it_stops_other_units(tmp_path):
    units = BOTH, unit(["sm_80"]), unit(["sm_80"]), unit(ptx=["sm_80"], ptx_version="8.8")
    (warning,) = judged(tmp_path, library(*units), "h100", "12.4")
    assert warning.hint.endswith("other units need a newer driver")


def test_a_folder_hides_nothing_behind_a_link_or_gzip_and_no_link_leads_up(tmp_path):
    write(tmp_path / "app/good.so", library(BOTH))
    write(tmp_path / "app/k.ptx.gz", gzip.compress(b".version 8.0\n.target sm_90\n"))
    write(tmp_path / "store/hopper.so", library(HOPPER))
    write(tmp_path / "neighbour/other.so", library(HOPPER))
    for link, folder in {
        "app/lib": "store",
        "app/lib64": "store",
        "app/up": ".",
        "store/back": "app",
    }.items():
        (tmp_path / link).symlink_to(tmp_path / folder)
    document = atlas_json("doctor", "--binary", tmp_path / "app", "--gpu", "a100", status=1)
    verdicts = {one["name"]: one["verdict"] for one in document["machines"][0]["gpus"][0]["libraries"]}
    assert verdicts == {"good.so": "runs", "lib/hopper.so": "cannot_run", "k.ptx.gz": "cannot_run"}


def test_a_release_gate_reports_every_gpu_that_fails(tmp_path):
    write(tmp_path / "good[1].so", library(unit(ptx=["sm_70"])))
    write(tmp_path / "a.so", library(HOPPER))
    write(tmp_path / "b.so", library(HOPPER))
    done = atlas(
        "doctor", "--binary", tmp_path, "--gpu", "h100", "--gpu", "t4", "--gpu", "l4", "--matrix", status=1
    )
    errors = [line for line in done.stderr.splitlines() if line.startswith("error")]
    assert [line.split(": ")[1].split(",")[0] for line in errors] == [
        "a.so and b.so cannot run on T4",
        "a.so and b.so cannot run on L4",
    ]
    assert "runs after JIT  good[1].so" in done.stdout
    assert "Where it runs" in done.stdout


def test_one_input_with_no_gpu_code_keeps_the_answer_unknown(tmp_path):
    files = [write(tmp_path / "gpu.so", library(BOTH)), write(tmp_path / "cpu.so", library())]
    document = atlas_json("doctor", "--binary", files[0], "--binary", files[1], "--gpu", "h100", status=1)
    assert document["machines"][0]["gpus"][0]["verdict"] == "unknown"
    assert document["error"]["message"].startswith(f"{files[1]}: no GPU code was found")


def test_a_package_is_read_without_being_imported(tmp_path, monkeypatch):
    write(tmp_path / "fast/__init__.py", b"raise SystemExit('imported')")
    write(tmp_path / "fast/_c.so", library(HOPPER))
    write(tmp_path / "fast.libs/libmore.so", library(HOPPER))
    write(tmp_path / "fast_ops-1.dist-info/METADATA", b"Name: fast-ops\nVersion: 1\n")
    write(tmp_path / "fast_ops-1.dist-info/RECORD", b"fast/_c.so,,\nfast.libs/libmore.so,,\ngone.so,,\n")
    monkeypatch.syspath_prepend(tmp_path)
    named = {name: api.run_doctor(package=name, gpu="t4").errors[0].message for name in ("fast", "Fast.Ops")}
    assert named["fast"].startswith("fast/_c.so cannot run")
    assert named["Fast.Ops"].startswith("fast/_c.so and fast.libs/libmore.so cannot run")
    for missing in ("fast.inner", "absent", ""):
        with pytest.raises(api.AtlasError, match="no package"):
            api.run_doctor(package=missing, gpu="t4")


def test_a_damaged_or_missing_binary_is_a_rejected_input(tmp_path):
    path = write(tmp_path / "libk.so", library(BOTH)[:100])
    assert f"{path}: truncated or damaged" in atlas("doctor", "--binary", path, status=3).stderr
    assert "No such file" in atlas("doctor", "--binary", tmp_path / "absent", status=3).stderr


def test_a_driver_that_stops_the_suitable_code_is_blamed_before_code_for_other_gpus(tmp_path):
    content = library(HOPPER, HOPPER, unit(["sm_120"]), runtime=13)
    assert [finding.code for finding in judged(tmp_path, content, "rtx-5090", "12.8")] == ["A0131"]


def test_loose_images_that_do_not_load_are_named(tmp_path):
    write(tmp_path / "ampere.fatbin", unit(["sm_80"]))
    write(tmp_path / "hopper.fatbin", HOPPER)
    (warning,) = api.run_doctor(binary=tmp_path, gpu="h100").warnings
    assert warning.message.startswith("2 loose images: 1 of 2 units load on H100 SXM")
    assert "In the rest (ampere.fatbin)" in warning.message


def test_libraries_of_one_name_are_told_apart(tmp_path):
    old, new = (
        write(tmp_path / "old/libk.so", library(HOPPER)),
        write(tmp_path / "new/libk.so", library(BOTH)),
    )
    document = atlas_json("doctor", "--binary", old, "--binary", new.parent, "--gpu", "a100", status=1)
    (gpu,) = document["machines"][0]["gpus"]
    assert gpu["summary"] == "cannot run: 1 of 2 files"
    assert [(one["name"], one["loading"]) for one in gpu["libraries"]] == [(str(old), 0), (str(new), 1)]
