"""What a tensor occupies on a Tenstorrent card, which stores matrices as 32 x 32 tiles."""

import math
from enum import IntEnum

from atlas_cli.core.plan.sizes import round_up

_EDGE = 32
_PADDING = 64
_FP32_BYTES = 4


class Tile(IntEnum):
    """A format, valued at its bytes per tile (tt-metal, tt_backend_api_types.hpp)."""

    BFP4 = 576
    BFP8 = 1088
    BF16 = 2048
    FP32 = 4096


# A matmul program exists for these weight tiles only.
LOADABLE = {Tile.BFP8, Tile.BFP4}


def tiled_bytes(shape: tuple[int, ...], tile: Tile) -> int:
    """A vector is stored untiled as fp32, whatever `tile` is."""
    if len(shape) < 2:
        return round_up(math.prod(shape) * _FP32_BYTES, _PADDING)
    tiles = round_up(shape[0], _EDGE) * round_up(shape[1], _EDGE) // _EDGE**2 * math.prod(shape[2:])
    return round_up(tiles * tile, _PADDING)
