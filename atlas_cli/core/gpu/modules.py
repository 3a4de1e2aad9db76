"""The CUDA modules that Atlas ships, and the text that each is compiled from."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"', re.MULTILINE)


@dataclass(frozen=True)
class KernelModule:
    """A `.cu` file and its NVRTC options. The path, like those that it includes, is relative to kernels/."""

    path: str
    options: tuple[str, ...] = ()


# Every operation rounds once, as on the CPU.
EXACT_ARITHMETIC = ("-std=c++20", "--fmad=false")

SELF_TEST = KernelModule("self_test/self_test.cu", EXACT_ARITHMETIC)
PROPAGATE = KernelModule("timing/cuda/propagate.cu", EXACT_ARITHMETIC)
BACKWARD = KernelModule("timing/cuda/backward.cu", EXACT_ARITHMETIC)
SAMPLE = KernelModule("sampling/cuda/sample.cu", EXACT_ARITHMETIC)

# What `atlas kernels build` compiles.
MODULES = (SELF_TEST, PROPAGATE, BACKWARD, SAMPLE)


@dataclass(frozen=True)
class ModuleSource:
    """All that the compiler reads for a module."""

    module: KernelModule
    text: str
    headers: Mapping[str, str]

    @property
    def fingerprint(self) -> str:
        parts = [self.module.path, self.module.options, self.text, sorted(self.headers.items())]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def gather_source(module: KernelModule, text: str, read: Callable[[str], str | None]) -> ModuleSource:
    """Follow the quoted includes. One that `read` lacks is left to the compiler, as `#if` may skip it."""
    headers: dict[str, str] = {}
    wanted = _INCLUDE.findall(text)
    while wanted:
        path = wanted.pop()
        if path not in headers and (header := read(path)) is not None:
            headers[path] = header
            wanted += _INCLUDE.findall(header)
    return ModuleSource(module, text, headers)
