"""The rungs of each ladder, and what a model weighs on each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.architectures import architecture_of
from atlas_cli.core.plan.ggml_types import GgmlType
from atlas_cli.core.plan.model import Model, Tensor
from atlas_cli.core.plan.quantize import RECIPES, quantized_types
from atlas_cli.core.plan.roles import TensorRole, classify, is_matmul
from atlas_cli.core.plan.tiles import LOADABLE, Tile, tiled_bytes

AS_IS = "as-is"
LADDERS = {
    "tt": ("bfp8", "bfp4"),
    "tt-mixed": ("bfp8", "mixed", "bfp4"),
    "ggml": (AS_IS, *RECIPES),
}

Classified = Sequence[tuple[Tensor, TensorRole]]


@dataclass(frozen=True)
class Rung:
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
    # The rest set it against the card. With no card they are None.
    fits: bool | None = None
    spare_bytes: int | None = None  # negative when it does not fit
    max_context_tokens: int | None = None  # also None when context costs nothing
    # These are for llama.cpp, which leaves some weights on the host.
    card_weight_bytes: int | None = None
    reserve_bytes: int | None = None
    certain: bool | None = None  # False where some of the memory is unchecked, so that it only may fit
    offload: str | None = None  # the options that move layers or experts to the host
    file: str | None = None  # for a rung that is a file of a folder or repository
    trained_context: int | None = None  # of that file

    @property
    def bytes_on_card(self) -> int:
        return self.artifact_bytes if self.card_weight_bytes is None else self.card_weight_bytes


# The roles that each rung stores otherwise than as bfp8.
_TILE_RUNGS = {
    "production": {TensorRole.ROUTER: Tile.BF16},
    "bfp8": {},
    "mixed": {TensorRole.FFN_UP: Tile.BFP4, TensorRole.EXPERT_UP: Tile.BFP4},
    "bfp4": dict.fromkeys(TensorRole, Tile.BFP4),
}
_ON_EVERY_RUNG = {TensorRole.NORM: Tile.FP32, TensorRole.BIAS: Tile.FP32}


def classified(model: Model | None, overrides: Mapping[str, TensorRole]) -> Classified:
    return list(zip(model.tensors, classify(model, overrides), strict=True)) if model else []


def tile_rungs(model: Model, weights: Classified, projector: Classified, ladder: str) -> tuple[Rung, ...]:
    """Every rung, best first. Those that the ladder leaves out are measured too, as no candidates."""
    head = tied_head(model)
    tensors = [*weights, *([(head, TensorRole.HEAD)] if head else []), *projector]
    return tuple(
        _tile_rung(name, model.architecture, tensors, name in LADDERS[ladder]) for name in _TILE_RUNGS
    )


def tied_head(model: Model) -> Tensor | None:
    """The embedding, where it serves as the head too and the card needs a copy for that."""
    by_name = {tensor.name: tensor for tensor in model.tensors}
    tied = "output.weight" not in by_name and architecture_of(model).has_head
    return by_name.get("token_embd.weight") if tied else None


def _tile_rung(name: str, architecture: str, tensors: Classified, candidate: bool) -> Rung:
    tiles = dict.fromkeys(TensorRole, Tile.BFP8) | _TILE_RUNGS[name] | _ON_EVERY_RUNG
    if name == "production" and architecture.startswith("qwen"):
        tiles[TensorRole.ATTENTION] = Tile.BF16
    sizes = [tiled_bytes(tensor.shape, tiles[role]) for tensor, role in tensors]
    used = {tiles[role] for tensor, role in tensors if is_matmul(tensor, role)}
    tile_bytes = int(min(used)) if len(used) == 1 else 0
    rung = _summed(name, tensors, sizes, candidate)
    return replace(rung, matmul_tile_bytes=tile_bytes, loadable=used <= LOADABLE)


def ggml_tensor_bytes(model: Model, rung: str = AS_IS) -> list[int]:
    """The size of each of the model's tensors on a rung of the ggml ladder."""
    types = {} if rung == AS_IS else quantized_types(model, rung)
    return [_ggml_bytes(tensor, types.get(tensor.name)) for tensor in model.tensors]


def ggml_rung(name: str, weights: Classified, sizes: Sequence[int], projector: Classified) -> Rung:
    """`sizes` are those of the weights. A projector is a file of its own, which is never quantized."""
    candidate = name == AS_IS or sum(sizes) < sum(_ggml_bytes(tensor, None) for tensor, _ in weights)
    sizes = [*sizes, *(_ggml_bytes(tensor, None) for tensor, _ in projector)]
    return _summed(name, [*weights, *projector], sizes, candidate)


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


def _summed(name: str, tensors: Classified, sizes: Sequence[int], candidate: bool) -> Rung:
    by_role: Counter[TensorRole] = Counter()
    for (_, role), size in zip(tensors, sizes, strict=True):
        by_role[role] += size
    return Rung(
        name=name,
        artifact_bytes=sum(sizes),
        tensor_count=len(tensors),
        matmul_tensor_count=sum(is_matmul(tensor, role) for tensor, role in tensors),
        matmul_tile_bytes=None,
        unclassified_count=sum(role == TensorRole.UNCLASSIFIED for _, role in tensors),
        loadable=True,
        candidate=candidate,
        bytes_by_role={role.value: by_role[role] for role in TensorRole if role in by_role},
    )
