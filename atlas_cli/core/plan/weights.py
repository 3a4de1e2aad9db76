"""A model's weights, grouped by what llama.cpp can place on a device of its own."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from atlas_cli.core.plan.ladders import tied_head
from atlas_cli.core.plan.model import Model

_INPUTS = re.compile(r"((per_layer_)?token_embd|position_embd|token_types)\.weight")
_LAYER = re.compile(r"(?:enc\.|dec\.)?blk\.(\d{1,9})\.")
_EXPERTS = re.compile(r"\.ffn_(up|down|gate|gate_up)_(ch)?exps")  # what --n-cpu-moe moves
_BEFORE_LAYERS = ("per_layer_", "token_embd_norm", "rope_")


@dataclass(frozen=True)
class LayerWeights:
    """The tuples have an entry for each layer and a last for the head, which llama.cpp counts as one."""

    inputs: int  # the embedding tables, which always stay on the host
    dense: tuple[int, ...]
    experts: tuple[int, ...]
    largest_dense: int  # of one tensor of a layer
    largest_experts: int


def layer_weights(model: Model, sizes: Sequence[int], unused: Collection[int]) -> LayerWeights:
    """`sizes` are those of the model's tensors. The layers in `unused` are not loaded."""
    layers = model.depth
    dense, experts = [0] * (layers + 1), [0] * (layers + 1)
    inputs = largest_dense = largest_experts = 0
    head = tied_head(model)
    for tensor, size in zip(model.tensors, sizes, strict=True):
        match = _LAYER.match(tensor.name)
        if _INPUTS.fullmatch(tensor.name):
            inputs += size
            dense[layers] += size if tensor is head else 0
        elif match is None or int(match[1]) >= layers:
            is_first = tensor.name.startswith(_BEFORE_LAYERS)
            dense[0 if is_first else layers] += size
            largest_dense = max(largest_dense, size if is_first else 0)
        elif int(match[1]) in unused:
            continue
        elif _EXPERTS.search(tensor.name):
            experts[int(match[1])] += size
            largest_experts = max(largest_experts, size)
        else:
            dense[int(match[1])] += size
            largest_dense = max(largest_dense, size)
    return LayerWeights(inputs, tuple(dense), tuple(experts), largest_dense, largest_experts)
