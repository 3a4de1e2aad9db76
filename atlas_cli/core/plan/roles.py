"""What each tensor is for, judged by its name."""

import re
from collections.abc import Mapping
from enum import StrEnum
from fnmatch import fnmatchcase

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.model import Model, Tensor


class TensorRole(StrEnum):
    EMBEDDING = "embedding"
    HEAD = "head"
    ATTENTION = "attention"
    FFN_UP = "ffn-up"
    FFN_DOWN = "ffn-down"
    EXPERT_UP = "expert-up"
    EXPERT_DOWN = "expert-down"
    ROUTER = "router"
    STATE_SPACE = "state-space"
    PROJECTION = "projection"
    PROJECTOR = "projector"
    ELEMENTWISE = "elementwise"
    NORM = "norm"
    BIAS = "bias"
    UNCLASSIFIED = "unclassified"


ASSIGNABLE = tuple(role for role in TensorRole if role != TensorRole.UNCLASSIFIED)
_NOT_MULTIPLIED = {
    TensorRole.EMBEDDING,
    TensorRole.ELEMENTWISE,
    TensorRole.NORM,
    TensorRole.BIAS,
    TensorRole.UNCLASSIFIED,
}

# Matched against a whole name, less its layer prefix and `.weight`. The first that matches wins.
_RULES = {
    TensorRole.BIAS: r".*\.bias|(cross_)?attn_rel_b|exp_probs_b|attn_sinks",
    TensorRole.NORM: r"(.*[._])?([eh]?norm|ln)\d?([._].*)?|.*[._]scale|gamma",
    TensorRole.PROJECTOR: r"(v|a|mm|resampler|adapter)\..*",
    TensorRole.EMBEDDING: r"(per_layer_)?token_embd|position_embd|token_types|nextn\.embed_tokens",
    TensorRole.HEAD: r"output|cls(\.output)?|dense_\d|nextn\.shared_head_head",
    TensorRole.ROUTER: r"ffn_gate_inp(_shexp)?|altup_router",
    TensorRole.EXPERT_UP: r"ffn_(gate|up|gate_up)(_exps|_chexps|\.\d+)",
    TensorRole.EXPERT_DOWN: r"ffn_down(_exps|_chexps|\.\d+)",
    TensorRole.FFN_UP: r"ffn_(gate|up|gate_up)(_shexp)?|vis_(gate|up)|channel_mix_(key|receptance)|pw1",
    TensorRole.FFN_DOWN: r"ffn_down(_shexp)?|vis_down|channel_mix_value|pw2",
    TensorRole.ELEMENTWISE: r"ssm_(a|d|conv1d.*)|shortconv\.conv|conv(1d|1|2)|dw|altup_\w+_coef|rope_.*|ffn"
    r"|(time|channel)_mix_(lerp_.*|first|decay|[wav]0|k_k|k_a|r_k)",
    TensorRole.STATE_SPACE: r"ssm_.*|shortconv\.(in|out)_proj|time_mix_.*",
    TensorRole.ATTENTION: r"(cross_|vis_)?attn_.*|indexer\..*",
    TensorRole.PROJECTION: r"nextn\.eh_proj|per_layer_model_proj|altup_(unembd_)?proj|laurel_[lr]|inp_gate"
    r"|proj|ffn_latent_(up|down)",
}
_PATTERNS = {role: re.compile(rule) for role, rule in _RULES.items()}
_AFFIXES = re.compile(r"^((enc|dec)\.)?((blk|posnet|convnext)\.\d+\.)?|\.weight$")


def is_matmul(tensor: Tensor, role: TensorRole) -> bool:
    return len(tensor.shape) > 1 and role not in _NOT_MULTIPLIED


def parse_role(name: str) -> TensorRole:
    wanted = name.strip().lower().replace("_", "-")
    if wanted not in ASSIGNABLE:
        raise AtlasError(
            codes.USAGE, f"--role: {name!r} is not a role", f"use one of {', '.join(ASSIGNABLE)}"
        )
    return TensorRole(wanted)


def matches(pattern: str, name: str) -> bool:
    """Whether a shell pattern covers the name, or a run of its dotted words."""
    return fnmatchcase(f".{name}.", f"*.{pattern}.*")


def classify(model: Model, overrides: Mapping[str, TensorRole]) -> tuple[TensorRole, ...]:
    """The role of each tensor. Of several overrides that match, the last wins."""
    recurrent = recurrent_layers(model) - attention_layers(model)

    def role_of(tensor: Tensor) -> TensorRole:
        for pattern, role in reversed(list(overrides.items())):
            if matches(pattern, tensor.name):
                return role
        role = _role_by_name(tensor)
        if model.is_projector and role not in (TensorRole.NORM, TensorRole.BIAS):
            return TensorRole.PROJECTOR
        # A gated delta net calls its input projections attn_qkv and attn_gate.
        return TensorRole.STATE_SPACE if role == TensorRole.ATTENTION and tensor.layer in recurrent else role

    return tuple(role_of(tensor) for tensor in model.tensors)


def recurrent_layers(model: Model) -> set[int]:
    return _layers_with(model, r"\.(ssm_|shortconv\.|time_mix_)")


def attention_layers(model: Model) -> set[int]:
    return _layers_with(model, r"\.attn_(output|q|k)[._](?!norm)")


def _layers_with(model: Model, pattern: str) -> set[int]:
    layers = (tensor.layer for tensor in model.tensors if re.search(pattern, tensor.name))
    return {layer for layer in layers if layer is not None}


def _role_by_name(tensor: Tensor) -> TensorRole:
    stem = _AFFIXES.sub("", tensor.name)
    unknown = TensorRole.UNCLASSIFIED if len(tensor.shape) > 1 else TensorRole.ELEMENTWISE
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(stem)), unknown)
