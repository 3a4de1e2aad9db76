"""A model as its GGUF directory describes it."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.plan import codes

MAX_LAYERS = 4096
_LARGEST_NUMBER = 2**32 - 1
_UNQUANTIZED = {"F32", "F16", "BF16"}
_LAYER = re.compile(r"blk\.(\d{1,9})\.")

# None stands for a value that no plan needs and the reader passed over, such as a vocabulary.
Value = int | float | str | tuple[int, ...] | None


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: tuple[int, ...]  # the row length first
    type_name: str
    stored_bytes: int | None  # None when neither its type nor the file gives it

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def is_quantized(self) -> bool:
        return self.type_name not in _UNQUANTIZED

    @property
    def layer(self) -> int | None:
        match = _LAYER.match(self.name)
        return int(match[1]) if match else None


@dataclass(frozen=True)
class Model:
    """The keys that its methods take are those below the architecture's name, as in `block_count`."""

    source: str
    metadata: Mapping[str, Value]
    tensors: tuple[Tensor, ...]
    warnings: tuple[Notice, ...] = ()
    is_big_endian: bool = False
    path: str = ""  # of its first part on the user's disk, once it is downloaded
    download: tuple[tuple[str, ...], ...] = ()  # the commands that fetch it, if it is on a server
    neighbours: frozenset[str] = frozenset()  # the names in its folder on disk, in lower case

    @property
    def architecture(self) -> str:
        return self.general("architecture") or "unknown"

    @property
    def is_projector(self) -> bool:
        return self.architecture == "clip"

    @property
    def parameter_count(self) -> int:
        return sum(tensor.elements for tensor in self.tensors)

    @cached_property
    def main_type(self) -> str:
        """The type that holds the most parameters."""
        elements: Counter[str] = Counter()
        for tensor in self.tensors:
            elements[tensor.type_name] += tensor.elements
        return elements.most_common(1)[0][0]

    @property
    def is_quantized(self) -> bool:
        return self.main_type not in _UNQUANTIZED

    @property
    def trained_context(self) -> int | None:
        length = self.value("context_length")
        return length if isinstance(length, int) and length > 0 else None

    @property
    def layer_count(self) -> int:
        count = self.number("block_count")
        if not 1 <= count <= MAX_LAYERS:
            raise self.bad_key("block_count", f"is {count:,}, not between 1 and {MAX_LAYERS:,}")
        return count

    @cached_property
    def depth(self) -> int:
        """The layer count, from the tensors where the metadata has none to use."""
        count = self.value("block_count")
        if isinstance(count, int) and 1 <= count <= MAX_LAYERS:
            return count
        return min(max((tensor.layer or 0 for tensor in self.tensors), default=0) + 1, MAX_LAYERS)

    def general(self, key: str) -> str | None:
        text = self.metadata.get(f"general.{key}")
        return text if isinstance(text, str) else None

    def value(self, key: str, default: Value = None) -> Value:
        return self.metadata.get(f"{self.architecture}.{key}", default)

    def has(self, key: str) -> bool:
        return f"{self.architecture}.{key}" in self.metadata

    def number(self, key: str, default: int | None = None) -> int:
        """A count. Without a default, the key must be there."""
        return self._count(key, self.value(key, default))

    def per_layer(self, key: str, default: int | None = None) -> tuple[int, ...]:
        """A count for each layer, which the file gives as an array or once for all."""
        value = self.value(key, default)
        if not isinstance(value, tuple):
            return (self._count(key, value),) * self.layer_count
        if len(value) != self.layer_count:
            raise self.bad_key(key, f"has {len(value)} entries for {self.layer_count} layers")
        return tuple(self._count(key, entry) for entry in value)

    def largest(self, key: str) -> int:
        """The largest count of a key that may be an array, or 0 if it is missing."""
        value = self.value(key, 0)
        return max(
            (self._count(key, each) for each in (value if isinstance(value, tuple) else [value])), default=0
        )

    def marked_layers(self, key: str) -> set[int]:
        """The layers whose flag is set. An array may stop short of the prediction layers."""
        value = self.value(key)
        trunk = self.layer_count - self.number("nextn_predict_layers", 0)
        flags = value if isinstance(value, tuple) and len(value) == trunk else self.per_layer(key)
        return {layer for layer, flag in enumerate(flags) if flag}

    def bad_key(self, key: str, fault: str) -> AtlasError:
        cause = codes.BAD_METADATA if self.has(key) else codes.MISSING_METADATA
        name = f"{self.architecture}.{key}" if self.general("architecture") else "general.architecture"
        message = f"{self.source}: the key {name} {fault}"
        return AtlasError(cause, message, "convert the model again")

    def _count(self, key: str, value: Value) -> int:
        if isinstance(value, int) and 0 <= value <= _LARGEST_NUMBER:
            return value
        raise self.bad_key(key, "is not a 32-bit count" if self.has(key) else "is missing")
