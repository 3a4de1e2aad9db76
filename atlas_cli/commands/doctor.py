"""`atlas doctor`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from atlas_cli.render.report import Report

EPILOG = """\b
Examples:
  atlas doctor --target hopper
  atlas doctor --package torch --dependencies
  atlas doctor --env .venv --gpu t4@535 --gpu h100@580
  atlas doctor --binary app.whl --gpu h100 --gpu b200 --driver 12.8
  atlas doctor --binary libkernels.so --matrix
  atlas doctor --self-test --strict --expect-gpus 8
  atlas doctor --binary app.whl --snapshot node1.json --snapshot node2.json

\b
Exit codes:
  0  every check passed, with or without warnings
  1  the code cannot run, a check failed, or one warned under --strict
  2  wrong usage
  3  a binary, snapshot or HARDWARE.toml is unreadable, damaged or too large
"""


def doctor(
    target: Annotated[
        str | None, Option(metavar="NAME", help="Judge this build target: hopper, b200 or gb10.")
    ] = None,
    arch: Annotated[str | None, Option(metavar="sm_XY", help="Judge this arch, such as sm_90a.")] = None,
    binary: Annotated[
        list[Path] | None,
        Option(
            metavar="PATH",
            help="Judge a library, executable, object, static archive, cubin, PTX, fatbin, wheel or folder. "
            "Repeatable.",
        ),
    ] = None,
    package: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Judge an installed Python package, without importing it. Repeatable."),
    ] = None,
    dependencies: Annotated[
        bool, Option("--dependencies", help="Also judge the installed packages that --package requires.")
    ] = False,
    env: Annotated[
        Path | None,
        Option(
            metavar="PATH",
            help="Judge every package of a Python environment, given by its folder or its interpreter, "
            "or look for --package there.",
        ),
    ] = None,
    image: Annotated[
        Path | None,
        Option(metavar="DIR", help="Judge an unpacked container image, or look for --package there."),
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Judge only the files or packages of this name. Repeatable."),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="GLOB", help="Leave out the files or packages of this name. Repeatable."),
    ] = None,
    kernels_dir: Annotated[
        Path | None, Option(metavar="DIR", help="Take the targets from DIR/<name>/HARDWARE.toml.")
    ] = None,
    device: Annotated[int | None, Option(metavar="N", help="Check only the GPU of this ordinal.")] = None,
    gpu: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Judge a GPU that is not here, such as h100, 9.0 or, with its driver, t4@535. Repeatable.",
        ),
    ] = None,
    driver: Annotated[
        str | None,
        Option(metavar="VERSION", help="The driver for --gpu or --matrix, such as 13.0 or 580.65.06."),
    ] = None,
    matrix: Annotated[bool, Option("--matrix", help="Show which GPUs the code runs on.")] = False,
    snapshot: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Judge the machine whose `doctor --json` this is. Repeatable."),
    ] = None,
    self_test: Annotated[bool, Option("--self-test", help="Run a real kernel on each GPU.")] = False,
    expect_gpus: Annotated[int | None, Option(metavar="N", help="Fail with fewer than N GPUs.")] = None,
    strict: Annotated[bool, Option("--strict", help="Fail on any warning but A0150 and A0158.")] = False,
    allow: Annotated[
        list[str] | None, Option(metavar="CODE", help="Waive a warning, such as A0151. Repeatable.")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="Wait this long for each driver call (default: 30).")
    ] = None,
) -> Report:
    """Check that GPU code runs on a GPU, and say what to rebuild if not.

    The code is what --target, --arch, --binary, --package, --env or --image names, else this installation's
    recorded build, else the target in ATLAS_TARGET_HW. The GPUs are this machine's, unless --gpu, --matrix or
    --snapshot names others.
    """
    from atlas_cli.render.doctor.report import doctor_report
    from atlas_cli.render.terminal import progress
    from atlas_cli.workflows.doctor.run import DoctorRequest, examine

    request = DoctorRequest(
        target=target,
        arch=arch,
        binaries=binary or (),
        packages=package or (),
        dependencies=dependencies,
        environment=env,
        image=image,
        only=only or (),
        exclude=exclude or (),
        kernels_dir=kernels_dir,
        gpus=gpu or (),
        driver=driver,
        snapshots=snapshot or (),
        matrix=matrix,
        device=device,
        self_test=self_test,
        timeout=timeout,
        expect_gpus=expect_gpus,
        strict=strict,
        allow=allow or (),
    )
    with progress() as report:
        return doctor_report(examine(request, report))
