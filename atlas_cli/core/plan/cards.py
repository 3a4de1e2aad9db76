"""The cards that a plan can name."""

import re
from dataclasses import dataclass
from typing import Literal

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.catalogue import CATALOGUE, find_gpu

# From tt-metal's SoC descriptors.
_WORMHOLE_BANK = 1_073_741_824
_BLACKHOLE_BANK = 4_278_190_080


@dataclass(frozen=True)
class Card:
    memory_bytes: int
    name: str | None = None
    maker: Literal["Tenstorrent", "NVIDIA"] | None = None
    chips: int = 1
    shared_memory: bool = False  # with the CPU


def _tenstorrent(name: str, chips: int, chip_bytes: int) -> Card:
    return Card(chips * chip_bytes, name, "Tenstorrent", chips)


_TENSTORRENT = (
    _tenstorrent("n150", 1, 12 * _WORMHOLE_BANK),
    _tenstorrent("n300", 2, 12 * _WORMHOLE_BANK),
    _tenstorrent("p100a", 1, 7 * _BLACKHOLE_BANK),
    _tenstorrent("p150", 1, 8 * _BLACKHOLE_BANK),
    _tenstorrent("p300", 2, 8 * _BLACKHOLE_BANK),
)
CARD_NAMES = ["auto", *(str(card.name) for card in _TENSTORRENT), *(gpu.key for gpu in CATALOGUE)]


def named_card(name: str) -> Card:
    plain = re.sub(r"tenstorrent|wormhole|blackhole|[\s_-]", "", name.lower())
    for card in _TENSTORRENT:
        # A last letter, as in n150d or p150b, gives the cooling.
        if card.name in (plain, re.sub(r"[abcds]$", "", plain)):
            return card
    if gpu := find_gpu(name):
        return Card(gpu.memory_bytes, gpu.name, "NVIDIA", shared_memory=gpu.shared_memory)
    raise AtlasError(
        codes.USAGE,
        f"--card: {name!r} is not a card that Atlas knows",
        f"give its size with --card-bytes, or use one of {', '.join(CARD_NAMES)}",
    )
