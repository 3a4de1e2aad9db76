"""The version and target of a PTX module."""

import re

from atlas_cli.core.doctor.binary import Unit
from atlas_cli.core.gpu.names import Image, ImageKind, Version, parse_arch
from atlas_cli.formats.binaries.span import FileSpan

_HEAD = 1 << 20  # comments before `.version` may be this long
_COMMENT_OR_STRING = re.compile(rb'//[^\r\n]*|/\*.*?(?:\*/|\Z)|"[^"\r\n]*"?', re.DOTALL)
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\.version\b")
_DIRECTIVES = re.compile(rb"\s+(\d{1,2})\.(\d{1,2})\s+\.target\s+(?:\w+\s*,\s*){0,8}?((?:sm|compute)_\w+)")


def is_ptx(span: FileSpan) -> bool:
    return _START.match(_code(span.head(_HEAD))) is not None


def read_ptx(span: FileSpan) -> Unit:
    code = _code(span.read(0, span.size, "the PTX"))
    start = _START.match(code)
    match = _DIRECTIVES.match(code, start.end()) if start else None
    arch = parse_arch(match[3].decode()) if match else None
    if not match or not arch:
        span.damaged("the PTX does not start with a .version and a .target such as sm_90")
    if code.count(b"{") != code.count(b"}") or code.count(b"(") != code.count(b")"):
        span.damaged("the PTX ends inside a function")
    return Unit((Image(ImageKind.PTX, arch, Version(int(match[1]), int(match[2]))),))


def _code(text: bytes) -> bytes:
    return _COMMENT_OR_STRING.sub(b" ", text)
