"""What a context of any length costs in bytes."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.cache_layout import CacheLayout
from atlas_cli.core.plan.ggml_types import BY_NAME
from atlas_cli.core.plan.sizes import LARGEST, round_up

# A Bfp8_b tile holds 32 rows of 32 elements in 1,088 bytes, so a row costs what a Q8_0 block does.
KV_TYPES = {
    name: BY_NAME[name.upper()]
    for name in ("f32", "f16", "bf16", "q8_0", "q5_1", "q5_0", "q4_1", "q4_0", "iq4_nl")
} | {"bfp8": BY_NAME["Q8_0"]}

DEFAULT_KV_TYPE = "f16"
DEFAULT_UBATCH = 512  # llama.cpp's micro-batch
CELL_STEP = 256  # llama.cpp allocates cells in multiples of this
_STATE_ELEMENT_BYTES = 4


@dataclass(frozen=True)
class CacheOptions:
    """The settings of llama.cpp that size its caches."""

    sequences: int = 1
    kv_type: str = DEFAULT_KV_TYPE
    swa_full: bool = False
    ubatch: int = DEFAULT_UBATCH
    unified: bool = False  # the sequences share one cache, so each may use all of the context
    flash_attention: bool = True


class CacheSpan(NamedTuple):
    """How much of the context a cache holds."""

    window: int = 0  # 0 is the whole context
    ratio: int = 1  # tokens to a cell


@dataclass(frozen=True)
class ContextCost:
    cell_bytes: Mapping[CacheSpan, Mapping[int, int]] = field(default_factory=dict)  # by span, then by layer
    state_bytes: Mapping[int, int] = field(default_factory=dict)  # by layer, for all sequences
    options: CacheOptions = CacheOptions()
    step: int = 1
    shareable: bool = True

    @property
    def streams(self) -> int:
        """How many caches the sequences have between them."""
        return 1 if self.options.unified and self.shareable else self.options.sequences

    @property
    def recurrent_bytes(self) -> int:
        return sum(self.state_bytes.values())

    def cells(self, context: int, span: CacheSpan) -> int:
        """The cells of one stream, when the sequences have `context` tokens between them."""
        if context == 0:
            return 0
        options = self.options
        shares = 1 if options.unified else options.sequences
        cells = round_up(max(round_up(context, self.step) // shares, 1), self.step)
        if span.window and not options.swa_full:
            held = span.window * (options.sequences // self.streams) + options.ubatch
            cells = min(cells, round_up(held, self.step))
        return round_up(-(-cells // span.ratio), self.step)

    def layer_bytes(self, context: int) -> Counter[int]:
        """The KV cache and the recurrent state of each layer."""
        sizes = Counter(self.state_bytes)
        for span, layers in self.cell_bytes.items():
            cells = self.streams * self.cells(context, span)
            sizes.update({layer: cells * size for layer, size in layers.items()})
        return sizes

    def kv_bytes(self, context: int) -> int:
        return self.streams * sum(
            self.cells(context, span) * sum(layers.values()) for span, layers in self.cell_bytes.items()
        )


def longest_context(fits: Callable[[int], bool]) -> int | None:
    """The most tokens that fit, or None if any number does."""
    beyond = 2 * LARGEST
    if fits(beyond):
        return None
    too_long = 1
    while fits(too_long):  # doubling first spares the bisection most of its 61 steps
        too_long = min(too_long * 64, beyond)
    return bisect_left(range(1, too_long), True, key=lambda context: not fits(context))


def given_cost(bytes_per_token: int, layers: int, options: CacheOptions) -> ContextCost:
    """The caller's own figure, spread evenly over the layers."""
    shares = {layer: (bytes_per_token + layer) // layers for layer in range(layers)}
    return ContextCost({CacheSpan(): shares}, options=options)


def derived_cost(layout: CacheLayout, options: CacheOptions) -> ContextCost:
    """As llama.cpp allocates it."""
    widest = max((cache.heads * cache.value_size for cache in layout.kv_layers), default=0)
    cell_bytes: defaultdict[CacheSpan, Counter[int]] = defaultdict(Counter)
    for cache in layout.kv_layers:
        keys = cache.heads * _head_bytes(cache.key_size, options.kv_type)
        values = cache.heads * _head_bytes(cache.value_size, options.kv_type)
        if values and not (options.flash_attention or cache.is_indexer):
            # Transposed values are all as wide as the widest.
            values = _head_bytes(widest, options.kv_type)
        cell_bytes[CacheSpan(cache.window, cache.ratio)][cache.layer] += keys + values
    element_bytes = options.sequences * _STATE_ELEMENT_BYTES
    states = {layer: elements * element_bytes for layer, elements in layout.recurrent_layers.items()}
    return ContextCost(dict(cell_bytes), states, options, CELL_STEP, layout.shareable)


def _head_bytes(size: int, kv_type: str) -> int:
    kind = KV_TYPES[kv_type]
    # A tile is padded. A ggml block is not, and llama.cpp refuses to start.
    if size % kind.block_elements and kv_type != "bfp8":
        raise AtlasError(
            codes.USAGE,
            f"--kv-type {kv_type} needs heads that are a multiple of {kind.block_elements} long,"
            f" and this model's are {size}",
            "use --kv-type f16",
        )
    return kind.bytes_of(round_up(size, kind.block_elements))
