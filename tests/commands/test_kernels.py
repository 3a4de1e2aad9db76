import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from atlas_cli.backends.cuda import nvrtc
from atlas_cli.backends.cuda.device import open_device
from atlas_cli.backends.cuda.modules import load_module
from atlas_cli.backends.cuda.self_test import self_test
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.modules import MODULES, SELF_TEST
from atlas_cli.core.gpu.rules import native_arch
from atlas_cli.formats.kernel_build import decode_build, encode_build
from atlas_cli.workflows import kernels
from atlas_cli.workflows.files import kernels_dir
from tests.support.child import call_in_child
from tests.support.command import atlas, atlas_json
from tests.support.driver import Gpu
from tests.support.imported import EXAMPLES


@pytest.fixture(autouse=True)
def build_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ATLAS_BUILD_DIR", str(tmp_path / "not yet made"))
    return tmp_path / "not yet made" / "kernels.build"


@pytest.fixture(scope="module")
def hopper_build(tmp_path_factory):
    """The command's document and file, made once, since compiling every module takes seconds."""
    env = {"ATLAS_BUILD_DIR": str(tmp_path_factory.mktemp("hopper")), "ATLAS_TARGET_HW": "hopper"}
    document = atlas_json("kernels", "build", env=env)
    return document, Path(document["build"]["file"]).read_bytes()


@pytest.fixture
def recorded(hopper_build, build_file):
    build_file.parent.mkdir()
    build_file.write_bytes(hopper_build[1])
    return build_file


def test_a_build_holds_every_registered_module(hopper_build):
    build = hopper_build[0]["build"]
    assert (build["target"], build["arch"], build["stale"]) == ("hopper", "sm_90a", False)
    assert [module["path"] for module in build["modules"]] == [module.path for module in MODULES]


def test_a_build_is_shown_and_removed(recorded, hopper_build):
    assert atlas_json("kernels", "show")["build"] == hopper_build[0]["build"] | {"file": str(recorded)}
    assert "  arch      sm_90a (hopper)\n" in atlas("kernels", "show").stdout
    assert atlas("kernels", "remove").stdout == "Removed the recorded build.\n"
    assert atlas_json("kernels", "show")["build"] is None
    assert atlas_json("kernels", "remove")["removed"] is None


def test_a_run_loads_the_build_with_no_nvrtc_and_only_on_its_own_gpu(recorded, standin, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['cuda.bindings.nvrtc'] = None")
    bare = {"PYTHONPATH": str(tmp_path), "ATLAS_CACHE_DIR": str(tmp_path / "empty")}
    run = "timing", "run", EXAMPLES / "circuit.npz", "--backend"
    assert atlas_json(*run, "gpu", env=standin().env | bare)["setup"] == atlas_json(*run, "cpu")["setup"]

    other = standin(Gpu("10.0", "NVIDIA B200"))
    error = atlas_json(*run, "cuda", env=other.env | bare, status=1)["error"]
    assert error["kind"] == "ARCH_MISMATCH"
    assert "ATLAS_TARGET_HW=b200 atlas kernels build" in error["hint"]
    assert other.calls("cuModuleLoad") == []


def test_emptying_the_cache_spares_other_files(tmp_path):
    for name in ("a.kernels", "b.kernels", "notes.txt"):
        (tmp_path / name).touch()
    printed = atlas("kernels", "remove", "--cache", env={"ATLAS_CACHE_DIR": str(tmp_path)}).stdout
    assert printed == "There was no recorded build.\nRemoved 2 cache entries.\n"
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "nothing says which GPU to build for"),
        (["--target", "h100"], 2, "there is no target 'h100'"),
        (["--arch", "gfx1151"], 2, "gfx1151 is not a CUDA arch"),
        (["--arch", "sm_70"], 1, "sm_70 needs CUDA 9.0 to 12.9"),
    ],
)
def test_a_refused_build_leaves_the_old_one(recorded, hopper_build, arguments, status, words):
    assert words in atlas("kernels", "build", *arguments, status=status).stderr
    assert recorded.read_bytes() == hopper_build[1]


def test_an_unwritable_installation_is_refused_with_the_way_out():
    env = {"ATLAS_BUILD_DIR": "/dev/null/build"}
    error = atlas_json("kernels", "build", "--target", "gb10", env=env, status=3)["error"]
    assert error["message"] == "/dev/null/build/kernels.build: Not a directory"
    assert "set ATLAS_BUILD_DIR" in error["hint"]


