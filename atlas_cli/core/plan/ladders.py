"""The rungs of each ladder, and what a model weighs on each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.architectures import architecture_of
from atlas_cli.core.plan.ggml_types import GgmlType
from atlas_cli.core.plan.model import Model, Tensor
from atlas_cli.core.plan.quantize import RECIPES, quantized_types
from atlas_cli.core.plan.roles import Role, is_matmul
from atlas_cli.core.plan.tiles import LOADABLE, Tile, tiled_bytes

AS_IS = "as-is"
LADDERS = {
    "tt": ("bfp8", "bfp4"),
    "tt-mixed": ("bfp8", "mixed", "bfp4"),
    "ggml": (AS_IS, *RECIPES),
}

Classified = Sequence[tuple[Tensor, Role]]


@dataclass(frozen=True)
class RungSize:
    """A model at one precision."""

    name: str
    artifact_bytes: int
    tensor_count: int
    matmul_tensor_count: int
    matmul_tile_bytes: int | None  # 0 when it mixes two; None for a rung without tiles
    unclassified_count: int
    loadable: bool
    candidate: bool  # False for a rung that is only shown
    bytes_by_role: Mapping[str, int]


@dataclass(frozen=True)
class _TileRung:
    usual: Tile
    exceptions: Mapping[Role, Tile] = field(default_factory=dict)
    qwen_exceptions: Mapping[Role, Tile] = field(default_factory=dict)

    def tiles(self, architecture: str) -> dict[Role, Tile]:
        family = self.qwen_exceptions if architecture.startswith("qwen") else {}
        kept = {Role.NORM: Tile.FP32, Role.BIAS: Tile.FP32}
        return {**dict.fromkeys(Role, self.usual), **kept, **self.exceptions, **family}


_TILE_RUNGS = {
    "production": _TileRung(Tile.BFP8, {Role.ROUTER: Tile.BF16}, {Role.ATTENTION: Tile.BF16}),
    "bfp8": _TileRung(Tile.BFP8),
    "mixed": _TileRung(Tile.BFP8, {Role.FFN_UP: Tile.BFP4, Role.EXPERT_UP: Tile.BFP4}),
    "bfp4": _TileRung(Tile.BFP4),
}


def measure(model: Model, weights: Classified, projector: Classified, ladder: str) -> tuple[RungSize, ...]:
    """Every rung, best first. The tile rungs that a ladder leaves out are measured too, as no candidates."""
    if ladder == "ggml":
        return _ggml_rungs(model, weights, projector)
    tensors = [*weights, *_tied_head(model), *projector]
    return tuple(
        _tile_rung(name, model.architecture, tensors, name in LADDERS[ladder]) for name in _TILE_RUNGS
    )


def _tied_head(model: Model) -> Classified:
    """The embedding again, where it serves as the head: the card needs it in both layouts."""
    by_name = {tensor.name: tensor for tensor in model.tensors}
    tied = "output.weight" not in by_name and "token_embd.weight" in by_name
    return [(by_name["token_embd.weight"], Role.HEAD)] if tied and architecture_of(model).has_head else []


def _tile_rung(name: str, architecture: str, tensors: Classified, candidate: bool) -> RungSize:
    tiles = _TILE_RUNGS[name].tiles(architecture)
    sizes = [tiled_bytes(tensor.shape, tiles[role]) for tensor, role in tensors]
    used = {tiles[role] for tensor, role in tensors if is_matmul(tensor, role)}
    tile_bytes = int(min(used)) if len(used) == 1 else 0
    return _summed(name, tensors, sizes, tile_bytes, loadable=used <= LOADABLE, candidate=candidate)


def _ggml_rungs(model: Model, weights: Classified, projector: Classified) -> tuple[RungSize, ...]:
    # A projector is a file of its own, which quantizing the model leaves as it is.
    projector_sizes = [_ggml_bytes(tensor, None) for tensor, _ in projector]
    rungs: list[RungSize] = []
    for name in LADDERS["ggml"]:
        types = {} if name == AS_IS else quantized_types(model, name)
        sizes = [_ggml_bytes(tensor, types.get(tensor.name)) for tensor, _ in weights] + projector_sizes
        candidate = name == AS_IS or sum(sizes) < rungs[0].artifact_bytes
        rungs.append(_summed(name, [*weights, *projector], sizes, None, loadable=True, candidate=candidate))
    return tuple(rungs)


def _ggml_bytes(tensor: Tensor, new_type: GgmlType | None) -> int:
    if new_type:
        return new_type.bytes_of(tensor.elements)
    if tensor.stored_bytes is None:
        raise AtlasError(
            codes.UNSIZED_TENSOR,
            f"the tensor {tensor.name} has the unknown {tensor.type_name}, and no data to measure",
            "plan the complete file, or upgrade the gguf package",
        )
    return tensor.stored_bytes


def _summed(
    name: str,
    tensors: Classified,
    sizes: Sequence[int],
    tile_bytes: int | None,
    *,
    loadable: bool,
    candidate: bool,
) -> RungSize:
    by_role: Counter[Role] = Counter()
    for (_, role), size in zip(tensors, sizes, strict=True):
        by_role[role] += size
    return RungSize(
        name=name,
        artifact_bytes=sum(sizes),
        tensor_count=len(tensors),
        matmul_tensor_count=sum(is_matmul(tensor, role) for tensor, role in tensors),
        matmul_tile_bytes=tile_bytes,
        unclassified_count=sum(role == Role.UNCLASSIFIED for _, role in tensors),
        loadable=loadable,
        candidate=candidate,
        bytes_by_role={role.value: by_role[role] for role in Role if role in by_role},
    )
