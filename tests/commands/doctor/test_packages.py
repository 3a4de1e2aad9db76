"""A package is judged as its loader would use it. The shapes are those of real wheels, made small."""

import gzip
import zipfile

import pytest

from atlas_cli import api
from tests.support.command import atlas, atlas_json
from tests.support.gpu_code import ARM, X86, library, unit, write

GENERAL = unit(["sm_75", "sm_80", "sm_90", "sm_100"])
AMPERE_ON = unit(["sm_80", "sm_90", "sm_100"])
HOPPER = unit(["sm_90a"])
NOT_AMPERE = unit(["sm_60", "sm_100"], ["sm_60", "sm_100"], ptx_version="8.8")
NEW_PTX = unit(["sm_80"], ["sm_80"], ptx_version="8.8")


@pytest.fixture
def codes(tmp_path):
    def judged(files, gpu, **options):
        for name, content in files.items():
            write(tmp_path / name, content)
        result = api.run_doctor(binary=tmp_path, gpu=gpu, **options)
        return [finding.code for finding in (*result.errors, *result.warnings)]

    return judged


SERVER = {
    "_C.so": library(*[GENERAL] * 2),
    "attention/_fa2.so": library(*[NEW_PTX] * 5),
    "attention/_fa3.so": library(*[HOPPER] * 20),
}


@pytest.mark.parametrize(
    ("gpu", "options", "expected"),
    [
        ("h100", {}, []),
        ("t4", {}, ["A0157"]),
        ("t4", {"strict": True}, ["A0139", "A0157"]),
        ("v100", {}, ["A0101"]),
        ("h100@550", {}, ["A0130"]),
        ("h100@550", {"exclude": "*FA2*"}, []),
        ("t4", {"exclude": "attention"}, []),
        ("t4", {"only": "_C.so"}, []),
        ("t4", {"only": "attention/_fa3.so"}, ["A0101"]),
        ("t4", {"exclude": "*"}, ["A0132"]),
    ],
)
def test_a_library_for_fewer_gpus_than_the_main_one_is_a_feature(codes, gpu, options, expected):
    assert codes(SERVER, gpu, **options) == expected


def test_a_helper_for_every_gpu_does_not_make_a_feature_a_requirement(codes):
    files = {"_C.so": library(*[GENERAL] * 9), "_fast.so": library(GENERAL, *[AMPERE_ON] * 5)}
    assert codes(files, "t4") == ["A0157"]


def test_a_pattern_that_chooses_nothing_is_a_usage_error(codes):
    with pytest.raises(api.AtlasError, match="'fa4' matches no file"):
        codes(SERVER, "t4", only=["_C.so", "fa4"])


@pytest.mark.parametrize(
    "files",
    [
        {"main.so": library(*[AMPERE_ON] * 9), "helper.so": library(GENERAL)},
        {"p/main.so": library(AMPERE_ON), "p.libs/libjpeg.so": library(GENERAL)},
        {"main.so": library(GENERAL), "stray.so": library(unit(["sm_120"]))},
        {"main.so": library(GENERAL), "wide.so": library(unit(["sm_80", "sm_90", "sm_100", "sm_120"]))},
        {
            "libengines.so.9": library(*[GENERAL] * 9),
            "libops.so.9": library(AMPERE_ON),
            **{name: library(AMPERE_ON, links=["libops.so.9"]) for name in ("libadv.so.9", "libcnn.so.9")},
        },
    ],
    ids=["small helper", "bundled library", "stray build", "no fewer GPUs", "linked base"],
)
def test_a_library_that_loads_does_not_excuse_one_that_is_needed(codes, files):
    assert codes(files, "t4") == ["A0101"]


@pytest.mark.parametrize("pattern", ["libb_cuda{}0.so", "cuda_v{}/libb.so", "cu{}/libb.so", "libb.so.{}"])
@pytest.mark.parametrize(("gpu", "expected"), [("a100@570", []), ("b200@580", []), ("b200@570", ["A0131"])])
def test_one_build_for_a_cuda_version_must_load(codes, pattern, gpu, expected):
    builds = {12: library(unit(["sm_80"]), runtime=12), 13: library(GENERAL, runtime=13)}
    assert codes({pattern.format(cuda): content for cuda, content in builds.items()}, gpu) == expected


