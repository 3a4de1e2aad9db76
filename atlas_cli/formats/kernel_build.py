"""The file of a recorded build or a cache entry: a line with the version and a checksum, then JSON."""

import base64
import hashlib
import json
import re

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.build import Build, CompiledModule
from atlas_cli.core.gpu.codes import UNREADABLE_BUILD
from atlas_cli.core.gpu.names import Arch, Version

VERSION = 1
SIZE_LIMIT = 256 << 20
REBUILD_HINT = "run `atlas kernels build --target NAME` again, or `atlas kernels remove`"
_FIRST_LINE = re.compile(rb"atlas-kernels ([0-9]{1,6}) ([0-9a-f]{64})\n")


def encode_build(build: Build) -> bytes:
    modules = [
        {
            "path": module.path,
            "fingerprint": module.fingerprint,
            "log": module.log,
            "cubin": base64.b64encode(module.cubin).decode(),
            "ptx": base64.b64encode(module.ptx).decode(),
        }
        for module in build.modules
    ]
    body = json.dumps({"arch": build.arch, "target": build.target, "nvrtc": build.nvrtc, "modules": modules})
    return f"atlas-kernels {VERSION} {hashlib.sha256(body.encode()).hexdigest()}\n{body}".encode()


def decode_build(content: bytes, file: str) -> Build:
    """The checksum matters because a driver given a damaged cubin may crash, or run it."""
    first = _FIRST_LINE.match(content)
    if first and int(first[1]) > VERSION:
        message = f"{file}: a newer Atlas wrote this build (format {int(first[1])}; this one reads {VERSION})"
        raise AtlasError(UNREADABLE_BUILD, message, REBUILD_HINT)
    if not first or hashlib.sha256(body := content[first.end() :]).hexdigest() != first[2].decode():
        raise AtlasError(UNREADABLE_BUILD, f"{file}: the build is damaged: its checksum fails", REBUILD_HINT)
    document = json.loads(body)
    modules = tuple(
        CompiledModule(
            module["path"],
            module["fingerprint"],
            base64.b64decode(module["cubin"]),
            base64.b64decode(module["ptx"]),
            module["log"],
        )
        for module in document["modules"]
    )
    capability, suffix = document["arch"]
    return Build(Arch(Version(*capability), suffix), document["target"], Version(*document["nvrtc"]), modules)
