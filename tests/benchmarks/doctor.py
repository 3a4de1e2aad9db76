"""`atlas doctor` beside cuobjdump on a 500 MB library: `python -m tests.benchmarks.doctor`."""

import argparse
import compileall
import json
import re
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

from atlas_cli.render.words import duration
from tests.benchmarks.processes import measure
from tests.support.command import COMMAND
from tests.support.gpu_code import TOOLKIT

WHEEL = "nvidia-cublas==13.11.0.59"
ROOT = Path(__file__).resolve().parents[2]
DOWNLOADS = ROOT / "build" / "cublas"


def cublas_lt():
    library = DOWNLOADS / "nvidia/cu13/lib/libcublasLt.so.13"
    if not library.exists():
        install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", DOWNLOADS, WHEEL]
        subprocess.run(install, check=True)
    return library


def agreed_images(atlas_json, cuobjdump_list):
    """The number of images, once both listings are seen to agree. cuobjdump's leaves out a cubin's `f`."""
    (library,) = json.loads(atlas_json)["binaries"][0]["libraries"]
    ours = Counter({(arch, "ptx"): count for arch, count in library["ptx"].items()})
    for arch, count in library["cubin"].items():
        ours[arch.removesuffix("f"), "cubin"] += count
    theirs = Counter(re.findall(r"\.(sm_\w+)\.(cubin|ptx)$", cuobjdump_list, re.MULTILINE))
    if ours != theirs:
        sys.exit(f"the listings differ: only Atlas has {ours - theirs}, only cuobjdump has {theirs - ours}")
    return ours.total()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", type=Path, help=f"default: cuBLASLt, from the wheel {WHEEL}")
    parser.add_argument("--repeat", type=int, default=7)
    options = parser.parse_args()
    # As an install does. A checkout may have no byte code, and would compile itself at every start.
    compileall.compile_dir(ROOT / "atlas_cli", quiet=1)
    library = options.library or cublas_lt()
    commands = {
        "cuobjdump -lelf -lptx": [TOOLKIT / "bin/cuobjdump", "-lelf", "-lptx", library],
        "doctor --binary --gpu h100": [*COMMAND, "doctor", "--binary", library, "--gpu", "h100"],
        "doctor --gpu h100": [*COMMAND, "doctor", "--gpu", "h100"],
    }
    cuobjdump, judge, _ = commands.values()
    # These first runs also bring the file into the page cache, for both.
    images = agreed_images(measure([*judge, "--json"]).stdout, measure(cuobjdump).stdout)
    print(f"{library.name}: {library.stat().st_size / 1e6:.0f} MB, {images:,} images, listed alike by both")

    rounds = [[measure(command) for command in commands.values()] for _ in range(options.repeat)]
    seconds = []
    for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
        seconds.append(statistics.median(run.seconds for run in runs))
        print(f"  {name:<30}{duration(seconds[-1]):>10}{max(run.peak_bytes for run in runs) / 1e6:>8.0f} MB")
    peer, binary, named = seconds
    for target, met in {
        f"{peer / binary:.1f} times as fast as cuobjdump, of at least 10": peer / binary >= 10,
        "the library in under 0.5 s": binary < 0.5,
        "a named GPU in under 0.2 s": named < 0.2,
    }.items():
        print(f"  {'met' if met else 'MISSED':<8}{target}")


if __name__ == "__main__":
    main()
