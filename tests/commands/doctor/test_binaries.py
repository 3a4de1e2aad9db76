"""Verdicts on other people's binaries."""

import gzip
import platform
from itertools import count

import pytest

from atlas_cli import api
from tests.support.command import atlas, atlas_json
from tests.support.gpu_code import ARM, X86, library, unit, write

BOTH, HOPPER = unit(["sm_80", "sm_90"]), unit(["sm_90a"])


def judged(tmp_path, content, gpu, driver=None):
    result = api.run_doctor(binary=write(tmp_path / "libk.so", content), gpu=gpu, driver=driver)
    return [*result.errors, *result.warnings]


def test_units_are_judged_one_by_one_and_partial_cover_fails_only_under_strict(tmp_path):
    content = library(*[unit(ptx=["sm_80"])] * 2, unit(["sm_80"]))
    options = ["doctor", "--binary", write(tmp_path / "libk.so", content), "--gpu", "h100"]
    done = atlas(*options)
    assert "2 of 3 units load" in done.stdout
    assert "warning A0151: libk.so: 2 of 3 units load on H100 SXM" in done.stderr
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
        (library(BOTH, unit(ptx=["sm_80"], ptx_version="8.8")), "h100", "12.8", ["A0130"]),
        (library(unit(ptx=["sm_90a"])), "rtx-5090", "13.0", ["A0101"]),
        (library(BOTH, runtime=13), "h100", "12.9", ["A0131"]),
        (library(BOTH, runtime=13), "h100", None, []),
        (library(BOTH, runtime=11), "h100", "13.0", []),
        (library(BOTH, cpu=ARM), "orin", "13.0", ["A0101"]),
        (library(BOTH, cpu=ARM), "orin", "13.2", ["A0152"]),
        (library(BOTH, unit(lto=["sm_100"])), "h100", None, []),
        (library(unit(lto=["sm_90"])), "h100", None, ["A0132"]),
        (library(), "h100", None, ["A0132"]),
        *((library(BOTH, unit(["sm_120"])), gpu, None, ["A0137"]) for gpu in ("gb10", "gh200", "orin")),
        (library(BOTH, cpu=ARM), "gh200", None, []),
        (library(unit(["sm_120"])), "12.1", None, []),
        (library(unit(["sm_90"], zstd=True)), "h100", "12.3", ["A0136"]),
        (library(unit(["sm_90"], zstd=True)), "h100", "12.4", []),
        (library(unit(["sm_70"])), "v100", "580.95.05", []),
        (library(unit(["sm_70"])), "v100", "590", ["A0135"]),
        (library(unit(["sm_60"])), "p40", "13.1", ["A0135"]),
        (library(unit(["sm_75"])), "t4", "590", []),
        (library(unit(ptx=["sm_80"], ptx_version="9.5")), "h100", "615", ["A0130"]),
        (library(unit(ptx=["sm_80"], ptx_version="9.5")), "h100", "620", []),
        (library(unit(ptx=["sm_80"], ptx_version="9.5")), "h100", "640.12", ["A0158"]),
    ],
    ids=count(),
)
def test_the_driver_and_the_images_decide(tmp_path, content, gpu, driver, codes):
    assert [finding.code for finding in judged(tmp_path, content, gpu, driver)] == codes


def test_a_newer_major_version_asks_for_the_driver_that_its_ptx_needs_too(tmp_path):
    (error,) = judged(tmp_path, library(unit(ptx=["sm_80"], ptx_version="9.2")), "h100", "12.4")
    assert error.hint == "install driver 595 or later (CUDA 13.2), or get a CUDA 12 build"


def test_the_driver_is_cleared_only_when_it_is_good_enough(tmp_path):
    (error,) = judged(tmp_path, library(unit(["sm_80"], cuda=13)), "h100", "12.4")
    assert error.hint.endswith("code from CUDA 13 also needs driver 580 or later (CUDA 13.0)")


@pytest.mark.parametrize(
    ("ptx", "hint"),
    [
        (
            "8.7",
            "install driver 570 to 580 (later ones do not support compute capability 7.0), or add an sm_70",
        ),
        ("9.2", "get a CUDA 12 build; no driver for CUDA 13.2 supports compute capability 7.0"),
    ],
)
def test_volta_is_never_sent_to_a_driver_that_drops_it(tmp_path, ptx, hint):
    (error,) = judged(tmp_path, library(unit(ptx=["sm_70"], ptx_version=ptx)), "v100", "535")
    assert error.hint.startswith(hint)


def test_a_fleet_has_a_driver_for_each_gpu_and_one_finding_for_each_cause(tmp_path):
    path = write(tmp_path / "libk.so", library(unit(["sm_75", "sm_80", "sm_90"], cuda=13)))
    gpus = [f"--gpu={gpu}" for gpu in ("t4@535", "l4@535", "h100", "a100@700")]
    document = atlas_json("doctor", "--binary", path, *gpus, "--driver=580", "--strict", status=1)
    machines = [(machine["driver"]["cuda"], machine["ok"]) for machine in document["machines"]]
    assert machines == [("12.2", False), ("13.0", True), ("13.5", True)]
    assert [finding["code"] for finding in document["findings"]] == ["A0158", "A0131"]
    assert document["error"]["message"].startswith("libk.so cannot run on T4@535 and L4@535: ")
    lines = atlas("doctor", "--binary", path, *gpus, status=1).stdout.splitlines()
    assert " ".join(lines[2].split()) == "T4 7.5 40 15.0 535 cannot run: CUDA too new for the driver"


def test_a_machine_knows_its_own_cpu(standin, tmp_path):
    other = ARM if platform.machine() == "x86_64" else X86
    path = write(tmp_path / "libk.so", library(BOTH, cpu=other))
    snapshot = write(tmp_path / "m.json", atlas("doctor", "--json", env=standin().env).stdout.encode())
    assert (
        atlas_json("doctor", "--binary", path, "--snapshot", snapshot, status=1)["error"]["code"] == "A0137"
    )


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
    document = atlas_json("doctor", "--binary", tmp_path / "app", "--gpu", "a100")
    verdicts = {one["name"]: one["verdict"] for one in document["machines"][0]["gpus"][0]["libraries"]}
    assert verdicts == {"good.so": "runs", "lib/hopper.so": "cannot_run", "k.ptx.gz": "cannot_run"}


def test_a_release_gate_reports_every_gpu_that_fails(tmp_path):
    write(tmp_path / "small[1].so", library(unit(ptx=["sm_70"])))
    write(tmp_path / "a.so", library(*[HOPPER] * 9))
    write(tmp_path / "b.so", library(*[HOPPER] * 9))
    done = atlas(
        "doctor", "--binary", tmp_path, "--gpu", "h100", "--gpu", "t4", "--gpu", "l4", "--matrix", status=1
    )
    errors = [line for line in done.stderr.splitlines() if line.startswith("error")]
    assert [line.split(": ")[1].split(",")[0] for line in errors] == [
        "a.so and b.so cannot run on T4",
        "a.so and b.so cannot run on L4",
    ]
    assert "small[1].so  1 unit" in done.stdout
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
    write(tmp_path / "other.fatbin", unit(ptx=["sm_80"]))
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
    assert gpu["summary"] == "cannot run: no code for this GPU"
    assert [(one["name"], one["loading"]) for one in gpu["libraries"]] == [(str(old), 0), (str(new), 1)]
