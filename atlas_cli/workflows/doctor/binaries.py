"""Finding the GPU code in a file, a wheel, or a listing of files."""

import io
import os
import stat
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from atlas_cli.core import codes as common
from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.binary import Binary, GpuLibrary, without_variant
from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress
from atlas_cli.core.words import listed
from atlas_cli.formats.binaries.contents import (
    LFS_POINTER,
    MAGIC_SIZE,
    is_named_as_code,
    lost_content,
    may_hold_code,
    read_contents,
)
from atlas_cli.formats.binaries.span import TABLE_LIMIT, FileSpan, damaged
from atlas_cli.workflows.doctor.selection import NameFilter
from atlas_cli.workflows.doctor.trees import File, Listing, Tree, unique_files, unreadable
from atlas_cli.workflows.files import opened, read_input

IMAGE_LIMIT = 1_000_000  # in one input

_ZIP = b"PK\x03\x04"
_OTHER_FORMATS = {
    b"MZ": ("a Windows binary", "give the Linux build"),
    b"!<thin>\n": ("a thin archive, which only names its members", "give the objects, or their folder"),
    b"\x1f\x8b": ("a gzip file", "unpack it, and give what was inside"),
    LFS_POINTER: ("a Git LFS pointer", "fetch the file with `git lfs pull`"),
}
_FORMATS_READ = "give a library, executable, object, static archive, cubin, PTX, fatbin, wheel or folder"


class BinaryReader:
    def __init__(self, progress: Progress, selection: NameFilter) -> None:
        self._progress, self.selection = progress, selection

    def read_path(self, path: Path) -> Binary:
        try:
            mode = path.stat().st_mode
        except OSError as failure:
            raise unreadable(failure) from failure
        if stat.S_ISDIR(mode):
            return self.read_files(_folder(path))
        if not stat.S_ISREG(mode):
            raise AtlasError(common.UNREADABLE, f"{path}: not a regular file", "save it to a file first")
        file = File(path, path.name)
        with _whole(path) as span:
            if span.head(len(_ZIP)) == _ZIP:
                return _binary(span.name, self._wheel(span, file, ""), [])
            contents = read_contents(span) or _refuse(span)
        return _binary(str(path), [(file, contents)] if self.selection.wants(path.name, None) else [], [])

    def read_files(self, listing: Listing) -> Binary:
        """A file that cannot be read is a finding, so that the others are still judged."""
        findings = list(listing.findings)
        incomplete: set[str] = set()
        present, gone = unique_files(listing.files)
        owned = (file for file in gone if is_named_as_code(file.name) and not file.standalone)
        if missing := [file.name for file in owned if self.selection.wants(file.name, file.package)]:
            message = f"{listing.name} lacks files that it lists or links to: {listed(missing)}"
            hint = "reinstall them, unless they were removed on purpose"
            findings.append(Finding(codes.NOT_INSTALLED, message, hint))

        def each_contents() -> Iterator[tuple[File, GpuLibrary]]:
            for file in present:
                if not _is_wheel(file) and not self.selection.wants(file.name, file.package):
                    continue
                try:
                    yield from self._contents(file)
                except AtlasError as failure:
                    findings.append(Finding.of(failure))
                    incomplete.add(file.name if _is_wheel(file) else file.package or listing.name)

        binary = _binary(listing.name, each_contents(), findings)
        return binary._replace(incomplete=frozenset(incomplete))

    def _contents(self, file: File) -> Iterator[tuple[File, GpuLibrary]]:
        with _whole(file.path) as span:
            head = span.head(MAGIC_SIZE)
            # A container's runtime leaves empty files, which no package owns, where it mounts the driver.
            if not file.standalone and (cause := lost_content(head, file.name)):
                span.damaged(cause)
            if _is_wheel(file):
                yield from self._wheel(span, File(file.path, file.name, file.name), f"{file.name}/")
            elif may_hold_code(head, file.name.removesuffix(".gz")) and (contents := read_contents(span)):
                self._progress(f"reading {file.name}", None)
                yield file, contents

    def _wheel(self, span: FileSpan, file: File, prefix: str) -> Iterator[tuple[File, GpuLibrary]]:
        from atlas_cli.formats.binaries.wheel import wheel_members  # zipfile would slow every other start

        distribution = file.path.name.partition("-")[0].lower().replace("_", "-")

        def wanted(name: str) -> bool:
            return self.selection.wants(f"{file.name}/{name}", distribution)

        for name, member in wheel_members(span, wanted, self._progress):
            if contents := read_contents(member):
                yield file._replace(name=prefix + name), contents


