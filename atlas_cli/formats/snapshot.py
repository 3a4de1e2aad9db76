"""The machines in `atlas doctor --json`, which `--snapshot` reads back. Unknown keys are ignored."""

import json
from typing import Any, NoReturn, TypeVar, get_args

from atlas_cli.core import codes as common
from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.driver import driver_failure
from atlas_cli.core.doctor.machine import Driver, Gpu, Machine, Nvrtc, SelfTest
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.names import Version, parse_version

SIZE_LIMIT = 64 << 20
NEWEST_SCHEMA = 1
RECORD_LIMIT = 20_000  # machines and GPUs together, in one file

T = TypeVar("T")


def machine_fields(machine: Machine) -> dict[str, Any]:
    """Everything but the GPUs, to whose `gpu_fields` a report adds its verdicts."""
    nvrtc = machine.nvrtc
    return {
        "host": machine.host,
        "cpu": machine.cpu,
        "driver": machine.driver._asdict() | {"cuda": _text(machine.driver.cuda)},
        "nvrtc": nvrtc and {"version": str(nvrtc.version), "capabilities": [*map(str, nvrtc.capabilities)]},
    }


def gpu_fields(gpu: Gpu) -> dict[str, Any]:
    self_test = gpu.self_test and gpu.self_test._asdict()
    return gpu._asdict() | {"capability": _text(gpu.capability), "self_test": self_test}


def parse_snapshot(content: bytes, file: str) -> list[Machine]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as failure:
        _refuse(file, f"not JSON: {failure}")
    if not isinstance(document, dict) or document.get("command") != "doctor":
        _refuse(file, "not the output of `atlas doctor --json`")
    root = _Object(document, file, "")
    if root.required("schema", int) > NEWEST_SCHEMA:
        message = f"{file}: schema {document['schema']} is newer than this Atlas reads"
        raise AtlasError(codes.BAD_SNAPSHOT, message, "upgrade Atlas")
    machines = root.objects("machines") or _refuse(file, "it has no machine")
    if sum(1 + len(machine.optional("gpus", list) or ()) for machine in machines) > RECORD_LIMIT:
        raise AtlasError(
            common.OVERSIZED, f"{file}: more machines and GPUs than the limit of {RECORD_LIMIT:,}"
        )
    return [_machine(machine) for machine in machines]


class _Object:
    """A JSON object that knows its place, for messages."""

    def __init__(self, fields: dict[str, Any], file: str, place: str) -> None:
        self._fields, self._file, self._place = fields, file, place

    def optional(self, key: str, kind: type[T]) -> T | None:
        value = self._fields.get(key)
        if value is not None and type(value) is not kind:
            self.refuse(key, f"is not of type {kind.__name__}")
        if isinstance(value, int) and not -1 << 63 <= value < 1 << 63:
            self.refuse(key, "is out of range")
        return value

    def required(self, key: str, kind: type[T]) -> T:
        value = self.optional(key, kind)
        return self.refuse(key, "is missing") if value is None else value

    def version(self, key: str) -> Version | None:
        text = self.optional(key, str)
        return None if text is None else self.as_version(key, text)

    def as_version(self, key: str, text: object) -> Version:
        version = parse_version(text) if isinstance(text, str) else None
        return version or self.refuse(key, "is not a version such as 9.0")

    def record(self, kind: type[T]) -> T:
        """A named tuple, with each field read as it is declared. A nested record is left to the caller."""
        values: dict[str, object] = {}
        for key, declared in kind.__annotations__.items():
            field_type, *or_none = get_args(declared) or [declared]
            if field_type is Version:
                values[key] = self.version(key)
            elif field_type in (bool, int, str):
                values[key] = self.optional(key, field_type) if or_none else self.required(key, field_type)
        return kind(**values)

    def child(self, key: str) -> "_Object | None":
        fields = self.optional(key, dict)
        return None if fields is None else _Object(fields, self._file, f"{self._place}{key}.")

    def objects(self, key: str) -> list["_Object"]:
        items = self.optional(key, list) or []
        if not all(isinstance(item, dict) for item in items):
            self.refuse(key, "is not a list of objects")
        return [_Object(item, self._file, f"{self._place}{key}[{at}].") for at, item in enumerate(items)]

    def refuse(self, key: str, cause: str) -> NoReturn:
        _refuse(self._file, f"{self._place}{key} {cause}")


def _machine(machine: _Object) -> Machine:
    driver = (machine.child("driver") or machine.refuse("driver", "is missing")).record(Driver)
    gpus = machine.objects("gpus")
    if not gpus and not driver_failure(driver):
        machine.refuse("gpus", "is empty, although the driver works")
    nvrtc = machine.child("nvrtc")
    host, cpu = machine.optional("host", str), machine.optional("cpu", str)
    return Machine(host, driver, tuple(map(_gpu, gpus)), _nvrtc(nvrtc) if nvrtc else None, cpu)


def _gpu(gpu: _Object) -> Gpu:
    capability, error, test = gpu.version("capability"), gpu.optional("error", str), gpu.child("self_test")
    if capability is None and not error:
        gpu.refuse("capability", "is missing")
    return gpu.record(Gpu)._replace(self_test=test.record(SelfTest) if test else None)


def _nvrtc(nvrtc: _Object) -> Nvrtc:
    capabilities = {nvrtc.as_version("capabilities", text) for text in nvrtc.required("capabilities", list)}
    return Nvrtc(nvrtc.as_version("version", nvrtc.required("version", str)), tuple(sorted(capabilities)))


def _text(version: Version | None) -> str | None:
    return None if version is None else str(version)


def _refuse(file: str, cause: str) -> NoReturn:
    hint = "make it with `atlas doctor --json > FILE` on the machine"
    raise AtlasError(codes.BAD_SNAPSHOT, f"{file}: {cause}", hint)
