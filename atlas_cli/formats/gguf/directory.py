"""One GGUF file's header, metadata and tensor directory (ggml's docs/gguf.md)."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.ggml_types import BY_NUMBER, GgmlType
from atlas_cli.core.plan.model import Tensor, Value
from atlas_cli.core.plan.sizes import round_up
from atlas_cli.formats.gguf.cursor import Cursor
from atlas_cli.formats.gguf.lookalikes import SIGNATURE_BYTES, not_gguf
from atlas_cli.formats.gguf.metadata import read_metadata, read_name

MAX_TENSORS = 65_536
MAX_NAME_BYTES = 256  # ggml's own limit is 64
MAX_DIMENSIONS = 4
MAX_ELEMENTS = 2**40
_MAX_TYPE_NUMBER = 4095  # forks of llama.cpp number their types in the hundreds
_MAX_OFFSET = 2**50
_DEFAULT_ALIGNMENT = 32


@dataclass(frozen=True)
class Directory:
    source: str
    metadata: Mapping[str, Value]
    tensors: tuple[Tensor, ...]
    offsets: tuple[int, ...]  # of each tensor, from `data_start`
    data_start: int
    is_big_endian: bool
    file_bytes: int | None = None  # None for a pipe, or a server that does not say


def read_directory(chunks: Iterator[bytes], source: str) -> Directory:
    """Takes no more chunks than the directory needs."""
    cursor = Cursor(chunks, source)
    _read_signature(cursor)
    tensor_count, key_count = cursor.unpack("QQ")
    cursor.check_limit(tensor_count, MAX_TENSORS, "tensors")
    metadata = read_metadata(cursor, key_count)
    alignment = metadata.get("general.alignment", _DEFAULT_ALIGNMENT)
    if not isinstance(alignment, int) or alignment < 1 or alignment.bit_count() != 1:
        raise cursor.corrupt("general.alignment is not a power of two")
    tensors: dict[str, Tensor] = {}
    offsets = []
    for _ in range(tensor_count):
        tensor = _read_tensor(cursor)
        if tensor.name in tensors:
            raise cursor.corrupt(f"the tensor {tensor.name} comes twice")
        tensors[tensor.name] = tensor
        offsets.append(cursor.number("Q", _MAX_OFFSET, f"bytes before {tensor.name}"))
    data_start = round_up(cursor.position, alignment)
    return Directory(
        source, metadata, tuple(tensors.values()), tuple(offsets), data_start, cursor.byte_order == ">"
    )


def _read_signature(cursor: Cursor) -> None:
    start = cursor.peek(SIGNATURE_BYTES)
    if not start.startswith(b"GGUF"):
        raise not_gguf(cursor.source, start)
    cursor.skip(4)
    # Nothing marks the byte order but this small number, which read the wrong way is huge.
    field = cursor.take(4)
    version, cursor.byte_order = min(
        (int.from_bytes(field, "little"), "<"), (int.from_bytes(field, "big"), ">")
    )
    if version not in (2, 3):
        message = f"{cursor.source}: GGUF version {version}, and Atlas reads versions 2 and 3"
        raise AtlasError(
            codes.NOT_GGUF, message, "convert the model again" if version < 2 else "upgrade Atlas"
        )


def _read_tensor(cursor: Cursor) -> Tensor:
    name = read_name(cursor, MAX_NAME_BYTES, "tensor name")
    rank = cursor.number("I", MAX_DIMENSIONS, f"dimensions in {name}")
    *shape, type_number = cursor.unpack(f"{rank}QI")
    elements = math.prod(shape)
    cursor.check_limit(max([elements, *shape]), MAX_ELEMENTS, f"elements in {name}")
    if type_number > _MAX_TYPE_NUMBER:
        raise cursor.corrupt(f"the tensor {name} has type {type_number:,}, which is not a tensor type")
    kind = BY_NUMBER.get(type_number) or _newer_type(type_number)
    if kind is None:
        return Tensor(name, tuple(shape), f"type {type_number}", None)
    row = shape[0] if shape else 1
    if row % kind.block_elements:
        raise cursor.corrupt(
            f"the rows of {name} are {row} long, which is no multiple of {kind.name}'s {kind.block_elements}"
        )
    return Tensor(name, tuple(shape), kind.name, kind.bytes_of(elements))


def _newer_type(number: int) -> GgmlType | None:
    """The installed `gguf` package may be newer than this release."""
    from gguf import GGML_QUANT_SIZES

    kind = next((kind for kind in GGML_QUANT_SIZES if kind == number), None)
    return None if kind is None else GgmlType(number, kind.name, *GGML_QUANT_SIZES[kind])
