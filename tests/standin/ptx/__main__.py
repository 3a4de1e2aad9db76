"""Run by the stand-in's cuModuleLoadData: turns the image on stdin into the library that the argument names.

The C++ stays beside the library, with each instruction's PTX as a comment.
"""

import os
import subprocess
import sys
from pathlib import Path

from tests.standin.build import compile_once
from tests.standin.ptx.cubin import read_image
from tests.standin.ptx.syntax import UnsupportedError
from tests.standin.ptx.translate import translate_module

# Optimising costs more time than it saves. Nothing may fuse, and integers wrap.
_FLAGS = ["-O0", "-ffp-contract=off", "-fwrapv", "-fno-math-errno", "-w"]


def main():
    image = sys.stdin.buffer.read()
    library = Path(os.environ["STANDIN_MODULES"], sys.argv[1])
    try:
        compile_once(library, lambda: translate_module(*read_image(image)), *_FLAGS)
    except (UnsupportedError, subprocess.CalledProcessError) as failure:
        finding = f"unsupported: {failure} (see tests/standin/ptx/translate.py)"
        with Path(os.environ["STANDIN_FINDINGS"]).open("a") as findings:
            print(finding, file=findings)
        sys.exit(f"stand-in driver: {finding}")


main()
