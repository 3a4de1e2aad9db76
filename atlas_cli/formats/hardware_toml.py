"""`HARDWARE.toml`: the GPU that a build target is for. Unknown keys and vendors are ignored."""

import re
import tomllib
from typing import Any, NoReturn

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu import codes
from atlas_cli.core.gpu.names import Version, parse_arch, parse_version
from atlas_cli.core.gpu.targets import Target

SIZE_LIMIT = 256 << 10
# tomllib's memory grows with the square of a dotted key's depth: a key of 200 kB takes over 20 GB.
DOTS_LIMIT = 128


def parse_target(content: bytes, name: str, file: str) -> Target:
    """The target `name`, from the content of `file`."""
    for number, line in enumerate(content.split(b"\n"), 1):
        if len(re.findall(rb"\.+", line)) > DOTS_LIMIT:
            _refuse(file, f"line {number} has more dotted parts than the limit of {DOTS_LIMIT}")
    try:
        hardware = tomllib.loads(content.decode("utf-8-sig", errors="replace")).get("hardware")
    except (ValueError, RecursionError) as failure:
        _refuse(file, f"not TOML: {failure}")
    if not isinstance(hardware, dict):
        _refuse(file, "there is no [hardware] table")
    arch_name = hardware.get("arch")
    if str(hardware.get("vendor", "nvidia")).strip().lower() != "nvidia":
        return Target(name, arch_name if isinstance(arch_name, str) else "", None, file=file)
    if not isinstance(arch_name, str):
        _refuse(file, 'hardware.arch must be a string such as "sm_90a"')
    arch = parse_arch(arch_name)
    if arch is None:
        return Target(name, arch_name, None, file=file)
    return Target(name, arch_name, arch, _capability(hardware, file), _sm_count(hardware, file), file)


def _capability(hardware: dict[str, Any], file: str) -> Version | None:
    if "compute_capability" not in hardware:
        return None
    value = hardware["compute_capability"]
    capability = parse_version(str(value)) if isinstance(value, str | float) else None
    return capability or _refuse(file, 'hardware.compute_capability must be a string such as "9.0"')


def _sm_count(hardware: dict[str, Any], file: str) -> int | None:
    count = hardware.get("sm_count")
    if count is not None and (type(count) is not int or not 0 <= count < 1 << 31):
        _refuse(file, "hardware.sm_count must be a whole number")
    return count or None


def _refuse(file: str, cause: str) -> NoReturn:
    raise AtlasError(codes.BAD_HARDWARE_FILE, f"{file}: {cause}", "correct the file")
