"""The cards that a plan can name."""

import re
from dataclasses import dataclass
from typing import Literal

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.catalogue import CATALOGUE, CatalogueGpu, find_gpu
from atlas_cli.core.plan.sizes import MIB, size_of

# From tt-metal's SoC descriptors.
_WORMHOLE_BANK = 1_073_741_824
_BLACKHOLE_BANK = 4_278_190_080

# The MiB that CUDA reports in public Linux logs. The driver keeps the rest of what nvidia-smi shows.
_SEEN_BY_CUDA = {
    "t4": 14_912,
    "l4": 22_565,
    "a10g": 22_587,
    "rtx-3090": 24_124,
    "rtx-4090": 24_080,
    "rtx-5090": 32_109,
    "h200": 143_155,
    "b200": 182_631,
}
_SMALLEST_GPU = MIB  # a smaller number is the name of a card that is not listed, such as 4050
MAX_CARDS = 16  # llama.cpp's limit
_SIZE_WITHOUT_UNIT = re.compile(r"([1-9]\d{0,2})\s*g?", re.IGNORECASE)
_COUNT_FIRST = re.compile(r"(?P<count>\d{1,3})\s*[x\xd7*]\s*(?P<name>.+)", re.IGNORECASE)
_COUNT_LAST = re.compile(r"(?P<name>.+)[x\xd7*]\s*(?P<count>\d{1,2})", re.IGNORECASE)


@dataclass(frozen=True)
class Card:
    memory_bytes: int
    name: str | None = None
    maker: Literal["Tenstorrent", "NVIDIA"] | None = None  # None for --card-bytes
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


def named_cards(text: str) -> tuple[Card, ...]:
    """The cards of one `--card`: a name or a GPU's size, with any count, as in `2x3090` or `3090x2`."""
    counted = _COUNT_FIRST.fullmatch(text.strip()) or _COUNT_LAST.fullmatch(text.strip())
    if counted is None:
        return (_named_card(text),)
    if int(counted["count"]) == 0:
        raise AtlasError(codes.USAGE, f"--card: {text!r} is no card at all", "count from 1, as in 2x3090")
    return (_named_card(counted["name"]),) * int(counted["count"])


def _named_card(name: str) -> Card:
    plain = re.sub(r"tenstorrent|wormhole|blackhole|[\s_-]", "", name.lower())
    for card in _TENSTORRENT:
        # A last letter, as in n150d or p150b, gives the cooling.
        if card.name in (plain, re.sub(r"[abcds]$", "", plain)):
            return card
    if gpu := find_gpu(name):
        return Card(_usable_bytes(gpu), gpu.name, "NVIDIA", shared_memory=gpu.shared_memory)
    if (size := size_of(name) or 0) >= _SMALLEST_GPU:
        return Card(size, "GPU", "NVIDIA")
    if bare := _SIZE_WITHOUT_UNIT.fullmatch(name.strip()):
        message = f"--card: {name!r} needs a whole unit"
        raise AtlasError(codes.USAGE, message, f"a GPU that is sold as {bare[1]} GB has {bare[1]}GiB")
    if "," in name or "+" in name:
        message = f"--card: {name!r} is not one card"
        raise AtlasError(codes.USAGE, message, "repeat --card for each, or count them, as in 2x3090")
    raise AtlasError(
        codes.USAGE,
        f"--card: {name!r} is not a card that Atlas knows",
        "give a GPU's size, as in 16GiB; its name, as in rtx-4090 or h100; auto for the GPU here; or one of "
        + ", ".join(str(card.name) for card in _TENSTORRENT),
    )


def _usable_bytes(gpu: CatalogueGpu) -> int:
    if gpu.key in _SEEN_BY_CUDA:
        return _SEEN_BY_CUDA[gpu.key] * MIB
    if gpu.shared_memory:
        return gpu.memory_bytes
    # The driver keeps less than this on every card of the table.
    return (gpu.mebibytes - max(512, gpu.mebibytes // 200)) * MIB
