"""The reports of `atlas kernels`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from atlas_cli.core.gpu.build import RecordedBuild
from atlas_cli.render.layout import BLANK, Block, Column, facts, heading, table
from atlas_cli.render.report import Report
from atlas_cli.render.words import counted

_NO_BUILD = "There is no recorded build: kernels compile for the GPU at hand."


def build_report(build: RecordedBuild) -> Report:
    return Report(lambda: {"build": _fields(build)}, lambda: _text(build))


def show_report(build: RecordedBuild | None, cache_folder: Path | None, cache_entries: int) -> Report:
    def fields() -> dict[str, object]:
        cache = {"folder": cache_folder and str(cache_folder), "entries": cache_entries}
        return {"build": build and _fields(build), "cache": cache}

    def text() -> Iterator[Block]:
        yield from _text(build) if build else [_NO_BUILD]
        yield BLANK
        yield heading("Cache", counted(cache_entries, "entry", "entries"))
        yield facts([("folder", str(cache_folder or "none: set ATLAS_CACHE_DIR"))])

    return Report(fields, text, error=build.staleness if build else None)


def remove_report(file: Path | None, cache_entries: int | None) -> Report:
    def text() -> Iterator[Block]:
        yield "Removed the recorded build." if file else "There was no recorded build."
        if cache_entries is not None:
            yield f"Removed {counted(cache_entries, 'cache entry', 'cache entries')}."

    return Report(lambda: {"removed": file and str(file), "cache_entries_removed": cache_entries or 0}, text)


def _fields(build: RecordedBuild) -> dict[str, object]:
    modules = [
        {"path": module.path, "fingerprint": module.fingerprint, "kernels": list(map(asdict, module.usage))}
        for module in build.modules
    ]
    return {
        "target": build.target,
        "arch": str(build.arch),
        "nvrtc": str(build.nvrtc),
        "file": build.file,
        "stale": build.stale,
        "modules": modules,
    }


def _text(build: RecordedBuild) -> Iterator[Block]:
    yield heading("Recorded build", "stale" if build.stale else "")
    arch = f"{build.arch} ({build.target})" if build.target else str(build.arch)
    yield facts([("arch", arch), ("compiler", f"NVRTC {build.nvrtc}"), ("file", build.file)])
    yield BLANK
    columns = [Column("kernel", wrap=True), Column("registers", True), Column("bytes spilled", True)]
    usages = (usage for module in build.modules for usage in module.usage)
    yield table(columns, ((usage.name, str(usage.registers), str(usage.spill_bytes)) for usage in usages))
