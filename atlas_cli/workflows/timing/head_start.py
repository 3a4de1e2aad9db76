"""What a command sets going before its heavy imports. This module must itself stay light."""

import gc


def start_gpu(backend: str) -> None:
    """The driver needs some tenths of a second to make a context, and needs nothing from Python meanwhile."""
    if backend != "cpu":
        from atlas_cli.backends.cuda.device import begin_opening

        begin_opening()


def prepare_memory(*, has_parasitics: bool) -> None:
    """For a process that handles one design and ends. A library must leave these settings to its caller."""
    from atlas_cli import _native

    # A SPEF file's arrays grow to hundreds of megabytes, and the holes left behind would raise the peak.
    _native.keep_freed_memory(of_any_size=not has_parasitics)
    gc.set_threshold(200_000)  # modules and library cells are many objects, and hardly any is garbage
