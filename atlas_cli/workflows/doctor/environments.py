"""The packages of Atlas's own Python, of another environment, or of a container image."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path

from atlas_cli.core import codes as common
from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.words import listed
from atlas_cli.workflows.doctor.distributions import (
    METADATA_SUFFIXES,
    InstalledPackage,
    Requirement,
    canonical,
)
from atlas_cli.workflows.doctor.trees import File, Listing, Tree
from atlas_cli.workflows.files import read_input

_INTERPRETER_SECONDS = 60
# The working folder leaves the path first, so that no json.py there is run.
_PRINT_PATHS = (
    "import sys; sys.path = list(filter(None, sys.path)); "
    "import json; print(); print(json.dumps([sys.prefix] + sys.path))"
)
_SITE_NAMES = ("site-packages", "dist-packages")


class Environment:
    def __init__(self, name: str | None, folders: Sequence[Path], tree: Tree, *, searched: bool) -> None:
        """`searched` folders may have packages at any depth. The others are a Python's `sys.path`."""
        self._name, self._folders, self._tree, self._searched = name, folders, tree, searched
        self._findings: list[Finding] = []

    @classmethod
    def find(cls, environment: Path | None, image: Path | None) -> "Environment":
        """That of --env or --image, or else Atlas's own."""
        if image:
            if not image.is_dir():
                hint = "unpack it: `mkdir root && docker export $(docker create IMAGE) | tar -x -C root`"
                raise AtlasError(common.UNREADABLE, f"{image}: no such folder", hint)
            return cls(str(image), [image.resolve()], Tree(image.resolve()), searched=True)
        if environment and environment.is_dir():
            folders = [environment, *_inherited(environment)]
            return cls(str(environment), folders, Tree(), searched=True)
        path = _search_path(environment) if environment else sys.path
        folders = [folder for folder in dict.fromkeys(map(Path, path)) if folder.is_dir()]
        return cls(str(environment) if environment else None, folders, Tree(), searched=False)

    def everything(self) -> Listing:
        findings: list[Finding] = []
        files = [file for each in self._distributions for file in self._files_of(each, findings)]
        files += self._unowned()
        return Listing(str(self._name), _loadable(files), self._findings + findings)

    def package(self, text: str, dependencies: bool) -> Listing:
        """The distribution of this name, or else the top-level module of this name."""
        wanted = Requirement.parse(text)
        findings: list[Finding] = []
        found = self._named(wanted.name) or [one for one in self._distributions if wanted.name in one.modules]
        files = [file for each in found for file in self._files_of(each, findings)]
        module = self._module(wanted.name)
        if not found and not module:
            place = f"in {self._name}" if self._name else "where Atlas is"
            hint = "check the name" if self._name else "if it is in another environment, name that with --env"
            raise AtlasError(codes.NO_PACKAGE, f"no package {text!r} is installed {place}", hint)
        owner = next((file.package for file in files), None)
        for place_of_module in module:
            is_folder = self._tree.is_folder(place_of_module)
            paths = self._tree.walk(place_of_module, findings) if is_folder else [place_of_module]
            files += (self._tree.file(path, place_of_module.parent, owner) for path in paths)
        for each in self._required_by(found, wanted.extras, findings) if dependencies else ():
            files += _loadable(self._files_of(each, findings))
        return Listing(text, files, findings)

    @cached_property
    def _walked(self) -> list[tuple[Path, Path]]:
        """Every file, with the folder that it was found under. `sys.path` also has folders of source code."""
        folders = [
            each
            for each in self._folders
            if self._searched or each.name in _SITE_NAMES or _is_conda_lib(each)
        ]
        return [(path, folder) for folder in folders for path in self._tree.walk(folder, self._findings)]

    @cached_property
    def _distributions(self) -> list[InstalledPackage]:
        if self._searched:
            parents = dict.fromkeys(path.parent for path, _ in self._walked)
        else:
            parents = dict.fromkeys(
                path for folder in self._folders for path in sorted(folder.glob("*-info"))
            )
        found = [InstalledPackage(path, self._tree) for path in parents if path.suffix in METADATA_SUFFIXES]
        # An interpreter imports the first of a name.
        return found if self._searched else list({each.name: each for each in reversed(found)}.values())[::-1]

    @cached_property
    def _copies(self) -> Counter[str]:
        return Counter(name for name, _ in {(each.name, each.site) for each in self._distributions})

    def _named(self, name: str) -> list[InstalledPackage]:
        wanted = canonical(name)
        return [each for each in self._distributions if each.name == wanted]

    def _files_of(self, distribution: InstalledPackage, findings: list[Finding]) -> Iterator[File]:
        others = self._distributions if distribution.is_only_libraries else []
        pinned_by = tuple(each.label_in(self._base(each)) for each in others if each.pins(distribution))
        files = distribution.files(findings, self._base(distribution))
        return (file._replace(pinned_by=pinned_by) for file in files)

    def _base(self, distribution: InstalledPackage) -> Path | None:
        """The folder to name it from, if there are several of its name."""
        bases = (folder for folder in self._folders if distribution.site.is_relative_to(folder))
        return next(bases) if self._copies[distribution.name] > 1 else None

    def _module(self, name: str) -> list[Path]:
        # For a dotted name, find_spec would import the parent.
        if not name.isidentifier() or name == "__main__":
            return []
        if self._name is None:
            spec = find_spec(name)
            origin = [spec.origin] if spec and spec.has_location and spec.origin else []
            return [*map(Path, (spec and spec.submodule_search_locations) or origin)]
        sites = dict.fromkeys(each.site for each in self._distributions) if self._searched else self._folders
        return [site / name for site in sites if self._tree.is_folder(site / name)]

    def _required_by(
        self, roots: Sequence[InstalledPackage], extras: frozenset[str], findings: list[Finding]
    ) -> list[InstalledPackage]:
        reached = [(root, extras) for root in roots]
        missing: dict[str, None] = {}
        for distribution, its_extras in reached:  # which grows as the search goes on
            for needed in (each for each in distribution.requirements if each.applies(its_extras)):
                found = self._named(needed.name)
                beside = [each for each in found if each.site == distribution.site] or found
                reached += [(each, needed.extras) for each in beside if (each, needed.extras) not in reached]
                if not found and needed.is_unconditional:
                    missing[needed.name] = None
        if missing:
            message = f"{roots[0].label} requires what is not installed, and so not judged: {listed(missing)}"
            findings.append(Finding(codes.NOT_INSTALLED, message, "see `pip check`"))
        return list(dict.fromkeys(each for each, _ in reached if each not in roots))

    def _unowned(self) -> Iterator[File]:
        """Every file as if no metadata listed it: in site-packages, its top folder is its package."""
        sites = {each.site for each in self._distributions}
        for (parent, folder), group in groupby(self._walked, lambda each: (each[0].parent, each[1])):
            above = (each for each in (parent, *parent.parents) if each.name in _SITE_NAMES or each in sites)
            site = next(above, None)
            for path, _ in group:
                top = site and os.path.relpath(site / path.parts[len(site.parts)], folder)
                yield self._tree.file(path, folder, top)._replace(standalone=site is None)