@pytest.mark.parametrize(("gpu", "expected"), [("h100", []), ("b200", []), ("gh200", []), ("t4", ["A0101"])])
def test_one_build_for_an_arch_or_cpu_must_load(codes, gpu, expected):
    files = {"x86_64/k_sm90a.so": library(HOPPER), "x86_64/k_sm100.so": library(unit(["sm_100"]))}
    assert codes(files | {"aarch64/k_sm90a.so": library(HOPPER, cpu=ARM)}, gpu) == expected


def test_other_numbers_in_a_name_make_no_alternative(codes):
    assert codes({"fa2.so": library(GENERAL, runtime=12), "fa3.so": library(GENERAL, runtime=13)}, "t4@570")


def own_ptx(arch):
    return unit([arch], [arch], ptx_version="8.8")


@pytest.mark.parametrize(
    ("units", "gpu", "expected"),
    [
        ([GENERAL, AMPERE_ON, *[HOPPER] * 18], "t4", []),
        ([unit(["sm_80"]), *[HOPPER] * 19], "a100", []),
        ([GENERAL, *[HOPPER] * 20], "t4", ["A0151"]),
        ([*[GENERAL] * 16, *[unit(["sm_90", "sm_120"])] * 400], "b200", []),
        ([*[GENERAL] * 15, *[unit(["sm_90", "sm_120"])] * 400], "b200", ["A0101"]),
        ([*[unit(["sm_70", "sm_80"])] * 16, *[unit(["sm_80", "sm_90"])] * 400], "t4", ["A0101"]),
        ([GENERAL, *[AMPERE_ON] * 4], "t4", []),
        ([GENERAL, *[AMPERE_ON] * 5], "t4", ["A0101"]),
        ([*[unit(["sm_75"])] * 3, AMPERE_ON], "t4", ["A0151"]),
        ([*[GENERAL] * 50, NEW_PTX], "h100@550", ["A0130"]),
        ([*[GENERAL] * 50, NEW_PTX], "h100@575", []),
        ([GENERAL, unit(["sm_80"]), NOT_AMPERE], "a100@550", []),
        ([GENERAL, NOT_AMPERE], "a100@550", ["A0130"]),
        ([GENERAL, HOPPER, NOT_AMPERE], "h100@550", ["A0130"]),
        ([GENERAL, unit(["sm_90"]), NEW_PTX], "h100@550", ["A0130"]),
        ([GENERAL, HOPPER, NEW_PTX], "h100@550", ["A0130"]),
        ([GENERAL, own_ptx("sm_90"), own_ptx("sm_100")], "b200@570", []),
        ([GENERAL, *[own_ptx("sm_90")] * 2, own_ptx("sm_100")], "b200@570", ["A0130"]),
        ([GENERAL, unit(["sm_80", "sm_90a"], ["sm_75"], ptx_version="8.8")], "b200@570", []),
        ([unit(["sm_80", "sm_90a"], ["sm_75"], ptx_version="8.8")], "b200@570", ["A0130"]),
        ([GENERAL, unit(["sm_80", "sm_90"], ["sm_80"], ptx_version="8.8")], "b200@570", ["A0130"]),
        ([GENERAL, unit(["sm_80", "sm_90"], zstd=True)], "a100@535", ["A0136"]),
    ],
)
def test_units_for_other_gpus_are_no_fault_and_units_lost_to_the_driver_are(codes, units, gpu, expected):
    assert codes({"libk.so": library(*units)}, gpu) == expected


@pytest.mark.parametrize(
    ("general", "own", "others", "expected"),
    [(1, 20, 60, []), (0, 20, 60, ["A0101"]), (1, 20, 100, ["A0101"]), (1, 4, 12, ["A0101"])],
)
def test_many_units_for_this_generation_replace_those_that_leave_it_out(
    codes, general, own, others, expected
):
    units = [GENERAL] * general + [HOPPER] * own + [unit(["sm_80", "sm_100", "sm_120"])] * others
    assert codes({"libtensor.so": library(*units)}, "h100") == expected


@pytest.mark.parametrize(("ptx_file", "expected"), [("k.ptx.gz", []), ("other.ptx.gz", ["A0130"])])
def test_a_loose_cubin_stands_in_only_for_ptx_of_its_name(codes, ptx_file, expected):
    files = {"k.sm90.fatbin": HOPPER, ptx_file: gzip.compress(b".version 8.8\n.target sm_80\n")}
    assert codes(files, "h100@550") == expected


