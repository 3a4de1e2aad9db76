"""The type that `llama-quantize` gives each tensor, with no importance matrix."""

import re
from collections.abc import Iterator, Mapping, Sequence

from atlas_cli.core.plan.ggml_types import BY_NAME, GgmlType
from atlas_cli.core.plan.model import Model, Tensor

# Each recipe, with the type of a matrix that it does not single out.
RECIPES = {
    "Q8_0": "Q8_0",
    "Q6_K": "Q6_K",
    "Q5_K_M": "Q5_K",
    "Q4_K_M": "Q4_K",
    "Q4_0": "Q4_0",
    "Q3_K_M": "Q3_K",
}

# For rows that are no multiple of the 256 elements in a K block.
_SMALL_BLOCK_TYPE = {"Q3_K": "Q4_0", "Q4_K": "Q5_0", "Q5_K": "Q5_1", "Q6_K": "Q8_0"}
_INTEGERS = {"I8", "I16", "I32", "I64"}

_LEFT_ALONE = re.compile(
    r"^(position_embd|token_types)\.weight$|altup|laurel|per_layer_model_proj|ssm_conv1d"
    r"|(_norm|ffn_gate_inp|shortconv\.conv|attn_rel_b)\.weight"
    r"|time_mix_(first|[wva][012]|g[12]|decay_w[12]|lerp_fused)\.weight"
    r"|\.(position_embd|rel_pos|patch_embd|patch_merger)|sam\.(pos_embd|neck\.|net_)"
    r"|(ffn_gate_tid2eid|engram_gate|indexer\.[kq]_proj)\.weight|conv_dw"
)
_INDEXER = r"indexer\.(attn_q_b|attn_k|proj)"
_INKLING = r"(_conv|_clip|_res_query|attn_rel_bias)\.weight|\.loop_"
_LEFT_ALONE_IN = {
    "glm5-next": rf"hc_|{_INDEXER}|indexer_compressor_(gate|ape)"
    r"|(ssm_[fg]_[ab]|ssm_beta|attn_kv_a_mqa|attn_[kv]_b)\.weight",
    "inkling2": _INKLING,
    "inkling2_loop": _INKLING,
    "kimi-k31": _INDEXER,
    "limite": r"attn_(ve_)?gate\.weight|mudd_",
    "metis16": r"^(depth_mem|cont)_|stream_embd|attn_pass_lora|ffn_exp_embd|hc_",
    "vllm-decision2": r"^decision\.",
    "xing4_0": r"hc_",
    "zaya1": r"ffn_router_|cca_conv_grp",
}
_ALWAYS_Q8_0_IN = {
    "glm5-next": r"attn_q_[ab]|nextn\.eh_proj",
    "muse-spark": r"ffn_latent|attn_gate\.weight",
}
_VALUES = re.compile(r"attn_(v|qkv|qkv_gate|kv_b)\.weight")
_EMBEDDINGS = {"token_embd.weight", "per_layer_token_embd.weight"}

# The depths at which llama.cpp calls a model "70B", and spends more on its values.
_LAYERS_AT_70B = {"llama": 80, "llama-embed": 80, "deci": 80, "qwen2": 80, "olmo": 80, "jais2": 68}


