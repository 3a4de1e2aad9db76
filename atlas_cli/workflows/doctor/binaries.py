"""Finding the GPU code in a file, a wheel, a folder or an installed package."""

import io
import os
import stat
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from atlas_cli.core import codes as common
from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.binary import Binary, Library, Unit
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress
from atlas_cli.formats.binaries.contents import MAGIC_SIZE, Contents, may_hold_code, read_contents
from atlas_cli.formats.binaries.span import TABLE_LIMIT, Span, damaged
from atlas_cli.workflows.files import opened, read_input

IMAGE_LIMIT = 1_000_000  # in one folder, wheel or package

_ZIP = b"PK\x03\x04"
_OTHER_FORMATS = {
    b"MZ": ("a Windows binary", "give the Linux build"),
    b"!<thin>\n": ("a thin archive, which only names its members", "give the objects, or their folder"),
    b"\x1f\x8b": ("a gzip file", "unpack it, and give what was inside"),
    b"version https://git-lfs": ("a Git LFS pointer", "fetch the file with `git lfs pull`"),
}
_FORMATS_READ = "give a library, executable, object, static archive, cubin, PTX, fatbin, wheel or folder"


def read_binaries(paths: Iterable[Path], packages: Iterable[str], progress: Progress) -> tuple[Binary, ...]:
    found = [read_binary(path, progress) for path in dict.fromkeys(paths)]
    found += (_read_package(name, progress) for name in dict.fromkeys(packages))
    # Two builds of one project have libraries of the same name, which a finding must tell apart.
    names = Counter(library.name for binary in found for library in binary.libraries)

    def distinct(library: Library, place: str) -> Library:
        in_full = place if Path(place).name == library.name else f"{place}/{library.name}"
        return library if names[library.name] == 1 else Library(in_full, library.units)

    return tuple(Binary(one.name, tuple(distinct(each, one.name) for each in one.libraries)) for one in found)


def read_binary(path: Path, progress: Progress) -> Binary:
    try:
        mode = path.stat().st_mode
    except OSError as failure:
        raise _unreadable(failure) from failure
    if stat.S_ISDIR(mode):
        return _binary(str(path), _file_contents(((file, path) for file in _walk(path)), progress))
    if not stat.S_ISREG(mode):
        raise AtlasError(common.UNREADABLE, f"{path}: not a regular file", "save it to a file first")
    with _whole(path) as span:
        return _named_file(span, path.name, progress)


def _read_package(name: str, progress: Progress) -> Binary:
    """The files of the distribution of this name and of the top-level module of this name. Neither is run."""
    from importlib import metadata
    from importlib.util import find_spec

    files: list[tuple[Path, Path]] = []
    distribution = next(iter(metadata.distributions(name=name)), None) if name.strip() else None
    if distribution:
        root = Path(str(distribution.locate_file("")))
        files += ((root / file, root) for file in distribution.files or ())
    # An editable install lists none of its files. For a dotted name, find_spec would import the parent.
    spec = find_spec(name) if name.isidentifier() and name != "__main__" else None
    if spec:
        for folder in map(Path, spec.submodule_search_locations or ()):
            files += ((file, folder.parent) for file in _walk(folder))
        if spec.has_location and spec.origin:
            files.append((Path(spec.origin), Path(spec.origin).parent))
    if not distribution and not spec:
        hint = "if it is in another environment, give its folder with --binary"
        raise AtlasError(codes.NO_PACKAGE, f"no package {name!r} is installed where Atlas is", hint)
    return _binary(name, _file_contents(files, progress))


def _named_file(span: Span, name: str, progress: Progress) -> Binary:
    if span.head(len(_ZIP)) == _ZIP:
        return _binary(span.name, _wheel_contents(span, "", progress))
    contents = read_contents(span) or _refuse(span)
    return Binary(span.name, (Library(name, tuple(contents.units)),) if contents.units else ())