@pytest.mark.parametrize(
    ("hosts", "expected"),
    [({}, []), ({"a.so": X86}, ["A0137"]), ({"a.so": ARM}, []), ({"a": X86, "b": ARM}, [])],
)
def test_loose_images_need_the_host_code_that_ships_with_them(codes, hosts, expected):
    files = {name: library(cpu=cpu) for name, cpu in hosts.items()}
    assert codes(files | {"k.fatbin": HOPPER}, "gh200") == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", ["A0140"]),
        (bytes(4096), ["A0140"]),
        (b"version https://git-lfs.github.com/spec/v1\n", ["A0140"]),
        (b"INPUT(libhelper.so)\n", []),
    ],
    ids=["empty", "zeros", "LFS", "linker script"],
)
def test_a_library_that_lost_its_content_is_damaged(codes, content, expected):
    assert codes({"libhelper.so": library(GENERAL), "libmain.so.1": content}, "t4") == expected


def test_a_wheel_that_is_empty_or_has_an_empty_library_is_damaged(codes, tmp_path):
    assert codes({"libhelper.so": library(GENERAL), "app.whl": b""}, "t4") == ["A0140"]
    with zipfile.ZipFile(tmp_path / "app.whl", "w") as wheel:
        wheel.writestr("app/_C.so", b"")
    assert codes({}, "t4") == ["A0140"]
    assert codes({}, "t4", exclude="_C.so") == []


@pytest.mark.parametrize(
    ("gpu", "ptx_version", "expected"),
    [
        ("t4@540", "8.2", ["A0158"]),
        ("t4@540.4.0", "8.3", ["A0130", "A0158"]),
        ("t4@600", "9.2", ["A0158"]),
        ("t4@600", "9.3", ["A0130", "A0158"]),
        ("v100@582.16", "8.0", []),
        ("v100@585", "8.0", ["A0135", "A0158"]),
    ],
)
def test_an_unknown_driver_is_judged_as_the_one_before_it(codes, gpu, ptx_version, expected):
    files = {"libk.so": library(unit(ptx=["sm_70"], ptx_version=ptx_version))}
    assert codes(files, gpu, strict=True) == expected


def test_a_pass_counts_the_units_that_it_excuses(tmp_path):
    path = write(tmp_path / "libk.so", library(GENERAL, HOPPER, HOPPER))
    text = atlas("doctor", "--binary", path, "--gpu=t4", "--gpu=h100").stdout
    assert "On 7.5, Atlas takes 2 units that cannot load" in text
    assert "On 9.0" not in text


@pytest.mark.parametrize("gpus", [[], ["--gpu=t4"]])
def test_the_matrix_notes_an_unknown_driver_once(gpus):
    document = atlas_json("doctor", "--matrix", "--driver=600", *gpus)
    assert [finding["code"] for finding in document["findings"]] == ["A0158"]


def test_failures_come_before_warnings(tmp_path):
    path = write(tmp_path / "libk.so", library(HOPPER))
    lines = atlas("doctor", "--binary", path, "--gpu=t4@600", status=1).stderr.splitlines()
    assert [line.split()[0] for line in lines] == ["error", "fix:", "warning", "fix:"]


def test_nine_gpus_get_one_finding_for_each_cause(tmp_path):
    for name, content in SERVER.items():
        write(tmp_path / name, content)
    gpus = [f"--gpu={name}" for name in ["v100", "t4", "a100", "a10", "l4", "h100", "h200", "b200", "gh200"]]
    document = atlas_json("doctor", "--binary", tmp_path, *gpus, "--driver=570", status=1)
    assert [finding["code"] for finding in document["findings"]] == ["A0101", "A0130", "A0137", "A0157"]
    assert "cannot run on H100 SXM, H200 SXM and B200: " in document["findings"][1]["message"]
    t4 = document["machines"][0]["gpus"][1]
    assert (t4["verdict"], t4["summary"]) == ("partial", "runs without 2 of 3 libraries")
    assert [one["role"] for one in t4["libraries"]] == ["required", "feature", "feature"]
