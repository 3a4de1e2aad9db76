"""What the metadata of an installed Python distribution says: its files, and what it requires."""

import csv
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.errors import AtlasError
from atlas_cli.workflows.doctor.trees import SOURCE_SUFFIXES, File, Tree
from atlas_cli.workflows.files import read_input

METADATA_SUFFIXES = (".dist-info", ".egg-info")

_METADATA_LIMIT = 64 << 20
_REQUIREMENT = re.compile(r"\s*([\w.-]*)\s*(?:\[([^\]]*)\])?([^;]*);?(.*)", re.DOTALL)
_EXTRA = re.compile(r"""extra\s*==\s*['"]([^'"]+)""")
_ALWAYS_ON_LINUX = re.compile(r"""\s*(\w+\s*==\s*['"]linux['"]\s*)?""", re.IGNORECASE)
# pip keeps no record of the extras that it installed, so those that are named for a GPU are assumed.
_GPU_EXTRA = re.compile(r"cuda|cudnn|gpu|nvidia|tensorrt|\bcu[0-9]")


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.strip()).lower()


class Requirement(NamedTuple):
    name: str
    extras: frozenset[str]
    versions: str
    marker: str

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        match = _REQUIREMENT.match(text)
        assert match  # every part is optional
        extras = frozenset(map(canonical, filter(None, (match[2] or "").split(","))))
        return cls(match[1], extras, re.sub(r"[\s()]", "", match[3]), match[4])

    def applies(self, extras: Collection[str]) -> bool:
        """Other markers are not evaluated: what they ruled out was not installed."""
        guards = [canonical(extra) for extra in _EXTRA.findall(self.marker)]
        return not guards or any(guard in extras or _GPU_EXTRA.search(guard) for guard in guards)

    @property
    def is_unconditional(self) -> bool:
        return _ALWAYS_ON_LINUX.fullmatch(self.marker) is not None


class InstalledPackage:
    """One `NAME-VERSION.dist-info` folder. Nothing of the package is run."""

    def __init__(self, folder: Path, tree: Tree) -> None:
        self._folder, self._tree = folder, tree
        self.site = folder.parent
        name, *version = folder.stem.split("-")[:2]
        self.name = canonical(name)
        self.version = "".join(version)
        self.label = " ".join([self.name, *version])

    @cached_property
    def modules(self) -> list[str]:
        return [name for name in self._lines("top_level.txt") if name.isidentifier()]

    @cached_property
    def is_only_libraries(self) -> bool:
        """It has nothing to import, as with NVIDIA's wheels."""
        modules = (name for name in self._recorded if name.endswith(".py"))
        return bool(self._recorded) and all(name.endswith("/__init__.py") for name in modules)

    def pins(self, other: "InstalledPackage") -> bool:
        """Whether it requires the installed version of the other, and accepts no other version."""
        exact = (each.name for each in self.requirements if each.versions == f"=={other.version}")
        return self.site == other.site and other.name in map(canonical, exact)

    def label_in(self, base: Path | None) -> str:
        return f"{self.label} in {self.site.relative_to(base)}" if base else self.label

    @cached_property
    def requirements(self) -> list[Requirement]:
        lines = self._lines("METADATA") or self._lines("PKG-INFO")
        headers = (line.partition(":") for line in lines[: [*lines, ""].index("")])
        return [Requirement.parse(value) for key, _, value in headers if key.lower() == "requires-dist"]

    def files(self, findings: list[Finding], base: Path | None = None) -> Iterator[File]:
        """Named from `base`, if the package's own folder does not tell it from another of its name."""
        label, recorded = self.label_in(base), self._recorded
        for name in recorded:
            if not name.endswith(SOURCE_SUFFIXES):
                yield self._tree.file(self._located(self.site, name), base or self.site, label)
        # An editable install lists none of its files, and nor does one by a system's package manager.
        project = self._editable_project()
        for home in [project, project / "src"] if project else [] if recorded else [self.site]:
            for module in self.modules or [self.name.replace("-", "_")]:
                folders = [home / module] if self._tree.is_folder(home / module) else []
                paths = [path for folder in folders for path in self._tree.walk(folder, findings)]
                paths += (home / path.name for path in self._tree.real(home).glob(f"{module}.*so"))
                yield from (self._tree.file(path, base or home, label) for path in paths)

    @cached_property
    def _recorded(self) -> list[str]:
        with suppress(csv.Error):
            return [row[0] for row in csv.reader(self._lines("RECORD")) if row]
        return []

    def _editable_project(self) -> Path | None:
        with suppress(ValueError, LookupError, TypeError):
            origin = json.loads("".join(self._lines("direct_url.json")))
            if origin["dir_info"]["editable"]:
                return self._located(self.site, unquote(urlsplit(origin["url"]).path))
        return None

    def _located(self, folder: Path, name: str) -> Path:
        root = self._tree.root
        return root / name.lstrip("/") if root and name.startswith("/") else folder / name

    def _lines(self, name: str) -> list[str]:
        path = self._tree.real(self._folder / name)
        with suppress(AtlasError, OSError):
            if path.is_file():
                return read_input(path, _METADATA_LIMIT).decode(errors="replace").splitlines()
        return []
