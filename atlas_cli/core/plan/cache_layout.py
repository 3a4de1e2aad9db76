"""What each layer of a model keeps between tokens, from its metadata."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from atlas_cli.core.plan.architectures import (
    Architecture,
    Indexer,
    Mixing,
    SlidingWindows,
    StateKind,
    architecture_of,
)
from atlas_cli.core.plan.model import MAX_LAYERS, Model
from atlas_cli.core.plan.roles import attention_layers, recurrent_layers

_PATTERN = "attention.sliding_window_pattern"
_RECURRENT = "attention.recurrent_layers"
_INDEXER_KEY = "attention.indexer.key_length"
_GLM_5_2_CONTEXT = 1 << 20  # llama.cpp tells GLM-5.2 from GLM-5 by its trained context
_INDEXED_RATIO = 4  # DeepSeek V4's layers of this ratio have an indexer


@dataclass(frozen=True)
class KvLayer:
    """One cache of a layer. Sparse and compressed attention give a layer several."""

    layer: int
    heads: int
    key_size: int
    value_size: int  # 0 under latent attention
    window: int = 0  # 0 when the layer sees the whole context
    ratio: int = 1  # tokens to a cell
    is_indexer: bool = False

    @property
    def kind(self) -> str:
        if self.is_indexer:
            return "indexer"
        if self.window:
            return f"sliding-window ({self.window:,})"
        if self.ratio > 1:
            return f"compressed ({self.ratio}:1)"
        return "full-attention" if self.value_size else "latent-attention"


@dataclass(frozen=True)
class CacheLayout:
    kv_layers: tuple[KvLayer, ...] = ()
    recurrent_layers: Mapping[int, int] = field(default_factory=dict)  # each one's elements, for one sequence
    shareable: bool = True  # False where each sequence has its own cache even under --kv-unified
    # For a layer with no cache, whose cache it reads.
    sources: Mapping[int, int] = field(default_factory=dict)

    def __str__(self) -> str:
        kinds = Counter(layer.kind for layer in self.kv_layers)
        kinds["recurrent"] = len(self.recurrent_layers)
        counts = [f"{count} {kind}" for kind, count in kinds.items() if count]
        return f"{' and '.join(counts)} layer{'s' * (kinds.total() > 1)}" if counts else "no cache"


def cache_layout(model: Model) -> CacheLayout:
    architecture = architecture_of(model)
    if architecture.mixing == Mixing.NONE:
        return CacheLayout()
    attending, recurrent = _layer_kinds(model, architecture)
    cached = set(range(_cached_layers(model, architecture)))
    attending, recurrent = attending & cached, recurrent & cached
    caches = _kv_layers(model, architecture, sorted(attending)) if attending else ()
    if architecture.compressed:
        return _compressed_layout(model, caches)
    indexers = tuple(_indexers(model, architecture, caches))
    sources = _sources(model, architecture, caches)
    caches = tuple(cache for cache in caches if cache.layer not in sources)
    routers = tuple(replace(cache, heads=1) for cache in caches[: architecture.router_layers])
    passes = _passes(model)
    state = _state_elements(model, architecture.state) if recurrent and architecture.state else 0
    states = Counter({layer: state * passes[layer] for layer in sorted(recurrent)})
    states.update(_ngram_states(model, recurrent))
    kv_layers = tuple(cache for cache in caches + indexers + routers for _ in range(passes[cache.layer]))
    return CacheLayout(kv_layers, states, sources=sources)


def prediction_layers(model: Model) -> range:
    """The last layers, which serve only multi-token prediction."""
    count = model.number("nextn_predict_layers", 0)
    if architecture_of(model).probes_prediction_layers and all(
        ".nextn." not in each.name for each in model.tensors
    ):
        count = 0
    return range(max(model.depth - count, 0), model.depth)


def prediction_layout(model: Model) -> CacheLayout:
    """The cache that multi-token prediction adds."""
    return CacheLayout(_kv_layers(model, architecture_of(model), prediction_layers(model)))


def _layer_kinds(model: Model, architecture: Architecture) -> tuple[set[int], set[int]]:
    """The layers that attend, and those that are recurrent."""
    layers = set(range(model.layer_count))
    match architecture.mixing:
        case Mixing.RECURRENT:
            return set(), layers
        case Mixing.BOTH:
            return layers, layers
        case Mixing.BY_KV_HEADS:
            attending = _nonzero(_kv_heads(model))
        case Mixing.BY_KV_HEADS_AND_FFN:
            layers -= _nonzero(model.per_layer("feed_forward_length", 0))
            attending = layers & _nonzero(_kv_heads(model))
        case Mixing.BY_INTERVAL | Mixing.BY_TENSORS if model.has(_RECURRENT):
            attending = layers - model.marked_layers(_RECURRENT)
        case Mixing.BY_INTERVAL:
            interval = _positive(model, "full_attention_interval", architecture.interval)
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
        (
            "nextn_predict_layers",
            bool(prediction_layers(model)) and not architecture.caches_prediction_layers,
        ),
        ("attention.shared_kv_layers", architecture.shares_last_layers),
    ):
        count -= model.number(key, 0) if applies else 0
        if count < 1:
            raise model.bad_key(key, f"leaves none of the {model.layer_count} layers a cache")
    return count


def _sources(model: Model, architecture: Architecture, caches: Sequence[KvLayer]) -> dict[int, int]:
    """Whose cache each layer without one reads: as the file maps it, or the last with the same window."""
    if model.has("attention.kv_source_map"):
        sources = model.per_layer("attention.kv_source_map")
        return {layer: source for layer, source in enumerate(sources) if source != layer}
    if not (caches and (architecture.cached_layers or architecture.shares_last_layers)):
        return {}
    last, windows = {cache.window: cache.layer for cache in caches}, _windows(model, architecture.windows)
    readers = range(_cached_layers(model, architecture), prediction_layers(model).start)
    return {layer: last[windows[layer]] for layer in readers if windows[layer] in last}


def _passes(model: Model) -> list[int]:
    """How often each layer runs. A looped model repeats all of them or a core, with a cache for each pass."""
    key = "loop.count" if model.has("loop.count") else "num_loops"
    count, layers = _positive(model, key, 1), model.layer_count
    core = range(model.number("loop.start", 0), model.number("loop.end", layers))
    passes = [count if layer in core else 1 for layer in range(layers)]
    if sum(passes) > MAX_LAYERS:
        raise model.bad_key(key, f"makes more than {MAX_LAYERS:,} layers")
    return passes


def _ngram_states(model: Model, recurrent: Collection[int]) -> dict[int, int]:
    """Qwen's n-gram embeddings are convolved too, over every residual stream."""
    layers, taps = model.value("ple.layers"), model.number("ple.conv_kernel", 0)
    if not (isinstance(layers, tuple) and taps):
        return {}
    width = model.number("hyper_connection.count", 1) * model.number("embedding_length")
    return {
        layer: (taps - 1) * model.number("ple.ngram_size") * width for layer in layers if layer in recurrent
    }


