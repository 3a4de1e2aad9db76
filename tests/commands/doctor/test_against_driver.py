"""Doctor's verdict on a file, against what the driver does when it is asked to load that file."""

import re

from atlas_cli.backends.cuda.device import open_device
from atlas_cli.backends.cuda.driver import DriverError
from atlas_cli.backends.cuda.nvrtc import compile_module
from atlas_cli.core.gpu.modules import SELF_TEST
from atlas_cli.core.gpu.names import parse_arch
from atlas_cli.workflows.kernels import kernel_library
from tests.support.command import atlas

ARCHS = ("sm_75", "sm_80", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_120")


def _images():
    source = kernel_library().source(SELF_TEST)
    for arch in ARCHS:
        compiled = compile_module(source, parse_arch(arch))
        yield f"{arch}.cubin", compiled.cubin
        yield f"{arch}.ptx", re.sub(rb"\.version \S+", b".version 8.7", compiled.ptx)
        if arch == "sm_75":
            for version in ("8.8", "9.0", "9.1", "9.2"):
                yield (
                    f"isa{version}.ptx",
                    re.sub(rb"\.version \S+", f".version {version}".encode(), compiled.ptx),
                )


def _loads(folder):
    loaded = {}
    for name, image in _images():
        (folder / name).write_bytes(image.rstrip(b"\0") if name.endswith(".ptx") else image)
        try:
            open_device().call("cuModuleLoadData", image)
            loaded[name] = True
        except DriverError:
            loaded[name] = False
    return loaded


def test_a_file_passes_exactly_when_the_driver_loads_it(driver, tmp_path):
    loaded = driver.run(_loads, tmp_path)
    assert set(loaded.values()) == {True, False}
    for name, loads in loaded.items():
        atlas("doctor", "--device", 0, "--binary", tmp_path / name, env=driver.env, status=0 if loads else 1)