def test_a_damaged_build_is_an_error_and_can_be_removed(recorded):
    recorded.write_bytes(recorded.read_bytes()[:-1])
    assert atlas_json("kernels", "show", status=1)["error"]["code"] == "A0510"
    assert atlas_json("kernels", "remove")["removed"] == str(recorded)


def test_a_stale_build_is_shown_as_such(recorded):
    build = decode_build(recorded.read_bytes(), "")
    first, *rest = build.modules
    recorded.write_bytes(encode_build(replace(build, modules=(replace(first, fingerprint="0"), *rest))))
    document = atlas_json("kernels", "show", status=1)
    assert (document["build"]["stale"], document["error"]["code"]) == (True, "A0509")


def test_reading_the_build_imports_nothing_heavy(recorded):
    program = (
        "import sys; from atlas_cli.workflows.kernels import kernel_library;"
        "print(kernel_library().recorded_build().arch, {'numpy', 'cuda.bindings'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "sm_90a set()\n"


def use_the_build(library):
    """Whether the build was used, and whether NVRTC was loaded."""
    self_test(0, library)
    module = load_module(open_device(), SELF_TEST, library)
    return module.recorded, "libnvrtc" in Path("/proc/self/maps").read_text()


def test_the_backend_loads_the_build_without_nvrtc(standin, recorded):
    assert standin().run(use_the_build, kernels.kernel_library()) == (True, False)


def test_the_preflight_comes_before_any_module_loads(standin, recorded):
    driver = standin(Gpu("12.1", "NVIDIA GB10"))
    with pytest.raises(AtlasError, match=r"built for sm_90a, but GPU 0 \(NVIDIA GB10\) has") as raised:
        driver.run(use_the_build, kernels.kernel_library())
    assert raised.value.kind == "ARCH_MISMATCH"
    assert "`ATLAS_TARGET_HW=gb10 atlas kernels build`" in raised.value.hint
    assert driver.calls("cuModule") == []


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.path)
def test_a_build_from_other_source_is_refused_with_the_rebuild_command(standin, recorded, tmp_path, module):
    sources = shutil.copytree(kernels_dir(), tmp_path / "kernels")
    library = replace(kernels.kernel_library(), sources=sources)
    assert not library.recorded_build().stale
    with (sources / max(library.source(module).headers, default=module.path)).open("a") as edited:
        edited.write("// changed\n")
    with pytest.raises(AtlasError, match="made from other kernel source") as raised:
        standin().run(use_the_build, library)
    assert raised.value.hint == "rebuild with `ATLAS_TARGET_HW=hopper atlas kernels build`"


def build_the_self_test_alone(arch):
    kernels.MODULES = (SELF_TEST,)
    return kernels.build_kernels(None, arch)


def build_and_use(arch):
    build = build_the_self_test_alone(arch or str(native_arch(open_device().capability)))
    return build.target, use_the_build(kernels.kernel_library())[0]


def test_a_build_for_this_gpu_passes_the_self_test(driver):
    assert driver.run(build_and_use, None) == (None, True)


def test_a_flag_beats_the_variable_and_no_driver_is_touched(standin):
    driver = standin()
    build = driver.run(build_the_self_test_alone, "sm_103a", env={"ATLAS_TARGET_HW": "hopper"})
    assert build.rebuild_command == "atlas kernels build --arch sm_103a"
    assert driver.calls() == []


def test_an_older_plain_arch_runs_through_its_ptx_if_the_driver_is_new_enough(standin):
    version = call_in_child(nvrtc.nvrtc_version, (), {})
    driver = standin(version=1000 * version.major + 10 * version.minor)
    assert driver.run(build_and_use, "sm_80") == (None, True)
    assert driver.calls("cuModuleLoadData") == ["cuModuleLoadData ptx"]


def test_a_missing_nvrtc_is_named_with_its_package(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['cuda.bindings.nvrtc'] = None")
    error = atlas_json("kernels", "build", "--target", "hopper", env={"PYTHONPATH": str(tmp_path)}, status=1)[
        "error"
    ]
    assert error["code"] == "A0501"
    assert "pip install 'nvidia-cuda-nvrtc" in error["hint"]