def _kv_layers(model: Model, architecture: Architecture, layers: Sequence[int]) -> tuple[KvLayer, ...]:
    heads = _kv_heads(model)
    windows = _windows(model, architecture.windows)
    key, value = (_head_size(model, f"attention.{part}_length") for part in ("key", "value"))
    sliding = model.number("attention.key_length_swa", key), model.number("attention.value_length_swa", value)
    keys_only = architecture.compressed or (
        architecture.latent
        and all(model.number(f"attention.{part}_length_mla", 0) for part in ("key", "value"))
    )

    def describe(layer: int) -> KvLayer:
        key_size, value_size = sliding if windows[layer] else (key, value)
        return KvLayer(layer, heads[layer], key_size, 0 if keys_only else value_size, windows[layer])

    return tuple(describe(layer) for layer in layers if heads[layer])


def _indexers(model: Model, architecture: Architecture, caches: Sequence[KvLayer]) -> Iterator[KvLayer]:
    """Sparse attention picks the tokens to attend to by small keys, which have a cache of one head."""
    size = model.number(_INDEXER_KEY, 0) if architecture.indexer else 0
    if not size:
        return
    layers = set(range(model.layer_count))
    if model.has("attention.indexer.types"):
        layers = model.marked_layers("attention.indexer.types")
    elif architecture.indexer == Indexer.AFTER_DENSE_LAYERS:
        layers -= set(range(min(model.number("leading_dense_block_count", 0), MAX_LAYERS)))
    elif architecture.indexer == Indexer.GLM and (model.trained_context or 0) >= _GLM_5_2_CONTEXT:
        layers = {layer for layer in layers if layer < 2 or layer % 4 == 2}
    for cache in caches:
        if cache.layer in layers:
            # llama.cpp builds it like the main cache, so with unused values unless the model is a hybrid.
            value_size = 0 if architecture.state else cache.value_size
            yield KvLayer(cache.layer, 1, size * architecture.indexer_rows, value_size, is_indexer=True)


