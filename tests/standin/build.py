"""Builds the stand-in `libcuda.so.1`, once for each state of its sources, for all test processes."""

import fcntl
import hashlib
import os
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
STORE = ROOT / "build" / "standin"
COMPILER = [os.environ.get("CXX", "g++"), "-std=c++20", "-shared", "-fPIC", "-fvisibility=hidden"]


def digest(*patterns):
    paths = sorted(path for pattern in patterns for path in HERE.glob(pattern))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def compile_once(target, source, *flags):
    """Compile the C++ text that `source()` gives, unless another process has done so or is doing so."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            text, draft = target.with_suffix(".cpp"), target.with_suffix(".part")
            text.write_text(source())
            subprocess.run([*COMPILER, f"-I{HERE}", *flags, text, "-o", draft], check=True)
            draft.replace(target)


@cache
def library():
    """The path of the stand-in, in a folder that holds no other library."""
    target = STORE / f"driver-{digest('driver/*')}" / "libcuda.so.1"
    # As one unit, the standard headers are parsed once.
    unit = "".join(f'#include "{path}"\n' for path in sorted(HERE.glob("driver/*.cpp")))
    warnings = ["-Wall", "-Wextra", "-Werror"]
    compile_once(target, lambda: unit, "-O2", *warnings, "-Wl,-soname,libcuda.so.1", "-ldl", "-pthread")
    return target


@cache
def translator_settings():
    """How the stand-in runs the PTX translator, and where all processes keep what it makes."""
    command = f"cd {shlex.quote(str(ROOT))} && {shlex.quote(sys.executable)} -S -m tests.standin.ptx"
    folder = STORE / f"modules-{digest('ptx/*.*', 'driver/abi.hpp', 'build.py')}"
    return {"STANDIN_TRANSLATOR": command, "STANDIN_MODULES": str(folder)}
