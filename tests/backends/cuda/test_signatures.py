"""The device layer changes only by addition: add a line to signatures.txt, and never change or drop one."""

import dataclasses
import importlib
import inspect
import re
from pathlib import Path

PINNED = Path(__file__).with_name("signatures.txt")
MODULES = [
    *(f"backends.cuda.{name}" for name in ("attributes", "device", "driver", "memory", "modules", "nvrtc")),
    *("backends.cuda.self_test", "backends.cuda.stream", "core.gpu.attributes"),
]


def spelled(annotation):
    """Without the module paths, and without numpy's own spelling of an array, which varies by release."""
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return "NDArray" if re.match(r"numpy\.ndarray|.*NDArray", text) else re.sub(r"(\w+\.)+(?=\w)", "", text)


def signature(name, function):
    found = inspect.signature(function)
    parameters = []
    for parameter in found.parameters.values():
        bare, *default = str(parameter.replace(annotation=parameter.empty)).partition("=")
        annotation = "" if bare in ("self", "dtype") else f": {spelled(parameter.annotation)}"
        kind = "keyword " if parameter.kind is parameter.KEYWORD_ONLY else ""
        parameters.append("".join([kind, bare, annotation, *default]))
    return f"{name}({', '.join(parameters)}) -> {spelled(found.return_annotation)}"


def members(name, value):
    if not inspect.isclass(value):
        yield signature(name, value)
        return
    is_record = dataclasses.is_dataclass(value)
    if is_record:
        yield from (f"{name}.{field.name}: {spelled(field.type)}" for field in dataclasses.fields(value))
    for member, item in vars(value).items():
        function = item.fget if isinstance(item, property) else item
        constructor = member == "__init__" and not is_record
        if inspect.isfunction(function) and function.__module__ == value.__module__:
            yield from [signature(f"{name}.{member}", function)] if constructor or member[0] != "_" else []


def public_surface():
    for path in MODULES:
        module = importlib.import_module(f"atlas_cli.{path}")
        for name, value in vars(module).items():
            if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__:
                yield from members(name, value)


def test_the_signatures_are_the_pinned_ones():
    assert sorted(public_surface()) == PINNED.read_text().splitlines()