def _refuse(span: Span) -> NoReturn:
    head = span.head(64)
    if len(head) < MAGIC_SIZE:
        raise damaged(span.name, f"it has only {len(head)} bytes")
    known = (described for magic, described in _OTHER_FORMATS.items() if head.startswith(magic))
    what, hint = next(known, ("in no format that holds CUDA code", _FORMATS_READ))
    raise AtlasError(codes.UNSUPPORTED_BINARY, f"{span.name}: this is {what}", hint)


def _walk(root: Path) -> Iterator[Path]:
    """Every file below `root`, in order. Linked folders come last, so that real names are met first."""
    seen = set(root.resolve().parents)  # a link that leads up would bring in all the root's neighbours
    pending, linked = [root], deque[Path]()
    while pending or linked:
        folder = pending.pop() if pending else linked.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as failure:
            raise _unreadable(failure) from failure
        pending += (Path(entry) for entry in reversed(entries) if entry.is_dir(follow_symlinks=False))
        for entry in entries:
            if entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112 (a barred link must not raise)
                linked.append(Path(entry))
            elif not entry.is_dir(follow_symlinks=False):
                yield Path(entry)


def _file_contents(files: Iterable[tuple[Path, Path]], progress: Progress) -> Iterator[tuple[str, Contents]]:
    """Each file comes with the folder that its name is relative to."""
    for path, root in _distinct(files):
        name = os.path.relpath(path, root)
        with _whole(path) as span:
            head = span.head(MAGIC_SIZE)
            if head.startswith(_ZIP) and path.suffix.lower() == ".whl":
                yield from _wheel_contents(span, f"{name}/", progress)
            elif may_hold_code(head, name.removesuffix(".gz")) and (contents := read_contents(span)):
                progress(f"reading {name}", None)
                yield name, contents


def _distinct(files: Iterable[tuple[Path, Path]]) -> Iterable[tuple[Path, Path]]:
    """The regular files, each once however many links lead to it, and by its real name if that is here."""
    distinct: dict[tuple[int, int], tuple[Path, Path]] = {}
    for path, root in files:
        try:
            status = path.stat()
        except PermissionError as failure:
            raise _unreadable(failure) from failure
        except OSError:
            continue  # a dangling link, or a file that a package lists and no longer has
        identity = (status.st_dev, status.st_ino)
        if stat.S_ISREG(status.st_mode) and (identity not in distinct or distinct[identity][0].is_symlink()):
            distinct[identity] = (path, root)
    return distinct.values()


def _wheel_contents(span: Span, prefix: str, progress: Progress) -> Iterator[tuple[str, Contents]]:
    from atlas_cli.formats.binaries.wheel import wheel_members  # zipfile would slow every other start

    for name, member in wheel_members(span, progress):
        if contents := read_contents(member):
            yield prefix + name, contents


def _binary(input_name: str, found: Iterable[tuple[str, Contents]]) -> Binary:
    """Loose images count as one library, because a program picks among them the ones for its GPU."""
    libraries: list[Library] = []
    loose: list[Unit] = []
    images = 0
    for name, contents in found:
        images += sum(len(unit.images) for unit in contents.units)
        if images > IMAGE_LIMIT:
            raise AtlasError(common.OVERSIZED, f"{input_name}: more images than the limit of {IMAGE_LIMIT:,}")
        if contents.loose:
            loose += (unit._replace(member=name) for unit in contents.units)
        elif contents.units:
            libraries.append(Library(name, tuple(contents.units)))
    if loose:
        names = {unit.member for unit in loose}
        name = str(loose[0].member) if len(names) == 1 else f"{len(names):,} loose images"
        libraries.append(Library(name, tuple(loose)))
    return Binary(input_name, tuple(libraries))


def _unreadable(failure: OSError) -> AtlasError:
    message = f"{failure.filename}: {failure.strerror}"
    return AtlasError(common.UNREADABLE, message, "check the path and its permissions")


@contextmanager
def _whole(path: Path) -> Iterator[Span]:
    if path.name.lower().endswith(".ptx.gz"):
        text = read_input(path, TABLE_LIMIT)
        yield Span(io.BytesIO(text), str(path), 0, len(text))
    else:
        with opened(path) as stream:
            yield Span(stream, str(path), 0, os.fstat(stream.fileno()).st_size)
