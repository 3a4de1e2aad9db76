"""`atlas doctor` beside cuobjdump on a 500 MB library: `make bench-doctor`."""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from tests.benchmarks.processes import in_turns, measure, print_targets
from tests.support.command import COMMAND
from tests.support.gpu_code import TOOLKIT

WHEEL = "nvidia-cublas==13.11.0.59"
DOWNLOADS = Path(__file__).resolve().parents[2] / "build" / "cublas"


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
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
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

    (peer, _), (binary, _), (named, _) = in_turns(commands, options.rounds)
    targets = {
        f"{peer / binary:.1f} times as fast as cuobjdump, of at least 10": peer / binary >= 10,
        "the library in under 0.5 s": binary < 0.5,
        "a named GPU in under 0.2 s": named < 0.2,
    }
    print_targets(targets)


if __name__ == "__main__":
    main()