def _compressed_layout(model: Model, windows: tuple[KvLayer, ...]) -> CacheLayout:
    """DeepSeek V4 keeps a window of keys in each layer, and in most a compressed key for the older tokens."""
    ratios = model.value("attention.compress_ratios")
    if not isinstance(ratios, tuple) or len(ratios) < len(windows) or min(ratios) < 0:
        raise model.bad_key("attention.compress_ratios", "does not give a ratio for each layer")
    indexer = model.number(_INDEXER_KEY)
    sources = model.value("attention.kv_source_layers")  # the other layers read the last of these
    caches, states = list(windows), {}
    for cache, ratio in zip(windows, ratios, strict=False):
        if not ratio or (isinstance(sources, tuple) and cache.layer not in sources):
            continue
        caches.append(replace(cache, window=0, ratio=ratio))
        if ratio <= _INDEXED_RATIO:
            caches.append(KvLayer(cache.layer, 1, indexer, 0, ratio=ratio, is_indexer=True))
        # The tokens that await compression, with a score for each. Overlapping blocks double both dimensions.
        overlapping = 4 * (cache.key_size + indexer) if ratio == _INDEXED_RATIO else cache.key_size
        states[cache.layer] = 2 * ratio * overlapping
    return CacheLayout(tuple(caches), states, shareable=False)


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


def _windows(model: Model, rule: SlidingWindows | None) -> tuple[int, ...]:
    """The window of each layer, or 0."""
    count = model.layer_count
    if rule is None or rule.only_at_depth not in (None, count):
        return (0,) * count
    size = model.number("attention.sliding_window", rule.default_size)
    size = size and (rule.fixed_size or size)
    given = model.value(_PATTERN)
    if size and (rule.period is None or (rule.period and isinstance(given, tuple))):
        sliding = model.marked_layers(_PATTERN)
        return tuple(size if layer in sliding else 0 for layer in range(count))
    period = model.number(_PATTERN) if rule.period and isinstance(given, int) else rule.period or 0
    full = 0 if rule.full_first else period - 1
    return tuple(0 if period and layer % period == full else size for layer in range(count))


def _state_elements(model: Model, state: StateKind) -> int:
    """The recent inputs of a layer's convolution or token shift, plus its state matrix."""
    if state == StateKind.RWKV:
        shifts = model.number("token_shift_count", 2)
        return model.number("embedding_length") * (shifts + model.number("wkv.head_size"))
    if state == StateKind.SHORT_CONVOLUTION:
        return model.number("embedding_length") * (_positive(model, "shortconv.l_cache") - 1)
    if state == StateKind.CONVOLVED_STREAMS:
        keys = max(_kv_heads(model)) * _head_size(model, "attention.key_length")
        channels = keys + model.number("embedding_length")
        return 2 * channels * (_positive(model, "shortconv.l_cache") - 1)
    if state == StateKind.LINEAR_ATTENTION:
        return _query_heads(model) * _head_size(model, "attention.key_length") ** 2
    history = _positive(model, "ssm.conv_kernel") - 1
    if state == StateKind.CONVOLVED_KEYS:
        head, kv_heads = _head_size(model, "attention.key_length"), max(_kv_heads(model))
        return 2 * history * (_query_heads(model) + kv_heads) * head + kv_heads * head // 2
    if state == StateKind.KIMI_DELTA:
        head = model.number("kda.head_dim")
        return _query_heads(model) * head * (3 * history + head)  # query, key and value are each convolved
    inner, size = model.number("ssm.inner_size"), model.number("ssm.state_size")
    groups = model.number("ssm.group_count", 0) if state == StateKind.MAMBA2 else 0
    return history * (inner + 2 * groups * size) + inner * size


def _positive(model: Model, key: str, default: int | None = None) -> int:
    if count := model.number(key, default):
        return count
    raise model.bad_key(key, "is 0")


def _nonzero(counts: Sequence[int]) -> set[int]:
    return {layer for layer, count in enumerate(counts) if count}
