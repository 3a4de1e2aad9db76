"""Listing the files of a folder, an environment or a container image, and saying whose each one is."""

import os
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from atlas_cli.core import codes
from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.errors import AtlasError

_MOST_LINKS = 40  # in one path, as on Linux
_KERNEL_FOLDERS = ("proc", "sys", "dev")
# Most of an environment's files, none of which is worth opening.
SOURCE_SUFFIXES = (".py", ".pyc", ".pyi", ".h", ".hpp", ".cuh")


class File(NamedTuple):
    path: Path
    name: str  # for the report
    package: str | None = None
    standalone: bool = False  # no package owns it, and its neighbours are unrelated
    pinned_by: tuple[str, ...] = ()  # as for a `GpuLibrary`


class Listing(NamedTuple):
    """The files of one input. A file that is listed twice belongs to the package that lists it first."""

    name: str
    files: list[File]
    findings: list[Finding]


class Tree:
    """This machine's file system or, with a root, that of a container image."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = root
        self._real_folders: dict[Path, Path] = {}

    def real(self, path: Path) -> Path:
        if self.root is None or path == self.root:
            return path
        folder = path.parent
        if folder not in self._real_folders:
            self._real_folders[folder] = _followed(self.root, self.root, folder.relative_to(self.root).parts)
        return _followed(self.root, self._real_folders[folder], [path.name])

    def walk(self, top: Path, findings: list[Finding]) -> Iterator[Path]:
        """Every file below `top`, in order. Linked folders come last, so that real names are met first."""
        seen = set(self.real(top).resolve().parents)  # a link that leads up would bring in all its neighbours
        if self.root:
            seen |= {(self.root / name).resolve() for name in _KERNEL_FOLDERS}
        pending, linked = [top], deque[Path]()
        while pending or linked:
            folder = pending.pop() if pending else linked.popleft()
            if (real := self.real(folder).resolve()) in seen:
                continue
            seen.add(real)
            try:
                with os.scandir(self.real(folder)) as listing:
                    entries = sorted(listing, key=lambda entry: entry.name)
            except OSError as failure:
                findings.append(Finding.of(unreadable(failure)))
                continue
            unused = self._unused(folder, entries)
            entries = [entry for entry in entries if entry.name not in unused]
            pending += (
                folder / each.name for each in reversed(entries) if each.is_dir(follow_symlinks=False)
            )
            for entry in entries:
                if entry.is_symlink() and self.is_folder(folder / entry.name):
                    linked.append(folder / entry.name)
                elif not entry.is_dir(follow_symlinks=False) and not entry.name.endswith(SOURCE_SUFFIXES):
                    yield folder / entry.name

    def _unused(self, folder: Path, entries: list[os.DirEntry[str]]) -> tuple[str, ...]:
        """Installers' caches and, outside an image, the other environments that conda keeps in its base."""
        if any(entry.name == "conda-meta" for entry in entries):
            return ("pkgs",) if self.root else ("pkgs", "envs")
        return ("pip", "uv") if folder.name == ".cache" else ()

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(self.real(path))  # noqa: PTH112 (a barred link must not raise)

    def file(self, path: Path, base: Path, package: str | None = None) -> File:
        return File(self.real(path), os.path.relpath(path, base), package)


def _followed(root: Path, reached: Path, parts: Iterable[str]) -> Path:
    """Where these parts lead. In an image, `/` and `..` in a link mean the image's root at the highest."""
    ahead, links = deque(parts), 0
    while ahead:
        part = ahead.popleft()
        if part in ("/", "//", ".."):
            reached = reached.parent if part == ".." and reached != root else root
        elif not os.path.islink(step := reached / part):  # noqa: PTH114 (a barred folder must not raise)
            reached = step
        elif (links := links + 1) > _MOST_LINKS:
            return Path(os.devnull)
        else:
            ahead.extendleft(reversed(step.readlink().parts))
    return reached


def unique_files(files: Iterable[File]) -> tuple[list[File], list[File]]:
    """The regular files, each once and by its real name if that is here, and the files that do not exist."""
    found: dict[object, File] = {}
    gone: dict[Path, File] = {}
    for file in files:
        try:
            status = file.path.stat()
        except PermissionError:
            found.setdefault(file.path, file)  # to be reported when it is opened, unless it is excluded
        except (OSError, ValueError):
            gone.setdefault(file.path, file)
        else:
            if stat.S_ISREG(status.st_mode):
                first = found.setdefault(identity := (status.st_dev, status.st_ino), file)
                if first is not file and first.package == file.package and _is_link(first):
                    found[identity] = file
    return list(found.values()), list(gone.values())


def _is_link(file: File) -> bool:
    return file.path.is_symlink() or not file.name.endswith(file.path.name)


def unreadable(failure: OSError) -> AtlasError:
    message = f"{failure.filename}: {failure.strerror}"
    return AtlasError(codes.UNREADABLE, message, "check the path and its permissions")
