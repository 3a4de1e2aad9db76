import re
from dataclasses import replace
from pathlib import Path

import pytest

from atlas_cli.backends.cuda import attributes, modules, nvrtc
from atlas_cli.backends.cuda.device import open_device
from atlas_cli.backends.cuda.self_test import self_test
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.modules import MODULES, SELF_TEST, KernelModule
from atlas_cli.core.gpu.names import Version, parse_arch
from atlas_cli.workflows.kernels import kernel_library
from atlas_cli.workflows.targets import load_targets
from tests.support.child import call_in_child
from tests.support.driver import DO_NOTHING, Fault, Gpu

MODULE = KernelModule("job/main.cu", ("-DSTEP=1",))


@pytest.fixture
def library(tmp_path):
    """A module whose header includes another, and an empty cache."""
    (tmp_path / "job").mkdir()
    (tmp_path / "job/main.cu").write_text(
        '#include "job/outer.hpp"\nextern "C" __global__ void k(int* x) { *x = base + STEP; }\n'
    )
    (tmp_path / "job/outer.hpp").write_text(
        '#ifdef HOST\n#include "absent.hpp"\n#endif\n  # include "inner.hpp"\n'
    )
    (tmp_path / "inner.hpp").write_text("constexpr int base = 1230;  // é\n", encoding="utf-8")
    return replace(kernel_library(), sources=tmp_path, cache_folder=tmp_path / "cache")


def in_child(function, *arguments):
    return call_in_child(function, arguments, {})


def compile_counting(library, module=MODULE, arch="sm_90", version=None, times=1):
    """How often NVRTC ran, the constant that the kernel stores, and the warnings."""
    runs, real = [], nvrtc.compile_module
    nvrtc.compile_module = lambda *arguments: runs.append(1) or real(*arguments)
    if version:
        nvrtc.nvrtc_version = lambda: version
    for _ in range(times):
        compiled, warnings = modules.compile_cached(library.source(module), parse_arch(arch), library)
    stored = int(re.findall(rb"\b12\d\d(?=;)", compiled.ptx)[-1])
    return len(runs), stored, [warning.code for warning in warnings]


def test_the_disk_cache_is_keyed_by_source_headers_options_arch_and_compiler(library):
    assert in_child(compile_counting, library) == (1, 1231, [])
    assert in_child(compile_counting, library) == (0, 1231, [])
    assert in_child(compile_counting, library, replace(MODULE, options=("-DSTEP=2",))) == (1, 1232, [])
    assert in_child(compile_counting, library, MODULE, "sm_90a") == (1, 1231, [])
    assert in_child(compile_counting, library, MODULE, "sm_90", Version(13, 99)) == (1, 1231, [])
    (library.sources / "inner.hpp").write_text("constexpr int base = 1240;")
    assert in_child(compile_counting, library) == (1, 1241, [])
    main = library.sources / MODULE.path
    main.write_text(main.read_text().replace("+", "-"))
    assert in_child(compile_counting, library) == (1, 1239, [])


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-100], lambda b: b[:999] + b"!" + b[1000:]])
def test_a_damaged_cache_entry_is_rebuilt(library, damage):
    in_child(compile_counting, library)
    (entry,) = library.cache_entries()
    entry.write_bytes(damage(entry.read_bytes()))
    assert in_child(compile_counting, library) == (1, 1231, [])
    assert in_child(compile_counting, library) == (0, 1231, [])


@pytest.mark.parametrize("folder", [None, Path("/dev/null/cache")])
def test_without_a_writable_cache_memory_serves_and_there_is_a_warning(library, folder):
    library = replace(library, cache_folder=folder)
    assert in_child(compile_counting, library, MODULE, "sm_90", None, 3) == (1, 1231, ["A0508"])


def test_a_compile_error_carries_the_log_and_is_not_cached(library):
    (library.sources / "inner.hpp").write_text("\nconstexpr int base = nonsense;")
    with pytest.raises(
        AtlasError, match=r'inner.hpp\(2\): error: identifier "nonsense" is undefined'
    ) as raised:
        in_child(compile_counting, library)
    assert (raised.value.code, raised.value.kind) == ("A0503", "INTERNAL")
    assert library.cache_entries() == []


def load_around_clearing(library):
    device, before = open_device(), attributes.device_attributes(0)
    first = modules.load_module(device, MODULE, library)
    for entry in library.cache_entries():
        entry.unlink()
    second = modules.load_module(device, MODULE, library)
    entries = [len(library.cache_entries())]
    modules.clear_kernel_caches()
    modules.load_module(device, MODULE, library)
    entries.append(len(library.cache_entries()))
    return first.handle is second.handle, entries, attributes.device_attributes(0) is before


