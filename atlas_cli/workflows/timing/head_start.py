"""What a command sets going before its heavy imports. This module must itself stay light."""


def start_gpu(backend: str) -> None:
    """The driver needs some tenths of a second to make a context, and needs nothing from Python meanwhile."""
    if backend != "cpu":
        from atlas_cli.backends.cuda.device import begin_opening

        begin_opening()
