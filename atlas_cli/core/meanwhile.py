"""Running a step on another core. It gains where numpy or native code does the work."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@contextmanager
def meanwhile(
    step: Callable[Arguments, Result], *values: Arguments.args, **named: Arguments.kwargs
) -> Iterator[Future[Result]]:
    """The step runs beside the block, and has ended when the block has.

    Neither may change what the other reads. The step's error is raised when its result is asked for.
    """
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(step, *values, **named)
