import pytest

from atlas_cli.core.gpu.names import Version, parse_arch
from atlas_cli.core.gpu.rules import runs_on
from atlas_cli.core.gpu.targets import Target, arch_mismatch, rebuild_hint, target_for
from atlas_cli.workflows.targets import load_targets

TARGETS = load_targets()


def test_the_shipped_targets():
    found = {t.name: (t.arch_name, str(t.capability), t.sm_count) for t in TARGETS}
    assert found == {
        "hopper": ("sm_90a", "9.0", 132),
        "b200": ("sm_100a", "10.0", 148),
        "gb10": ("sm_121f", "12.1", 48),
    }


@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_each_targets_capability_leads_back_to_it(target):
    hint = rebuild_hint(target.capability, TARGETS)
    assert f"`ATLAS_TARGET_HW={target.name} atlas kernels build`" in hint
    assert f"kernels/{target.name}/HARDWARE.toml" in hint


def test_a_target_that_would_also_fail_is_never_named():
    for capability in (Version(major, minor) for major in range(3, 15) for minor in range(10)):
        named = [target for target in TARGETS if target.name in rebuild_hint(capability, TARGETS)]
        assert all(runs_on(target.arch, capability) for target in named)


def test_a_gpu_with_no_target_is_told_so():
    assert rebuild_hint(Version(10, 3), TARGETS).startswith(
        "there is no target for compute capability 10.3: rebuild with `atlas kernels build --arch sm_103a`"
    )
    assert "atlas kernels build" not in rebuild_hint(Version(6, 1), TARGETS)
    assert "extra `cuda12`" in rebuild_hint(Version(7, 0), TARGETS)
    assert "--arch sm_110a" in rebuild_hint(Version(10, 1), TARGETS)  # Thor, as CUDA 13 numbers it


def test_a_gpus_own_target_comes_before_one_that_merely_runs():
    old, family, own = (Target(arch, arch, parse_arch(arch)) for arch in ("sm_80", "sm_100f", "sm_103a"))
    assert target_for(Version(10, 3), [own, family, old]) is own
    assert target_for(Version(10, 7), [own, family, old]) is family


def test_a_mismatch_names_the_arch_the_capability_and_the_rule():
    error = arch_mismatch(parse_arch("sm_121f"), Version(9, 0), TARGETS)
    assert (error.kind, error.code) == ("ARCH_MISMATCH", "A0101")
    assert error.message == (
        "the kernels are built for sm_121f, but the GPU has compute capability 9.0: "
        "sm_121f runs only on 12.1 and later 12.x"
    )
    assert error.hint.endswith("or use the image built for this GPU")
    assert arch_mismatch(parse_arch("sm_90a"), Version(9, 0), TARGETS) is None