class _Recipe:
    """The types that a recipe gives one model's sensitive matrices. None leaves a matrix the usual type."""

    def __init__(self, name: str, model: Model) -> None:
        self.name = name
        self.layers = model.number("block_count", 0)
        self.experts = model.number("expert_count", 0)
        self.value_matrices = sum(bool(_VALUES.search(tensor.name)) for tensor in model.tensors)
        self.tied = all(tensor.name != "output.weight" for tensor in model.tensors)
        self.falcon = model.architecture == "falcon"
        self.is_70b = _LAYERS_AT_70B.get(model.architecture) == self.layers
        if model.architecture.startswith("llama"):  # without grouped heads it is the old 65B
            heads = model.value("attention.head_count")
            self.is_70b &= model.value("attention.head_count_kv", heads) != heads

    def value_type(self, place: int) -> str | None:
        if self.experts == 8:
            return "Q8_0"
        if self.name in ("Q4_K_M", "Q5_K_M") and _is_favoured(place, self.value_matrices):
            return "Q6_K"
        if self.name == "Q3_K_M":
            return "Q5_K" if place < 2 or self.is_70b else "Q4_K"
        return "Q5_K" if self.name == "Q4_K_M" and self.is_70b else None

    def down_type(self, place: int) -> str | None:
        earliest, favoured = place < self.layers // 16, _is_favoured(place, self.layers)
        if self.name == "Q3_K_M":
            return "Q5_K" if earliest else "Q4_K" if favoured or not self.falcon else None
        if self.name == "Q4_K_M" and self.falcon:
            return "Q6_K" if earliest else "Q5_K" if favoured else None
        return "Q6_K" if favoured and self.name in ("Q4_K_M", "Q5_K_M") else None

    def attention_output_type(self) -> str | None:
        if self.falcon or self.name not in ("Q3_K_M", "Q4_K_M"):
            return None
        return "Q5_K" if self.experts == 8 else "Q4_K"


def quantized_types(model: Model, recipe_name: str) -> dict[str, GgmlType]:
    """The new type of each tensor that the recipe converts. The others are copied."""
    recipe = _Recipe(recipe_name, model)
    # Sensitive matrices are singled out by their place in this order.
    ordered = sorted(_converted(model), key=_conversion_order)
    values = _places([tensor for tensor in ordered if _VALUES.search(tensor.name)])
    downs = _places([tensor for tensor in ordered if "ffn_down" in tensor.name])

    def wanted(tensor: Tensor) -> str | None:
        name = tensor.name
        if _is_named(tensor, model, _ALWAYS_Q8_0_IN):
            return "Q8_0"
        if name == "output.weight" or (recipe.tied and name in _EMBEDDINGS):
            return "Q8_0" if recipe.falcon or recipe.name == "Q8_0" else "Q6_K"
        if name in values:
            return recipe.value_type(values[name])
        if name in downs:
            by_layer = recipe.experts > 1 and tensor.layer is not None
            return recipe.down_type((tensor.layer or 0) if by_layer else downs[name])
        if "attn_k.weight" in name and recipe.experts == 8:
            return "Q8_0"
        return recipe.attention_output_type() if "attn_output.weight" in name else None

    return {
        tensor.name: _fitted(wanted(tensor) or RECIPES[recipe.name], tensor.shape[0]) for tensor in ordered
    }


def odd_rows(model: Model) -> list[str]:
    """The matrices that would be converted, but for rows that not even the smallest block tiles."""
    block = BY_NAME["Q8_0"].block_elements
    return [tensor.name for tensor in _converted(model) if tensor.shape[0] % block]


def _converted(model: Model) -> Iterator[Tensor]:
    for tensor in model.tensors:
        is_matrix = any(length > 1 for length in tensor.shape[1:]) and tensor.type_name not in _INTEGERS
        left_alone = _LEFT_ALONE.search(tensor.name) or _is_named(tensor, model, _LEFT_ALONE_IN)
        if is_matrix and tensor.name.endswith("weight") and not left_alone:
            yield tensor


def _is_named(tensor: Tensor, model: Model, patterns: Mapping[str, str]) -> bool:
    """Whether the pattern of the model's architecture, if it has one, is in the tensor's name."""
    return model.architecture in patterns and bool(re.search(patterns[model.architecture], tensor.name))


def _conversion_order(tensor: Tensor) -> tuple[int, str]:
    layer = tensor.layer
    return -1 if layer is None else layer, tensor.name


def _places(tensors: Sequence[Tensor]) -> dict[str, int]:
    return {tensor.name: place for place, tensor in enumerate(tensors)}


def _is_favoured(place: int, count: int) -> bool:
    """The first and the last eighth, and every third between them."""
    first, last = count // 8, 7 * count // 8
    return not first <= place < last or (place - first) % 3 == 2


def _fitted(name: str, row: int) -> GgmlType:
    """The type itself if its blocks tile the row, else the nearest whose blocks do."""
    choices = (BY_NAME[choice] for choice in (name, _SMALL_BLOCK_TYPE.get(name, name), "F16"))
    return next(kind for kind in choices if row % kind.block_elements == 0)
