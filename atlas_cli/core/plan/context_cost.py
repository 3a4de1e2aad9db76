"""What a context of any length costs in bytes."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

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

_CELL_STEP = 256  # llama.cpp allocates cells in multiples of this
_MICRO_BATCH = 512  # its default n_ubatch, which a sliding layer holds on top of its window
_STATE_ELEMENT_BYTES = 4


@dataclass(frozen=True)
class ContextCost:
    token_bytes: Mapping[int, int] = field(default_factory=dict)  # by window; 0 is the whole context
    recurrent_bytes: int = 0
    sequences: int = 1
    step: int = 1

    def kv_bytes(self, context: int) -> int:
        """For `context` tokens, shared evenly among the sequences."""
        if context == 0:
            return 0
        cells = round_up(max(round_up(context, self.step) // self.sequences, 1), self.step)
        return self.sequences * sum(
            size * (min(cells, round_up(window + _MICRO_BATCH, self.step)) if window else cells)
            for window, size in self.token_bytes.items()
        )

    def longest_context(self, room: int) -> int | None:
        """The most tokens whose cache fits in `room` bytes, or None if any number does."""
        beyond = 2 * LARGEST
        if self.kv_bytes(beyond) <= room:
            return None
        return bisect_right(range(1, beyond), room, key=self.kv_bytes)


def given_cost(bytes_per_token: int) -> ContextCost:
    return ContextCost({0: bytes_per_token})


def derived_cost(layout: CacheLayout, sequences: int, kv_type: str, swa_full: bool) -> ContextCost:
    """As llama.cpp allocates it, with flash attention and a cache for each sequence."""
    token_bytes: Counter[int] = Counter()
    for layer in layout.kv_layers:
        head = _head_bytes(layer.key_size, kv_type) + _head_bytes(layer.value_size, kv_type)
        token_bytes[0 if swa_full else layer.window] += layer.heads * head
    state = layout.recurrent_layers * layout.state_elements * _STATE_ELEMENT_BYTES
    return ContextCost(token_bytes, sequences * state, sequences, _CELL_STEP)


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
