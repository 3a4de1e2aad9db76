"""Naming the files that people have when they think they have a GGUF."""

import re

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes

SIGNATURE_BYTES = 64

_CONVERT = "plan a GGUF of the model; llama.cpp's convert_hf_to_gguf.py makes one"
_LOOKALIKES = (
    (rb"\Z", "empty", "fetch the model again"),
    (
        rb"(\xef\xbb\xbf)?version https://git-lfs",
        "a Git LFS pointer",
        "fetch the model with `git lfs pull`, or plan it where it is: hf://OWNER/REPO/FILE.gguf",
    ),
    (rb".{4}\0{4}\s*\{", "a safetensors file", _CONVERT),
    (rb"PK\x03\x04", "a zip archive, such as a PyTorch checkpoint", _CONVERT),
    (rb"lmgg|fmgg|tjgg", "in one of the GGML formats that GGUF replaced", _CONVERT),
    (rb"\x1f\x8b", "compressed with gzip", "unpack it first"),
    (
        rb"(?i)\s*<(!doctype|html)",
        "a web page",
        "use the address that downloads the file, not that of its page",
    ),
    (rb"\s*\{", "JSON", "give the .gguf file"),
)


def not_gguf(source: str, start: bytes) -> AtlasError:
    for signature, what, hint in _LOOKALIKES:
        if re.match(signature, start, re.DOTALL):
            return AtlasError(codes.NOT_GGUF, f"{source}: not a GGUF file: it is {what}", hint)
    message = f"{source}: not a GGUF file: it starts with {start[:4]!r}, not b'GGUF'"
    return AtlasError(codes.NOT_GGUF, message, "give the .gguf file")
