"""Finding the build targets, and the one that a flag, the environment or a recorded build names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.names import parse_arch
from atlas_cli.core.gpu.targets import TARGET_VARIABLE, Target, bare_target
from atlas_cli.formats import hardware_toml
from atlas_cli.workflows.files import kernels_dir, read_input

_OTHER_VENDORS_ARCH = re.compile(r"gfx[0-9a-f]+|metal[0-9.]+", re.IGNORECASE)


def load_targets(directory: Path | None = None) -> tuple[Target, ...]:
    """Every `<name>/HARDWARE.toml` under `directory`, or those that ship with Atlas."""
    root = directory or kernels_dir()
    try:
        files = sorted(file for file in root.glob("*/HARDWARE.toml") if file.is_file())
    except OSError as failure:
        raise AtlasError(codes.UNREADABLE, f"{root}: {failure.strerror}", "check the path") from failure
    if not files:
        cause = "there is no <name>/HARDWARE.toml here" if root.is_dir() else "no such folder"
        hint = "name the folder that holds one folder for each target"
        raise AtlasError(codes.UNREADABLE, f"{root}: {cause}", hint)
    return tuple(
        hardware_toml.parse_target(
            bytes(read_input(file, hardware_toml.SIZE_LIMIT)),
            file.parent.name,
            str(file if directory else file.relative_to(root.parent)),
        )
        for file in files
    )


def build_file() -> Path:
    """Where `atlas kernels build` records this installation's build."""
    return Path(os.environ.get("ATLAS_BUILD_DIR") or kernels_dir().parent, "kernels.build").absolute()


def flagged_target(name: str | None, arch: str | None, targets: Sequence[Target]) -> Target | None:
    """The target that --target or --arch names."""
    if name is not None and arch is not None:
        raise AtlasError(codes.USAGE, "--target and --arch both name the code", "give one of them")
    if name is not None:
        return _named(name, "--target", targets)
    return None if arch is None else _bare(arch)


def environment_target(targets: Sequence[Target]) -> Target | None:
    """The target that the environment names. An empty variable names none."""
    name = os.environ.get(TARGET_VARIABLE, "").strip()
    return _named(name, TARGET_VARIABLE, targets) if name else None


def _named(name: str, source: str, targets: Sequence[Target]) -> Target:
    by_name = {target.name.lower(): target for target in targets} | {t.name: t for t in targets}
    if found := by_name.get(name) or by_name.get(name.strip().lower()):
        return found
    hint = f"choose from {', '.join(target.name for target in targets)}, or give --arch"
    raise AtlasError(codes.USAGE, f"{source}: there is no target {name!r}", hint)


def _bare(text: str) -> Target:
    if _OTHER_VENDORS_ARCH.fullmatch(text):
        return Target(text, text, None)
    arch = parse_arch(text)
    if arch is None:
        hint = "write sm_, the major and minor version, and perhaps a or f: sm_80, sm_90a, sm_121f"
        raise AtlasError(codes.USAGE, f"--arch: {text!r} is not a CUDA arch", hint)
    if not arch.exists:
        hint = "the suffix a starts at sm_90a, and f at sm_100f"
        raise AtlasError(codes.USAGE, f"--arch: there is no {arch}", hint)
    return bare_target(arch)
