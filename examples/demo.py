"""Run the three commands on the examples in this folder. It needs no GPU.

usage: demo.py [FOLDER]     (for the files that it makes; default: build/demo)
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from atlas_cli.workflows.timing.design.tcl_process import tcl_available

EXAMPLES = Path(os.path.relpath(Path(__file__).parent))
PROGRAMS = {"python": sys.executable, "atlas": str(Path(sys.executable).with_name("atlas"))}
WITHOUT_TCL = """\
This Python has no tkinter, which `atlas timing import` needs to read constraints
(on Debian and Ubuntu: apt install python3-tk). The import is left out, and the
run below uses the same circuit as it was imported beforehand."""


def say(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}", flush=True)


def run(program: str, *arguments: object) -> None:
    words = list(map(str, arguments))
    say(f"$ {shlex.join([program, *words])}")
    if status := subprocess.run([PROGRAMS[program], *words], check=False).returncode:
        sys.exit(status)


def imported_circuit(folder: Path) -> Path:
    if not tcl_available():
        say(WITHOUT_TCL)
        return EXAMPLES / "circuit.npz"
    run("python", EXAMPLES / "make_circuit.py", folder, "--period", 1.0)
    run(
        *("atlas", "timing", "import", "--liberty", EXAMPLES / "cells.lib"),
        *("--verilog", folder / "circuit.v", "--sdc", folder / "circuit.sdc", "-o", folder / "circuit.npz"),
    )
    return folder / "circuit.npz"


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    say("# Will code built for Hopper run on an H100?")
    run("atlas", "doctor", "--gpu", "h100", "--target", "hopper")

    say("# At which precision does this model fit a 12 GiB card?")
    run("python", EXAMPLES / "make_model.py", folder / "model.gguf")
    run("atlas", "plan", folder / "model.gguf", "--card-bytes", "12GiB", "--context", 8192)

    say("# Does this circuit meet timing at 1 GHz?")
    problem = imported_circuit(folder)
    run("atlas", "timing", "run", problem)

    say("# Its longest carry chains are too slow for that. To follow the worst, pin by pin:")
    print(shlex.join([os.path.relpath(PROGRAMS["atlas"]), "timing", "run", str(problem), "--paths", "1"]))


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "build/demo"))
