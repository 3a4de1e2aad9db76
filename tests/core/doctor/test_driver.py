"""What the stand-in cannot show, because it comes from the kernel module or from the library's file name."""

import pytest

from atlas_cli.core.doctor.driver import driver_failure
from atlas_cli.core.doctor.machine import Driver
from atlas_cli.core.gpu.names import Version

HOST = "/usr/lib/x86_64-linux-gnu/libcuda.so.580.65.06"


@pytest.mark.parametrize(
    ("driver", "code", "words"),
    [
        (Driver(HOST, status=803, kernel_module="570.26"), "A0116", ["580.65.06", "module 570.26", "reboot"]),
        (Driver(HOST, status=802, kernel_module="580.65.06"), "A0115", ["Fabric Manager 580.65.06"]),
        (Driver(HOST, status=804, kernel_module="570.26"), "A0112", ["driver to 580 or later", "reboot"]),
        (Driver(HOST, status=100), "A0113", ["modprobe nvidia"]),
        (Driver(HOST, status=100, kernel_module="580.65.06"), "A0113", ["is loaded", "MIG"]),
        (Driver(HOST, status=0, device_count=0), "A0113", ["counts 0 devices"]),
        (Driver(HOST, status=101, visible_devices="0,0"), "A0114", ["'0,0'", "each once"]),
        (Driver(HOST, status=3), "A0118", ["forked", '"spawn"']),
        (Driver(HOST, cuda=Version(13, 1), status=100, kernel_module="590.44"), "A0113", ["580 or older"]),
        (Driver(HOST, status=46), "A0120", ["compute mode"]),
        (Driver(HOST, status=12345), "A0118", ["error 12345"]),
        (Driver("/opt/cuda-compat-12-8/libcuda.so.1", status=803), "A0112", ["take /opt/cuda-compat-12-8"]),
        (Driver("/opt/incompatible/libcuda.so.1", status=803), "A0116", ["different versions"]),
    ],
)
def test_each_failure_has_its_cause_and_fix(driver, code, words):
    error = driver_failure(driver)
    assert error.code == code
    assert [word for word in words if word not in f"{error.message} {error.hint}"] == []


@pytest.mark.parametrize(
    "driver",
    [Driver("/usr/lib/wsl/lib/libcuda.so.1", status=100), Driver(HOST, status=999, wsl=True)],
)
def test_wsl_is_sent_to_the_windows_driver(driver):
    hint = driver_failure(driver).hint
    assert ("Windows" in hint, "modprobe" in hint) == (True, False)


def test_a_compat_library_that_works_is_no_failure():
    assert driver_failure(Driver("/usr/local/cuda/compat/libcuda.so.1", status=0, device_count=1)) is None