def _inherited(prefix: Path) -> list[Path]:
    """The packages that a virtual environment takes over from the Python that made it."""
    file = prefix / "pyvenv.cfg"
    lines = read_input(file, 1 << 20).decode(errors="replace").splitlines() if file.is_file() else []
    settings = {key.strip(): value.strip() for key, _, value in (line.partition("=") for line in lines)}
    if settings.get("include-system-site-packages", "").lower() != "true" or "home" not in settings:
        return []
    base = Path(settings["home"]).parent
    names = {"python3", *(folder.name for folder in prefix.glob("lib/python*"))}
    patterns = [f"{lib}/{name}/*-packages" for lib in ("local/lib", "lib") for name in sorted(names)]
    return [folder for pattern in patterns for folder in base.glob(pattern)]


def _search_path(interpreter: Path) -> list[str]:
    """Its `sys.path` and, since conda keeps shared libraries outside that, a conda environment's `lib`."""
    hint = "give the folder of a virtual or conda environment, or its python"
    command = shutil.which(interpreter) or shutil.which(interpreter.absolute())
    if command is None:
        raise AtlasError(common.UNREADABLE, f"{interpreter}: no such folder or program", hint)
    try:
        done = subprocess.run(
            [command, "-c", _PRINT_PATHS],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_INTERPRETER_SECONDS,
            check=True,
        )
        prefix, *path = map(str, json.loads(done.stdout.splitlines()[-1]))
    except (OSError, subprocess.SubprocessError, ValueError, IndexError, TypeError) as failure:
        raise AtlasError(
            common.UNREADABLE, f"{interpreter}: it does not answer as a Python", hint
        ) from failure
    return [*path, f"{prefix}/lib"] if _is_conda_lib(Path(prefix, "lib")) else path


def _is_conda_lib(folder: Path) -> bool:
    return folder.name == "lib" and folder.with_name("conda-meta").is_dir()


def _loadable(files: Iterable[File]) -> list[File]:
    """Static archives, which NVIDIA's packages have beside their libraries, are only input for a linker."""
    return [file for file in files if not file.name.endswith(".a")]