def told_apart(found: Sequence[Binary]) -> tuple[Binary, ...]:
    """Two builds of one project have libraries of the same name, which a finding must tell apart."""
    places = {(each.name, each.package or one.name) for one in found for each in one.libraries}
    names = Counter(name for name, _ in places)

    def renamed(library: GpuLibrary, place: str) -> GpuLibrary:
        in_full = place if Path(place).name == library.name else f"{place}/{library.name}"
        return library if names[library.name] == 1 else replace(library, name=in_full)

    return tuple(
        one._replace(libraries=tuple(renamed(each, each.package or one.name) for each in one.libraries))
        for one in found
    )


def _folder(path: Path) -> Listing:
    """One package, unless its metadata shows that several are installed in it."""
    findings: list[Finding] = []
    tree = Tree()
    paths = list(tree.walk(path, findings))
    if len({each.parent for each in paths if each.parent.suffix == ".dist-info"}) > 1:
        from atlas_cli.workflows.doctor.environments import Environment

        return Environment.find(path, None).everything()
    return Listing(str(path), [tree.file(each, path) for each in paths], findings)


def _is_wheel(file: File) -> bool:
    return file.name.lower().endswith(".whl")


def _refuse(span: FileSpan) -> NoReturn:
    head = span.head(64)
    if len(head) < MAGIC_SIZE:
        raise damaged(span.name, f"it has only {len(head)} bytes")
    known = (described for magic, described in _OTHER_FORMATS.items() if head.startswith(magic))
    what, hint = next(known, ("in no format that holds CUDA code", _FORMATS_READ))
    raise AtlasError(codes.UNSUPPORTED_BINARY, f"{span.name}: this is {what}", hint)


def _binary(input_name: str, found: Iterable[tuple[File, GpuLibrary]], findings: list[Finding]) -> Binary:
    """A package's loose images count as one library, because a program picks among them those for its GPU."""
    libraries: list[GpuLibrary] = []
    loose: dict[str | None, list[GpuLibrary]] = {}
    cpus: dict[str | None, set[str]] = {}  # of each package's host code, with or without GPU code in it
    images, compiled = 0, False
    for file, contents in found:
        images, compiled = images + sum(len(unit.images) for unit in contents.units), True
        if images > IMAGE_LIMIT:
            raise AtlasError(common.OVERSIZED, f"{input_name}: more images than the limit of {IMAGE_LIMIT:,}")
        package = file.package
        if file.standalone:
            package = without_variant(str(Path(file.name).parent) if contents.loose else file.name)
        if contents.cpu:
            cpus.setdefault(package, set()).add(contents.cpu)
        library = replace(contents, name=file.name, package=package, pinned_by=file.pinned_by)
        if library.units and library.loose:
            loose.setdefault(package, []).append(library)
        elif library.units:
            libraries.append(library)
    for package, files in loose.items():
        units = tuple(unit._replace(member=each.name) for each in files for unit in each.units)
        name = files[0].name if len(files) == 1 else f"{len(files):,} loose images"
        code_bytes = sum(each.code_bytes for each in files)
        cpu = next(iter(cpus[package])) if len(cpus.get(package, ())) == 1 else None
        libraries.append(GpuLibrary(name, units, package, code_bytes, cpu, loose=True))
    return Binary(input_name, tuple(libraries), compiled, tuple(findings))


@contextmanager
def _whole(path: Path) -> Iterator[FileSpan]:
    if path.name.lower().endswith(".ptx.gz"):
        text = read_input(path, TABLE_LIMIT)
        yield FileSpan(io.BytesIO(text), str(path), 0, len(text))
    else:
        with opened(path) as stream:
            yield FileSpan(stream, str(path), 0, os.fstat(stream.fileno()).st_size)
