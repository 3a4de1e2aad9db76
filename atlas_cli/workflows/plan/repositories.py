"""Finding the GGUF models of a folder or of a repository on the hub."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from atlas_cli.core.codes import OVERSIZED, USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.ranking import left_out
from atlas_cli.core.progress import Progress
from atlas_cli.core.words import listed
from atlas_cli.workflows.plan import hub
from atlas_cli.workflows.plan.models import Location, load_model, resolve

_MAX_MODELS = 256
_MOST_NAMED = 40
_READERS = 8  # at once, of a server
_ENDING = re.compile(r"(-\d{5}-of-\d{5})?\.gguf$", re.IGNORECASE)
# Projectors and draft heads are published beside a model.
_COMPANION = re.compile(r"(mmproj|(^|/)(mtp|eagle3|dflash)-)[^/]*$", re.IGNORECASE)
_BARE_REPOSITORY = re.compile(r"[\w-]+/[\w.-]+(?<!\.gguf)(:[\w.-]+)?")  # as llama-server's -hf takes it
_QUANTIZATION = re.compile(
    r"(?<![a-z0-9])(UD-)?([IT]?Q\d(_[a-z0-9]{1,3})+|B?FP?(16|32)|(MX|NV)FP4(_MOE)?)(?![a-z0-9])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Found:
    """The models at a location: one that was named, or several to rank, by the names that pick them."""

    models: Mapping[str, Model]
    ranked: bool = False
    warnings: tuple[Notice, ...] = ()


def find_models(location: Location, progress: Progress) -> Found:
    place, tag = resolve(location), None
    if isinstance(place, hub.HubName) and not place.is_file:
        if not hub.is_offline():
            from atlas_cli.workflows.plan.remote_models import repository_files

            name, paths = place, repository_files(place, progress)
            return _load(name, paths, name.tag, lambda path: replace(name, path=path, tag=None), progress)
        tag = place.tag
        place = hub.cached_path(place)
    elif isinstance(place, Path) and ":" in place.name and not os.path.lexists(place):
        stem, _, tag = place.name.rpartition(":")
        place = place.parent / stem
    if isinstance(place, Path) and os.path.isdir(place):  # noqa: PTH112 - Path.is_dir raises where it may not look
        return _load(place, _local_files(place), tag, place.joinpath, progress)
    try:
        return Found({"": load_model(location, progress)})
    except AtlasError as failure:
        if (
            isinstance(place, Path)
            and _BARE_REPOSITORY.fullmatch(str(location))
            and not os.path.lexists(place.parent)
        ):
            raise AtlasError(
                failure.cause, failure.message, f"for the hub, write hf://{location}"
            ) from failure
        raise


def _local_files(folder: Path) -> Iterable[str]:
    """Split models are kept in folders of their own, so the walk goes two levels down."""
    for root, folders, files in os.walk(folder, followlinks=True):
        below = Path(root).relative_to(folder)
        folders[:] = [name for name in folders if not name.startswith(".") and len(below.parts) < 2]
        yield from (str(below / name) for name in files if not name.startswith("."))


def _load(
    place: object,
    paths: Iterable[str],
    tag: str | None,
    locate: Callable[[str], Path | hub.HubName],
    progress: Progress,
) -> Found:
    from concurrent.futures import CancelledError, ThreadPoolExecutor

    files = _named(paths)
    if not files:
        hint = "plan a GGUF of the model; llama.cpp's convert_hf_to_gguf.py makes one"
        raise AtlasError(codes.NO_MODEL, f"{place}: holds no GGUF model", hint)
    if tag is not None:
        return Found({tag: load_model(locate(_picked(place, files, tag)), progress)})
    if len(files) > _MAX_MODELS:
        message = f"{place}: {len(files):,} GGUF models, where the limit is {_MAX_MODELS}"
        raise AtlasError(OVERSIZED, message, "name a folder or a file of it")
    models, failures, abandoned = {}, [], False

    def report(phase: str, fraction: float | None) -> None:
        """Also ends the other readers after a failure or Ctrl-C, as Python would wait for them."""
        if abandoned:
            raise CancelledError
        progress(phase, fraction)

    pool = ThreadPoolExecutor(_READERS if isinstance(place, hub.HubName) else 1)
    try:
        reads = {name: pool.submit(load_model, locate(path), report) for name, path in files.items()}
        for done, (name, read) in enumerate(reads.items()):
            progress(f"reading the directories of {len(files)} files", done / len(files))
            try:
                models[name] = read.result()
            except AtlasError as failure:
                if failure.cause == codes.FETCH_FAILED:  # the file may well be the best
                    raise
                failures.append(failure)
    finally:
        abandoned = True
        pool.shutdown(wait=False, cancel_futures=True)
    models = {name: model for name, model in models.items() if not model.is_projector}
    if not models:
        raise failures[0] if failures else AtlasError(codes.NO_MODEL, f"{place}: holds only projectors")
    return Found(models, ranked=True, warnings=tuple(map(left_out, failures)))


def _named(paths: Iterable[str]) -> dict[str, str]:
    """The first part of each model, under its quantization, or its whole name where that is not unique."""
    firsts: dict[str, str] = {}
    for path in sorted(filter(_ENDING.search, paths)):
        firsts.setdefault(_ENDING.sub("", path), path)
    marks = {stem: _quantization(stem) for stem in firsts if _is_model(stem)}
    uses = Counter(marks.values())
    return {mark if uses[mark] == 1 else stem: firsts[stem] for stem, mark in marks.items()}


def _is_model(stem: str) -> bool:
    """A model that was made with an importance matrix may say so in its name, beside its quantization."""
    name = stem.rpartition("/")[2].lower()
    is_matrix = name.startswith("imatrix") or (name.endswith("imatrix") and not _QUANTIZATION.search(name))
    return not (is_matrix or _COMPANION.search(stem))


def _quantization(stem: str) -> str:
    marks = [match[0].upper() for match in _QUANTIZATION.finditer(stem)]
    return marks[-1] if marks else stem


def _picked(place: object, files: Mapping[str, str], tag: str) -> str:
    """The file of that name, or else the only one that has it as a whole word."""
    word = re.compile(rf"(^|[-./_]){re.escape(tag)}[-./]", re.IGNORECASE)
    exact = [name for name in files if name.lower() == tag.lower()]
    names = exact or [name for name, path in files.items() if word.search(path)]
    if len(names) == 1:
        return files[names[0]]
    if names:
        message = f"{place}: {tag} could be {listed([files[name] for name in names], _MOST_NAMED)}"
        raise AtlasError(USAGE, message, "name the file")
    raise AtlasError(
        codes.NO_MODEL, f"{place}: holds no {tag} file", f"use one of {listed(files, _MOST_NAMED)}"
    )
