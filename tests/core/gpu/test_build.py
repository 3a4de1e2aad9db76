import pytest

from atlas_cli.core.gpu.build import arch_for_device, preflight
from atlas_cli.core.gpu.names import Version, parse_arch, parse_version
from atlas_cli.workflows.targets import load_targets

KNOWN = [Version(*divmod(number, 10)) for number in (75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121)]


@pytest.mark.parametrize(
    ("capability", "arch"),
    [("8.6", "sm_86"), ("10.3", "sm_103a"), ("10.7", "sm_103"), ("13.0", "sm_121"), ("7.0", "None")],
)
def test_the_arch_for_a_gpu_is_its_own_else_the_nearest_that_runs(capability, arch):
    assert str(arch_for_device(parse_version(capability), KNOWN)) == arch


@pytest.mark.parametrize(
    ("arch", "nvrtc", "driver", "words"),
    [
        ("sm_90a", "13.5", "13.0", None),
        ("sm_80", "13.0", "13.0", None),
        ("sm_80", "13.5", "13.0", "the PTX from NVRTC 13.5 is too new"),
        ("sm_90a", "13.0", "12.9", "the driver supports only CUDA 12.9"),
        ("sm_100a", "13.0", "13.0", "sm_100a runs only on 10.0"),
    ],
)
def test_what_loads_on_an_h100(arch, nvrtc, driver, words):
    versions = map(parse_version, (nvrtc, "9.0", driver))
    failure = preflight(parse_arch(arch), *versions, load_targets(), "GPU 0")
    assert words in failure.message if words else failure is None
