"""Well-known GPUs, for judging a card that is not here. A card that is here is always asked instead."""

import re
from typing import NamedTuple

from atlas_cli.core.gpu.names import Version


class CatalogueGpu(NamedTuple):
    key: str
    name: str
    capability: Version
    sm_count: int
    memory_bytes: int  # the total that the card reports, which is often less than its name says
    shared_memory: bool  # with the CPU


def _gpu(key: str, name: str, sm: int, sm_count: int, mebibytes: int, shared: bool = False) -> CatalogueGpu:
    return CatalogueGpu(key, name, Version(*divmod(sm, 10)), sm_count, mebibytes << 20, shared)


CATALOGUE = (
    _gpu("v100", "V100 16GB", 70, 80, 16_384),
    _gpu("v100-32gb", "V100 32GB", 70, 80, 32_768),
    _gpu("t4", "T4", 75, 40, 15_360),
    _gpu("a100", "A100 80GB", 80, 108, 81_920),
    _gpu("a100-40gb", "A100 40GB", 80, 108, 40_960),
    _gpu("a10", "A10", 86, 72, 23_028),
    _gpu("rtx-3090", "RTX 3090", 86, 82, 24_576),
    _gpu("orin", "Jetson AGX Orin 64GB", 87, 16, 62_841, shared=True),
    _gpu("l4", "L4", 89, 58, 23_034),
    _gpu("l40s", "L40S", 89, 142, 46_068),
    _gpu("rtx-4090", "RTX 4090", 89, 128, 24_564),
    _gpu("h100", "H100 SXM", 90, 132, 81_559),
    _gpu("h100-pcie", "H100 PCIe", 90, 114, 81_559),
    _gpu("h200", "H200 SXM", 90, 132, 143_771),
    _gpu("b200", "B200", 100, 148, 183_359),
    _gpu("b300", "B300", 103, 148, 275_040),
    _gpu("thor", "Jetson AGX Thor", 110, 20, 125_772, shared=True),
    _gpu("rtx-5090", "RTX 5090", 120, 170, 32_607),
    _gpu("rtx-pro-6000", "RTX PRO 6000", 120, 188, 97_887),
    _gpu("gb10", "GB10", 121, 48, 122_570, shared=True),
)

# Other names that `nvidia-smi` or people give, less the words that are passed over.
_ALIASES = {
    "dgxspark": "gb10",
    "h10080gb": "h100",
    "a10080gbpcie": "a100",
    "a100pcie40gb": "a10040gb",
    "v100pcie16gb": "v100",
    "v100pcie32gb": "v10032gb",
    "b300ac": "b300",
}
_PASSED_OVER = (
    r"nvidia|geforce|tesla|jetson|agx|rtx|sxm\d?|hbm3e?|blackwell|workstation|server|edition|[\s_-]"
)


def find_gpu(name: str) -> CatalogueGpu | None:
    """The GPU of this key or name, whatever the letter case, the spacing and the brand words."""
    wanted = _ALIASES.get(_plain(name), _plain(name))
    return next((gpu for gpu in CATALOGUE if wanted in (_plain(gpu.key), _plain(gpu.name))), None)


def _plain(name: str) -> str:
    return re.sub(_PASSED_OVER, "", name.lower())
