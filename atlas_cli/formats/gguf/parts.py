"""From the directories of a model's files to the model."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.ggml_types import BY_NUMBER
from atlas_cli.core.plan.model import Model, Tensor
from atlas_cli.formats.gguf.directory import MAX_TENSORS, Directory

MAX_PARTS = 4096
_PART_SUFFIX = re.compile(r"-\d{5}-of-\d{5}\.gguf[^/]*$", re.IGNORECASE)
_SAME_SPLIT = "fetch all parts again, from one upload"


@dataclass(frozen=True)
class Part:
    directory: Directory
    file_bytes: int | None  # None for a pipe, or a server that does not say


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


def join_parts(parts: Iterator[Part], count: int, source: str) -> Model:
    """`parts` are in order. Each is checked before the next is asked for."""
    seen: list[Part] = []
    tensors: dict[str, Tensor] = {}
    for index, part in enumerate(parts):
        directory = part.directory
        if split_place(directory) != (index, count):
            message = f"{directory.source}: its metadata does not say that it is part {index + 1} of {count}"
            raise AtlasError(codes.BAD_SPLIT, message, _SAME_SPLIT)
        if repeated := next((tensor.name for tensor in directory.tensors if tensor.name in tensors), None):
            message = f"{directory.source}: the tensor {repeated} is in an earlier part too"
            raise AtlasError(codes.BAD_SPLIT, message, _SAME_SPLIT)
        sized = _sized(part)
        tensors |= {tensor.name: tensor for tensor in sized}
        if len(tensors) > MAX_TENSORS:
            raise AtlasError(
                OVERSIZED, f"{source}: more tensors than the limit of {MAX_TENSORS:,}", _SAME_SPLIT
            )
        # Only the first part's metadata describes the model.
        seen.append(
            replace(
                part, directory=replace(directory, tensors=sized, metadata={} if seen else directory.metadata)
            )
        )
    model = Model(source, seen[0].directory.metadata, tuple(tensors.values()))
    _check_whole(model)
    return replace(model, warnings=(*_incomplete(seen, source), *_unknown_types(model)))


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


def _sized(part: Part) -> tuple[Tensor, ...]:
    """The tensors, with those of an unknown type measured by the room that the file gives them."""
    directory = part.directory
    room = {start: end - start for start, end in pairwise(sorted(set(directory.offsets)))}
    placed = list(zip(directory.tensors, directory.offsets, strict=True))
    # The last tensor has no successor. The largest of its type gives the rate with the least padding.
    samples = {
        tensor.type_number: (room[offset], tensor.elements)
        for tensor, offset in sorted(placed, key=lambda pair: pair[0].elements)
        if offset in room and tensor.elements
    }

    def measured(tensor: Tensor, offset: int) -> int | None:
        if offset in room:
            return room[offset]
        if sample := samples.get(tensor.type_number):
            return -(-tensor.elements * sample[0] // sample[1])
        rest = (part.file_bytes or 0) - directory.data_start - offset
        return rest if rest > 0 else None

    return tuple(
        tensor if tensor.stored_bytes is not None else replace(tensor, stored_bytes=measured(tensor, offset))
        for tensor, offset in placed
    )


def _incomplete(parts: Sequence[Part], source: str) -> Iterator[Notice]:
    present = expected = 0
    for part in parts:
        directory = part.directory
        if part.file_bytes is not None:
            placed = zip(directory.tensors, directory.offsets, strict=True)
            needed = max((offset + (tensor.stored_bytes or 1) for tensor, offset in placed), default=0)
            expected += needed
            present += min(max(part.file_bytes - directory.data_start, 0), needed)
    if present < expected:
        state = "header only, with no tensor data"
        if present:
            state = f"partly downloaded, with {present:,} of {expected:,} bytes of tensor data"
        yield codes.INCOMPLETE.notice(f"{source}: {state}; the plan is for the whole model")


def _unknown_types(model: Model) -> Iterator[Notice]:
    unknown = Counter(tensor.type_name for tensor in model.tensors if tensor.type_number not in BY_NUMBER)
    if unknown:
        listed = ", ".join(f"{count} of {name}" for name, count in unknown.most_common(8))
        yield codes.UNKNOWN_TYPE.notice(
            f"{model.source}: tensors of a type that Atlas does not know ({listed}); their sizes as stored"
            " are taken from the file's layout, padding included"
        )
