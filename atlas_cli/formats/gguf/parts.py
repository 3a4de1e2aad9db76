"""From the directories of a model's files to the model."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.model import Model, Tensor, Value
from atlas_cli.formats.gguf.directory import MAX_TENSORS, Directory

MAX_PARTS = 4096
_PART_SUFFIX = re.compile(r"-\d{5}-of-\d{5}\.gguf[^/]*$", re.IGNORECASE)
_SAME_SPLIT = "fetch all parts again, from one upload"


def split_place(directory: Directory) -> tuple[int, int]:
    """Which part this is, from 0, and of how many."""
    index, count = directory.metadata.get("split.no", 0), directory.metadata.get("split.count") or 1
    if isinstance(index, int) and isinstance(count, int) and 0 <= index < count <= MAX_PARTS:
        return index, count
    message = f"{directory.source}: split.no and split.count do not name one of at most {MAX_PARTS:,} parts"
    raise AtlasError(codes.BAD_SPLIT, message, _SAME_SPLIT)


def part_name(name: str, index: int, count: int) -> str:
    """The name that llama-gguf-split gives another part of the same model."""
    suffix = _PART_SUFFIX.search(name)
    if suffix is None:
        raise AtlasError(
            codes.BAD_SPLIT,
            f"{name}: one of {count} parts, but its name does not lead to the others",
            f"name the parts NAME-00001-of-{count:05}.gguf and so on",
        )
    return f"{name[: suffix.start()]}-{index + 1:05}-of-{count:05}.gguf"


def join_parts(parts: Iterator[Directory], count: int, source: str) -> Model:
    """`parts` are in order. Each is checked before the next is asked for."""
    metadata: Mapping[str, Value] = {}
    tensors: dict[str, Tensor] = {}
    unknown: Counter[str] = Counter()
    present = expected = 0
    is_big_endian = False
    for index, directory in enumerate(parts):
        _check_part(directory, (index, count), tensors)
        metadata = metadata or directory.metadata  # only the first part's describes the model
        is_big_endian |= directory.is_big_endian
        unknown.update(tensor.type_name for tensor in directory.tensors if tensor.stored_bytes is None)
        sized = _sized(directory)
        tensors |= {tensor.name: tensor for tensor in sized}
        if directory.file_bytes is not None:
            ends = (
                at + (tensor.stored_bytes or 0) for tensor, at in zip(sized, directory.offsets, strict=True)
            )
            needed = max(ends, default=0)
            expected += needed
            present += min(max(directory.file_bytes - directory.data_start, 0), needed)
    warnings = (*_incomplete(source, present, expected), *_unknown_types(source, unknown))
    model = Model(source, metadata, tuple(tensors.values()), warnings, is_big_endian)
    _check_whole(model)
    return model


def _check_part(directory: Directory, place: tuple[int, int], earlier: Collection[str]) -> None:
    source = directory.source
    if split_place(directory) != place:
        message = f"{source}: its metadata does not say that it is part {place[0] + 1} of {place[1]}"
        raise AtlasError(codes.BAD_SPLIT, message, _SAME_SPLIT)
    if repeated := next((tensor.name for tensor in directory.tensors if tensor.name in earlier), None):
        raise AtlasError(
            codes.BAD_SPLIT, f"{source}: the tensor {repeated} is in an earlier part too", _SAME_SPLIT
        )
    if len(earlier) + len(directory.tensors) > MAX_TENSORS:
        message = f"{source}: the parts hold more tensors than the limit of {MAX_TENSORS:,}"
        raise AtlasError(OVERSIZED, message, _SAME_SPLIT)


def _check_whole(model: Model) -> None:
    declared = model.metadata.get("split.tensors.count")
    if declared and declared != len(model.tensors):
        message = (
            f"{model.source}: the parts hold {len(model.tensors)} tensors, and the first declares {declared}"
        )
        raise AtlasError(codes.BAD_SPLIT, message, _SAME_SPLIT)
    kind = model.general("type")
    if kind in ("adapter", "imatrix"):
        message = f"{model.source}: not a model: its general.type is {kind!r}"
        raise AtlasError(codes.NOT_GGUF, message, "plan the model that it belongs to")
    if not model.tensors:
        message = f"{model.source}: not a model: it has no tensors, as in a vocabulary-only file"
        raise AtlasError(codes.NOT_GGUF, message, "plan the file that holds the weights")


def _sized(directory: Directory) -> tuple[Tensor, ...]:
    """The tensors, with those of an unknown type measured by the room that the file gives them."""
    room = {start: end - start for start, end in pairwise(sorted(set(directory.offsets)))}
    placed = list(zip(directory.tensors, directory.offsets, strict=True))
    # The last tensor has no successor. The largest of its type gives the rate with the least padding.
    samples = {
        tensor.type_name: (room[offset], tensor.elements)
        for tensor, offset in sorted(placed, key=lambda pair: pair[0].elements)
        if offset in room and tensor.elements
    }

    def measured(tensor: Tensor, offset: int) -> int | None:
        if offset in room:
            return room[offset]
        if sample := samples.get(tensor.type_name):
            return -(-tensor.elements * sample[0] // sample[1])
        rest = (directory.file_bytes or 0) - directory.data_start - offset
        return rest if rest > 0 else None

    return tuple(
        tensor if tensor.stored_bytes is not None else replace(tensor, stored_bytes=measured(tensor, offset))
        for tensor, offset in placed
    )


def _incomplete(source: str, present: int, expected: int) -> Iterator[Notice]:
    if present < expected:
        state = "header only, with no tensor data"
        if present:
            state = f"partly downloaded, with {present:,} of {expected:,} bytes of tensor data"
        yield codes.INCOMPLETE.notice(f"{source}: {state}; the plan is for the whole model")


def _unknown_types(source: str, unknown: Counter[str]) -> Iterator[Notice]:
    if unknown:
        listed = ", ".join(f"{count} of {name}" for name, count in unknown.most_common(8))
        yield codes.UNKNOWN_TYPE.notice(
            f"{source}: tensors of a type that Atlas does not know ({listed}); their sizes as stored"
            " are taken from the file's layout, padding included"
        )