def test_clearing_the_kernel_caches_leaves_the_attribute_cache_alone(driver, library):
    assert driver.run(load_around_clearing, library) == (True, [0, 1], True)


def loaded_arch():
    self_test(0, kernel_library())
    return str(modules.load_module(open_device(), SELF_TEST, kernel_library()).arch)


@pytest.mark.parametrize(
    ("capability", "arch"), [("7.5", "sm_75"), ("9.0", "sm_90a"), ("12.1", "sm_121a"), ("12.9", "sm_121")]
)
def test_with_no_build_a_cubin_is_compiled_for_the_device_at_hand(standin, capability, arch):
    driver = standin(Gpu(capability))
    assert driver.run(loaded_arch, env={"ATLAS_TARGET_HW": "b200"}) == arch
    assert driver.calls("cuModuleLoadData") == ["cuModuleLoadData cubin"]


@pytest.mark.parametrize(
    ("gpu", "version", "words"),
    [
        (Gpu("7.0"), 13000, "builds only for 7.5 and later"),
        (Gpu("9.0"), 12080, "the driver supports only CUDA 12.8"),
    ],
)
def test_what_could_not_load_is_refused_with_the_cause(standin, gpu, version, words):
    driver = standin(gpu, version=version)
    with pytest.raises(AtlasError, match=words) as raised:
        driver.run(loaded_arch)
    assert raised.value.code == "A0501"
    assert driver.calls("cuModuleLoadData") == []


def self_test_twice(ordinal=0):
    outcomes = []
    for _ in range(2):
        try:
            outcomes.append(self_test(ordinal, kernel_library()))
        except AtlasError as failure:
            outcomes.append((failure.code, failure.message))
    return outcomes


def test_the_self_test_passes(driver):
    assert driver.run(self_test_twice) == [None, None]


def test_the_self_test_runs_once_in_a_process(standin):
    driver = standin(Gpu("8.0"), Gpu("9.0"))
    assert driver.run(self_test_twice, 1) == [None, None]
    assert driver.calls("run") == ["run self_test"]


def test_wrong_results_fail_the_self_test_for_good(standin):
    outcomes = standin(fail={"run": Fault(DO_NOTHING, times=1)}).run(self_test_twice)
    message = "GPU 0 (NVIDIA H100 80GB HBM3) got 3,000 of the self-test's 3,000 results wrong"
    assert outcomes == [("A0504", message)] * 2


def self_test_with_fused_arithmetic():
    from atlas_cli.backends.cuda import self_test as subject

    subject.SELF_TEST = replace(SELF_TEST, options=("--fmad=true",))
    return self_test_twice()


def test_fused_multiply_add_fails_the_self_test(driver):
    (code, message), _ = driver.run(self_test_with_fused_arithmetic)
    assert code == "A0504"
    assert 100 < int(re.search(r"got (\d+) of", message)[1]) < 1000


def compile_registered(module, arch):
    library = kernel_library()
    return modules.compile_cached(library.source(module), arch, library)[0]


@pytest.mark.parametrize("target", load_targets(), ids=lambda target: target.name)
@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.path)
def test_no_shipped_kernel_spills_or_fuses_f64(module, target):
    compiled = in_child(compile_registered, module, target.arch)
    kernels = sorted(name.decode() for name in re.findall(rb"\.entry (\w+)", compiled.ptx))
    assert kernels
    assert {usage.name: usage.spill_bytes for usage in compiled.usage} == dict.fromkeys(kernels, 0)
    # ptxas may fuse a product that names no rounding.
    assert not re.search(rb"\b(fma\.rn|mad\.rn|mul)\.f64", compiled.ptx)


def test_a_spill_is_seen(library):
    (library.sources / "hungry.cu").write_text(
        'extern "C" __global__ void hungry(volatile double* x) {'
        " double v[40]; for (int i = 0; i < 40; ++i) v[i] = x[i];"
        " for (int i = 0; i < 40; ++i) x[i] = v[39 - i]; }"
    )
    source = library.source(KernelModule("hungry.cu", ("--maxrregcount=32",)))
    (usage,) = in_child(nvrtc.compile_module, source, parse_arch("sm_90")).usage
    assert (usage.name, usage.registers) == ("hungry", 32)
    assert usage.spill_bytes > 0
