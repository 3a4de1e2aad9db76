"""`atlas kernels`: the ahead-of-time build of the CUDA kernels, and their cache."""

from typing import Annotated

import typer

from atlas_cli.commands.base import AtlasCommand
from atlas_cli.render.report import Report

_EPILOG = """\b
Examples:
  atlas kernels build --target hopper
  atlas kernels show

\b
Exit codes:
  0  done
  Each command's help lists its others.
"""
_BUILD_EPILOG = """\b
Examples:
  atlas kernels build --target hopper
  atlas kernels build --arch sm_103a
  ATLAS_TARGET_HW=gb10 atlas kernels build

\b
Exit codes:
  0   built and recorded
  1   NVRTC is missing, or cannot build for this arch
  2   no target was named, or an unknown one
  3   the build cannot be written
  70  a kernel did not compile
"""
_SHOW_EPILOG = """\b
Examples:
  atlas kernels show --json

\b
Exit codes:
  0  there is a usable build, or none
  1  the build is damaged, or was made from other kernel source
"""
_REMOVE_EPILOG = """\b
Examples:
  atlas kernels remove
  atlas kernels remove --cache

\b
Exit codes:
  0  removed, or there was nothing to remove
  3  a file cannot be removed
"""

kernels = typer.Typer(help="Compile the CUDA kernels ahead of time, as in an image build.", epilog=_EPILOG)


@kernels.command(cls=AtlasCommand, epilog=_BUILD_EPILOG)
def build(
    target: Annotated[
        str | None, typer.Option(metavar="NAME", help="Build for this target: hopper, b200 or gb10.")
    ] = None,
    arch: Annotated[
        str | None, typer.Option(metavar="SM", help="Build for this arch, such as sm_89 or sm_103a.")
    ] = None,
) -> Report:
    """Compile for one GPU arch and record the build.

    No GPU or driver is needed. With neither option, ATLAS_TARGET_HW names the target. From then on the CUDA
    backend loads this build and needs no compiler, and `atlas doctor` judges it.
    """
    from atlas_cli.render.kernels import build_report
    from atlas_cli.render.terminal import progress
    from atlas_cli.workflows.kernels import build_kernels

    with progress() as report:
        return build_report(build_kernels(target, arch, report))


@kernels.command(cls=AtlasCommand, epilog=_SHOW_EPILOG)
def show() -> Report:
    """Show the recorded build and the cache."""
    from atlas_cli.render.kernels import show_report
    from atlas_cli.workflows.kernels import kernel_library

    library = kernel_library()
    return show_report(library.recorded_build(), library.cache_folder, len(library.cache_entries()))


@kernels.command(cls=AtlasCommand, epilog=_REMOVE_EPILOG)
def remove(
    cache: Annotated[bool, typer.Option("--cache", help="Also empty the cache of compiled kernels.")] = False,
) -> Report:
    """Remove the recorded build.

    Kernels then compile for the GPU at hand, on first use.
    """
    from atlas_cli.render.kernels import remove_report
    from atlas_cli.workflows.kernels import clear_cache, remove_build

    return remove_report(remove_build(), clear_cache() if cache else None)
