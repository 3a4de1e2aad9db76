"""GGUF directories for tests: made-up ones, byte by byte, and the shared ones unpacked."""

import gzip
import math
import os
import shutil
import struct
import tomllib
from typing import NamedTuple

from atlas_cli.core.plan.ggml_types import BY_NAME, BY_NUMBER

STRING, ARRAY = 8, 9
_SCALARS = {bool: (7, "?"), int: (4, "I"), float: (6, "f")}
_ALIGNMENT = 32

SMALL = {
    "block_count": 4,
    "context_length": 8192,
    "embedding_length": 256,
    "attention.head_count": 4,
    "attention.head_count_kv": 2,
}
SMALL_KV_BYTES_PER_TOKEN = 4 * 2 * (64 + 64) * 2


class Raw(NamedTuple):
    """A metadata value as it stands in the file, for those that no writer would make."""

    kind: int
    payload: bytes


class Entry(NamedTuple):
    name: str
    shape: tuple
    kind: str | int = "F16"  # a number for a type that Atlas does not know
    stored_bytes: int | None = None


def string(text, order="<"):
    return struct.pack(order + "Q", len(text.encode())) + text.encode()


def _value(value, order):
    if isinstance(value, Raw):
        return value
    if isinstance(value, str):
        return STRING, string(value, order)
    if isinstance(value, list):
        items = [_value(item, order) for item in value]
        return ARRAY, struct.pack(order + "IQ", items[0][0], len(items)) + b"".join(raw for _, raw in items)
    kind, layout = _SCALARS[type(value)]
    return kind, struct.pack(order + layout, value)


def encode(metadata, tensors=(), *, version=3, order="<"):
    """The bytes before the tensor data, and how many bytes of data should follow."""
    pieces = [b"GGUF", struct.pack(order + "IQQ", version, len(tensors), len(metadata))]
    for key, value in metadata.items():
        kind, payload = _value(value, order)
        pieces += [string(key, order), struct.pack(order + "I", kind), payload]
    offset = 0
    for name, shape, kind, stored in tensors:
        number = BY_NAME[kind].number if isinstance(kind, str) else kind
        fields = struct.pack(f"{order}I{len(shape)}QIQ", len(shape), *shape, number, offset)
        pieces += [string(name, order), fields]
        offset += BY_NUMBER[number].bytes_of(math.prod(shape)) if stored is None else stored
        offset += -offset % _ALIGNMENT
    head = b"".join(pieces)
    return head + bytes(-len(head) % _ALIGNMENT), offset


def metadata_of(architecture, keys):
    """A key whose value is None is left out."""
    named = {f"{architecture}.{key}": value for key, value in keys.items() if value is not None}
    return {"general.architecture": architecture, **named}


def write_file(path, metadata, tensors, **options):
    """A complete file, whose data is a hole."""
    head, data_bytes = encode(metadata, tensors, **options)
    path.write_bytes(head)
    os.truncate(path, len(head) + data_bytes)
    return path


def write_model(path, architecture="llama", keys=SMALL, tensors=None, **options):
    return write_file(path, metadata_of(architecture, keys), tensors or transformer(), **options)


def write_split(folder, count=3, extra=None):
    """The small model as llama-gguf-split would cut it. `extra` is more metadata for the first part."""
    tensors, paths = transformer(), []
    for index in range(count):
        metadata = metadata_of("llama", SMALL) | (extra or {}) if index == 0 else {}
        metadata |= {"split.no": index, "split.count": count, "split.tensors.count": len(tensors)}
        path = folder / f"small-{index + 1:05}-of-{count:05}.gguf"
        paths.append(write_file(path, metadata, tensors[index::count]))
    return paths


def transformer(layers=4, width=256, *, experts=0, fused=False, tied=False, kind="F16"):
    attention = {"attn_q": (width, width), "attn_k": (width, 128), "attn_v": (width, 128)}
    block = ({"attn_qkv": (width, width + 256)} if fused else attention) | {"attn_output": (width, width)}
    suffix, depth = ("_exps", (experts,)) if experts else ("", ())
    block |= {f"ffn_{name}{suffix}": (width, 512, *depth) for name in ("gate", "up")}
    block |= {f"ffn_down{suffix}": (512, width, *depth), "attn_norm": (width,), "ffn_norm": (width,)}
    block |= {"ffn_gate_inp": (width, experts)} if experts else {}
    shapes = {"token_embd": (width, 1000), "output_norm": (width,)} | (
        {} if tied else {"output": (width, 1000)}
    )
    shapes |= {f"blk.{layer}.{name}": shape for layer in range(layers) for name, shape in block.items()}
    return [
        Entry(f"{name}.weight", shape, kind if len(shape) > 1 else "F32") for name, shape in shapes.items()
    ]


def shared_models(shared):
    return tomllib.loads((shared / "gguf" / "manifest.toml").read_text())["models"]


def unpack(shared, entry, folder):
    """The complete, sparse files of a shared model."""
    paths = [folder / part["name"] for part in entry["files"]]
    for path, part in zip(paths, entry["files"], strict=True):
        with gzip.open(shared / "gguf" / f"{path.name}.head.gz") as head, path.open("wb") as file:
            shutil.copyfileobj(head, file)
        os.truncate(path, part["file_bytes"])
    return paths
