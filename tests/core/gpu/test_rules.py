import pytest

from atlas_cli.core.gpu.catalogue import CATALOGUE, SOURCES, find_gpu
from atlas_cli.core.gpu.names import Arch, ImageKind, Version, parse_arch, parse_version
from atlas_cli.core.gpu.rules import cubin_may_cross_to_tegra, runs_on
from atlas_cli.core.gpu.toolkits import cuda_of_ptx, driver_for, first_toolkit, toolkit_range

GPUS = [
    "7.0",
    "7.2",
    "7.5",
    "8.0",
    "8.6",
    "8.7",
    "8.8",
    "8.9",
    "9.0",
    "10.0",
    "10.1",
    "10.3",
    "10.7",
    "11.0",
    "12.0",
    "12.1",
]


def covered(arch, kind):
    return " ".join(gpu for gpu in GPUS if runs_on(parse_arch(arch), parse_version(gpu), kind))


@pytest.mark.parametrize(
    ("text", "major", "minor", "suffix"),
    [("sm_90", 9, 0, ""), ("sm_90a", 9, 0, "a"), ("sm_121f", 12, 1, "f"), (" Compute_100A ", 10, 0, "a")],
)
def test_the_last_digit_is_the_minor_version(text, major, minor, suffix):
    assert parse_arch(text) == Arch(Version(major, minor), suffix)


@pytest.mark.parametrize("text", ["gfx1151", "metal3.1", "sm_9", "sm_9a", "sm_90x", "sm_", "90", "sm_٩٠", ""])
def test_other_names_do_not_parse(text):
    assert parse_arch(text) is None


@pytest.mark.parametrize("kind", [ImageKind.CUBIN, ImageKind.PTX])
@pytest.mark.parametrize(
    ("arch", "gpus"),
    [
        ("sm_90a", "9.0"),
        ("sm_100a", "10.0"),
        ("sm_120a", "12.0"),
        ("sm_100f", "10.0 10.3 10.7"),
        ("sm_103f", "10.3 10.7"),
        ("sm_120f", "12.0 12.1"),
        ("sm_121f", "12.1"),
        *((thor, "10.1 11.0") for thor in ("sm_101a", "sm_101f", "sm_110a", "sm_110f")),
    ],
)
def test_a_suffix_decides_for_cubin_and_ptx_alike(arch, gpus, kind):
    assert covered(arch, kind) == gpus


@pytest.mark.parametrize(
    ("arch", "gpus"),
    [
        ("sm_70", "7.0 7.5"),
        ("sm_72", "7.2"),
        ("sm_80", "8.0 8.6 8.9"),
        ("sm_86", "8.6 8.9"),
        ("sm_87", "8.7"),
        ("sm_88", "8.8"),
        ("sm_90", "9.0"),
        ("sm_100", "10.0 10.3 10.7"),
        ("sm_120", "12.0 12.1"),
        ("sm_121", "12.1"),
    ],
)
def test_a_plain_cubin_stays_in_its_major_version_and_off_tegra(arch, gpus):
    assert covered(arch, ImageKind.CUBIN) == gpus


@pytest.mark.parametrize("first", ["7.0", "8.0", "8.7", "9.0", "10.0", "12.1"])
def test_plain_ptx_runs_on_every_later_gpu(first):
    assert covered(f"sm_{first.replace('.', '')}", ImageKind.PTX).split() == GPUS[GPUS.index(first) :]


@pytest.mark.parametrize(
    ("arch", "gpus"),
    [
        ("sm_101", "10.1 10.3 10.7 11.0 12.0 12.1"),
        ("sm_103", "10.3 10.7 11.0 12.0 12.1"),
        ("sm_110", "10.1 11.0 12.0 12.1"),
    ],
)
def test_thor_takes_ptx_under_either_of_its_numbers(arch, gpus):
    assert covered(arch, ImageKind.PTX) == gpus


def test_desktop_cubins_may_reach_orin_only_from_cuda_13_2():
    drivers = [None, Version(13, 1), Version(13, 2)]
    orin = Version(8, 7)
    assert [cubin_may_cross_to_tegra(parse_arch("sm_80"), orin, d) for d in drivers] == [False, False, True]
    assert not cubin_may_cross_to_tegra(parse_arch("sm_89"), orin, Version(13, 2))
    assert not cubin_may_cross_to_tegra(parse_arch("sm_87"), Version(8, 9), Version(13, 2))


def test_ptx_versions_map_to_cuda_as_in_nvidias_bindings():
    from cuda.bindings.utils import get_minimal_required_cuda_ver_from_ptx_ver

    minors = {7: range(9), 8: range(9), 9: range(6)}
    for ptx in (Version(major, minor) for major in minors for minor in minors[major]):
        cuda = cuda_of_ptx(ptx)
        assert 1000 * cuda.major + 10 * cuda.minor == get_minimal_required_cuda_ver_from_ptx_ver(str(ptx))


def test_toolkits_and_drivers_in_words():
    assert toolkit_range(parse_arch("sm_70")) == "CUDA 9.0 to 12.9"
    assert toolkit_range(parse_arch("sm_100f")) == "CUDA 12.9 or later"
    assert toolkit_range(parse_arch("sm_990")) is None
    assert driver_for(Version(13, 2)) == "driver 595 or later (CUDA 13.2)"
    assert driver_for(Version(14, 0)) == "a driver for CUDA 14.0 or later"


def test_each_catalogue_gpu_is_found_by_key_and_name_and_has_a_toolkit():
    for gpu in CATALOGUE:
        assert find_gpu(gpu.key) is find_gpu(gpu.name) is gpu
        assert first_toolkit(Arch(gpu.capability))
        assert {gpu.memory_source, gpu.sm_source} <= SOURCES.keys()


@pytest.mark.parametrize(
    ("name", "key"),
    {
        "NVIDIA GeForce RTX 4090": "rtx-4090",
        "4090": "rtx-4090",
        "NVIDIA H100 80GB HBM3": "h100",
        "NVIDIA H100 PCIe": "h100-pcie",
        "NVIDIA A100-SXM4-40GB": "a100-40gb",
        "NVIDIA A100 80GB PCIe": "a100",
        "Tesla V100-SXM2-32GB": "v100-32gb",
        "NVIDIA RTX PRO 6000 Blackwell Server Edition": "rtx-pro-6000",
        "3090": "rtx-3090",
        "NVIDIA GeForce RTX 4070 Ti SUPER": "rtx-4070-ti-super",
        "5060ti 16GB": "rtx-5060-ti-16gb",
        "NVIDIA RTX 6000 Ada Generation": "rtx-6000-ada",
        "a6000": "rtx-a6000",
        "NVIDIA GH200 480GB": "gh200",
        "Tesla P40": "p40",
        "DGX Spark": "gb10",
    }.items(),
)
def test_a_gpu_is_found_as_people_and_drivers_write_it(name, key):
    assert find_gpu(name).key == key
