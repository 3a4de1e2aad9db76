import os
import shutil
import signal
from pathlib import Path

import pytest

pytest_plugins = ["tests.support.driver"]

SHARED = Path(__file__).resolve().parents[2] / "shared"


def lacking(what):
    """What a developer's machine may lack, CI must have."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def require_programs(*names):
    for name in names:
        if not shutil.which(name):
            lacking(f"{name} is not installed")


@pytest.fixture(scope="session")
def shared():
    """The third-party data beside the checkout."""
    if not SHARED.is_dir():
        lacking(f"the reference data is not in {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def tcl():
    """For tests that evaluate SDC, which needs the Tcl inside Python's tkinter."""
    try:
        import _tkinter  # noqa: F401
    except ImportError:
        lacking("this Python has no tkinter (python3-tk)")


@pytest.fixture(scope="session", autouse=True)
def _private_environment(tmp_path_factory):
    """Keep the user's own target, caches and recorded build out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ATLAS_")]:
            patch.delenv(name)
        patch.setenv("ATLAS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("ATLAS_BUILD_DIR", str(tmp_path_factory.mktemp("build")))
        patch.setenv("PYTHONWARNINGS", "error::FutureWarning")  # which a user would see on stderr
        yield


@pytest.fixture(scope="session", autouse=True)
def _interruptible():
    """A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
