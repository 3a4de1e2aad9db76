"""What each layer of a model keeps between tokens, from its metadata."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from atlas_cli.core.plan.architectures import Architecture, Mixing, State, Windows, architecture_of
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.roles import attention_layers, recurrent_layers

_PATTERN = "attention.sliding_window_pattern"


@dataclass(frozen=True)
class KvLayer:
    heads: int
    key_size: int
    value_size: int  # 0 under latent attention
    window: int  # 0 when the layer sees the whole context

    @property
    def kind(self) -> str:
        if self.window:
            return f"sliding-window ({self.window:,})"
        return "full-attention" if self.value_size else "latent-attention"


@dataclass(frozen=True)
class CacheLayout:
    kv_layers: tuple[KvLayer, ...] = ()
    recurrent_layers: int = 0
    state_elements: int = 0  # of one layer, for one sequence

    def __str__(self) -> str:
        kinds = Counter(layer.kind for layer in self.kv_layers)
        kinds["recurrent"] = self.recurrent_layers
        counts = [f"{count} {kind}" for kind, count in kinds.items() if count]
        return f"{' and '.join(counts)} layer{'s' * (kinds.total() > 1)}" if counts else "no cache"


def cache_layout(model: Model) -> CacheLayout:
    architecture = architecture_of(model)
    if architecture.mixing == Mixing.NONE:
        return CacheLayout()
    attending, recurrent = _layer_kinds(model, architecture.mixing)
    cached = set(range(_cached_layers(model, architecture)))
    attending, recurrent = attending & cached, recurrent & cached
    return CacheLayout(
        _kv_layers(model, architecture, sorted(attending)) if attending else (),
        len(recurrent),
        _state_elements(model, architecture.state) if recurrent and architecture.state else 0,
    )


def _layer_kinds(model: Model, mixing: Mixing) -> tuple[set[int], set[int]]:
    """The layers that attend, and those that are recurrent."""
    layers = set(range(model.layer_count))
    match mixing:
        case Mixing.RECURRENT:
            return set(), layers
        case Mixing.BOTH:
            return layers, layers
        case Mixing.BY_KV_HEADS:
            attending = _nonzero(_kv_heads(model))
        case Mixing.BY_KV_HEADS_AND_FFN:
            layers -= _nonzero(model.per_layer("feed_forward_length", 0))
            attending = layers & _nonzero(_kv_heads(model))
        case Mixing.BY_INTERVAL:
            interval = _positive(model, "full_attention_interval", 4)
            attending = {layer for layer in layers if (layer + 1) % interval == 0}
        case Mixing.BY_TENSORS:
            return attention_layers(model), recurrent_layers(model)
        case _:
            attending = layers
    return attending, layers - attending


def _cached_layers(model: Model, architecture: Architecture) -> int:
    """How many layers, from the first, have a cache of their own."""
    count = architecture.cached_layers or model.layer_count
    for key, applies in (
        ("nextn_predict_layers", architecture.skips_prediction_layers),
        ("attention.shared_kv_layers", architecture.shares_last_layers),
    ):
        count -= model.number(key, 0) if applies else 0
        if count < 1:
            raise model.bad_key(key, f"leaves none of the {model.layer_count} layers a cache")
    return count


def _kv_layers(model: Model, architecture: Architecture, layers: Sequence[int]) -> tuple[KvLayer, ...]:
    heads = _kv_heads(model)
    windows = _windows(model, architecture.windows)
    key, value = (_head_size(model, f"attention.{part}_length") for part in ("key", "value"))
    sliding = model.number("attention.key_length_swa", key), model.number("attention.value_length_swa", value)
    latent = architecture.latent and all(
        model.number(f"attention.{part}_length_mla", 0) for part in ("key", "value")
    )

    def describe(layer: int) -> KvLayer:
        key_size, value_size = sliding if windows[layer] else (key, value)
        return KvLayer(heads[layer], key_size, 0 if latent else value_size, windows[layer])

    return tuple(describe(layer) for layer in layers if heads[layer])


def _kv_heads(model: Model) -> tuple[int, ...]:
    grouped = "attention.head_count_kv"
    return model.per_layer(grouped if model.has(grouped) else "attention.head_count")


def _query_heads(model: Model) -> int:
    """Of the first layer that has any."""
    heads = next(filter(None, model.per_layer("attention.head_count")), 0)
    if not heads:
        raise model.bad_key("attention.head_count", "is 0 in a model that attends")
    return heads


def _head_size(model: Model, key: str) -> int:
    return model.number(key) if model.has(key) else model.number("embedding_length") // _query_heads(model)


def _windows(model: Model, rule: Windows | None) -> tuple[int, ...]:
    """The window of each layer, or 0."""
    count = model.layer_count
    if rule is None or rule.only_at_depth not in (None, count):
        return (0,) * count
    size = model.number("attention.sliding_window", rule.default_size)
    size = size and (rule.fixed_size or size)
    if rule.period is None:
        return tuple(size if slides else 0 for slides in model.per_layer(_PATTERN))
    # Where llama.cpp expects a period, it passes over an array.
    given = model.value(_PATTERN)
    period = model.number(_PATTERN) if rule.period and isinstance(given, int) else rule.period
    full = 0 if rule.full_first else period - 1
    return tuple(0 if period and layer % period == full else size for layer in range(count))


def _state_elements(model: Model, state: State) -> int:
    """The recent inputs of a layer's convolution or token shift, plus its state matrix."""
    if state == State.RWKV:
        shifts = model.number("token_shift_count", 2)
        return model.number("embedding_length") * (shifts + model.number("wkv.head_size"))
    if state == State.SHORT_CONVOLUTION:
        return model.number("embedding_length") * (_positive(model, "shortconv.l_cache") - 1)
    history = _positive(model, "ssm.conv_kernel") - 1
    if state == State.KIMI_DELTA:
        head = model.number("kda.head_dim")
        return _query_heads(model) * head * (3 * history + head)  # query, key and value are each convolved
    inner, size = model.number("ssm.inner_size"), model.number("ssm.state_size")
    groups = model.number("ssm.group_count", 0) if state == State.MAMBA2 else 0
    return history * (inner + 2 * groups * size) + inner * size


def _positive(model: Model, key: str, default: int | None = None) -> int:
    if count := model.number(key, default):
        return count
    raise model.bad_key(key, "is 0")


def _nonzero(counts: Sequence[int]) -> set[int]:
    return {layer for layer, count in enumerate(counts) if count}
