"""The scratch memory in which llama.cpp evaluates a micro-batch.

llama.cpp reuses one buffer along the graph, so it is as large as the widest moment of any layer, or as the
logits. Activations are f32, which is the factor of 4 throughout. The terms count the tensors that are alive
at that moment, and a margin covers the gaps that the allocator leaves between them.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from atlas_cli.core.plan.architectures import Architecture, Indexer, StateKind, architecture_of
from atlas_cli.core.plan.cache_layout import CacheLayout, KvLayer
from atlas_cli.core.plan.context_cost import KV_TYPES, CacheOptions, ContextCost
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.sizes import MIB

_MOST_MARGIN_PER_TOKEN = 3 * MIB // 10
_PIPELINE_COPIES = 4  # GGML_SCHED_MAX_COPIES
_EXPERT_DOWN = re.compile(r"ffn_down(_exps|\.\d+)\.weight")
# The key lengths and head counts that CUDA has a kernel for.
_FUSED_INDEXERS = {(128, 4), (128, 32), (128, 64)}


@dataclass(frozen=True)
class Widths:
    """The bytes that one token of a micro-batch takes at each wide moment of the graph."""

    residual: int
    feed_forward: int
    attention: int
    logits: int
    stream_mixing: int  # of several residual streams, which takes this much once some layers are on the host
    scores: int  # for each cell that the token attends to; a cell is one token's place in the cache
    flash_attention: bool
    copied_cell: int  # for each cell, not each token: a layer's cache, where it is converted for use
    least_cells: int  # attended to whatever the context: an encoder's micro-batch, or its output in T5
    sees_batch: bool  # the tokens attend only to each other, as in an encoder
    recurrent: bool
    cache_room: float  # that copying a layer's cache in takes, as a multiple of the cache


class Copies(NamedTuple):
    """The host's largest tensors, which the first card copies in one at a time to process a prompt."""

    dense: int = 0
    experts: int = 0
    cache: int = 0  # of one layer, keys and values together


NO_COPIES = Copies()


@dataclass(frozen=True)
class ComputeBuffers:
    """The buffer of a device, by the work that it is given."""

    widths: Widths
    ubatch: int
    cells: int  # that one token can attend to
    mask_cells: int  # the same, summed over the caches of different spans
    all_cells: int  # over all streams
    masking_layer: int  # the first that attends to all of `cells`
    state_bytes: int  # of one recurrent layer for all sequences, which is gathered and then updated

    def on_card(
        self, *, head: bool, masks: bool = True, host_layers: bool = False, copies: Copies = NO_COPIES
    ) -> int:
        """For a card that may hold the head, and may be the one that prepares the attention mask."""
        widths, ubatch = self.widths, self.ubatch
        # Under flash attention the mask arrives as f32, and is kept as f16.
        kept = self.mask_cells * (2 if widths.flash_attention else 4)
        scores = self.cells * widths.scores
        mixing = widths.stream_mixing if host_layers else 0
        layer = max(widths.feed_forward, widths.attention + scores, mixing) + kept
        if masks and widths.flash_attention:
            layer = max(layer, 6 * self.mask_cells)
        throughout = ubatch * widths.residual + self.all_cells * widths.copied_cell + 2 * self.state_bytes
        size = throughout + ubatch * layer
        if copies.cache:
            attending = ubatch * (widths.attention + scores + kept)
            size = max(size, throughout + attending + int(copies.cache * widths.cache_room))
        logits, copy = ubatch * widths.logits, max(copies.dense, copies.experts)
        if copies.dense and copies.experts:
            # With whole layers on the host too, the holes of the experts' copies are broken up enough to
            # displace the attention scores, and in a hybrid the logits.
            logits += 2 * copy if widths.recurrent else 0
            copy = max(copy, ubatch * scores)
        if copy:
            # Small tensors settle in the hole that a copy leaves, and then the next copy needs a new one.
            size = max(size + copy, 2 * copy + ubatch * (kept + widths.residual))
        return _padded(max(size, logits if head else 0), ubatch)

    def on_host(self) -> int:
        """The inputs, which are prepared there."""
        return self.ubatch * (4 * self.mask_cells + self.widths.residual)

    def pipeline_bytes(self, borrowed: int) -> int:
        """What a card adds when several work on successive micro-batches at once: copies of its inputs."""
        return _PIPELINE_COPIES * (self.on_host() + borrowed)


def compute_buffers(widths: Widths, cost: ContextCost, context: int) -> ComputeBuffers:
    spans = {} if widths.sees_batch else {span: cost.cells(context, span) for span in cost.cell_bytes}
    cells = max(spans.values(), default=0)
    first = max((min(cost.cell_bytes[span]) for span in spans if spans[span] == cells), default=0)
    cells, masked = max(cells, widths.least_cells), max(sum(spans.values()), widths.least_cells)
    state = max(cost.state_bytes.values(), default=0)
    return ComputeBuffers(widths, cost.options.ubatch, cells, masked, cells * cost.streams, first, state)


def _padded(size: int, ubatch: int) -> int:
    return size + size // 20 + min(size, ubatch * _MOST_MARGIN_PER_TOKEN)


def widths_of(model: Model, layout: CacheLayout, options: CacheOptions) -> Widths:
    architecture = architecture_of(model)
    embedding, heads = model.largest("embedding_length"), model.largest("attention.head_count")
    queries = heads * model.largest("attention.key_length") or embedding
    flash = options.flash_attention
    # Latent attention takes its queries into the compressed space and its results out of it.
    latent = any(not (cache.value_size or cache.is_indexer) for cache in layout.kv_layers)
    # Pooled indexer keys are gathered from a shared cache once for each sequence.
    pools = options.sequences - 1 if options.unified and architecture.indexer_rows > 1 else 0
    score = 4 * architecture.bias_copies
    if not flash:  # compressed attention also joins the keys and masks of its caches
        score += 6 if architecture.compressed else 4
    least_cells = options.ubatch if architecture.sees_batch else 0
    if model.architecture == "t5":
        least_cells = model.trained_context or 0
    return Widths(
        residual=_residual(model, embedding),
        feed_forward=_feed_forward(model, embedding),
        attention=max((10 if latent else 8) * queries, _recurrence(model, architecture, options.ubatch)),
        logits=4 * (_vocabulary(model) + 2 * embedding) if architecture.has_head else 0,
        stream_mixing=16 * model.largest("hyper_connection.count") ** 2 * embedding,
        scores=heads * score + _indexer_scores(model, architecture) + 2 * pools,
        flash_attention=flash,
        copied_cell=_copied_cell(layout, options, architecture.compressed + (pools if latent else 0)),
        least_cells=least_cells,
        sees_batch=architecture.sees_batch,
        recurrent=bool(layout.recurrent_layers),
        cache_room=max(map(_cache_room, layout.kv_layers), default=1),
    )


def _cache_room(cache: KvLayer) -> float:
    """Keys and values are copied apart, and the hole that one leaves may be too broken up for the next."""
    values = cache.value_size or cache.key_size  # latent attention copies its keys again, as values
    return (cache.key_size + values + max(cache.key_size, values)) / (cache.key_size + cache.value_size or 1)


def _copied_cell(layout: CacheLayout, options: CacheOptions, gatherings: int) -> int:
    """Flash attention converts a layer's cache to f16; without it, latent attention transposes one.

    Some architectures also gather theirs as f32.
    """
    widest = max((cache.heads * (cache.key_size + cache.value_size) for cache in layout.kv_layers), default=0)
    if options.flash_attention:
        copy = 0 if options.kv_type == "f16" else 2
    else:
        copy = (
            0
            if all(cache.value_size for cache in layout.kv_layers)
            else KV_TYPES[options.kv_type].block_bytes
        )
    return widest * (copy + 4 * gatherings)


def _residual(model: Model, embedding: int) -> int:
    """What stays alive across a layer."""
    streams = model.largest("hyper_connection.count")
    block = model.largest("attn_res.block_size")  # attention over the outputs of all earlier blocks
    kept = 4 + 2 * streams + (2 * -(-model.depth // block) if block else 0)
    # Gemma's embeddings for each layer are looked up once and kept, and copied in by a later card.
    return 4 * kept * embedding + 12 * model.largest("embedding_length_per_layer_input") * model.depth


def _feed_forward(model: Model, embedding: int) -> int:
    """Gate, up and their product; for experts also their outputs, before and after weighting."""
    dense = max(model.largest(f"{kind}feed_forward_length") for kind in ("", "expert_shared_"))
    # With no gate, not even one fused into the up matrix, the activation works in place.
    ups = [tensor.shape[-1] for tensor in model.tensors if tensor.name.endswith("ffn_up.weight")]
    gated = max(ups, default=0) != dense or any(".ffn_gate" in tensor.name for tensor in model.tensors)
    # Some architectures size their experts by the dense key, so the tensors are the better witness.
    downs = (tensor for tensor in model.tensors if _EXPERT_DOWN.search(tensor.name))
    expert = max((row for tensor in downs for row in tensor.shape[:1]), default=0)
    used = model.largest("expert_used_count") if expert else 0
    return 4 * max((3 if gated else 1) * dense, used * max(3 * expert, expert + 2 * embedding))


def _recurrence(model: Model, architecture: Architecture, ubatch: int) -> int:
    """The projections, convolutions and gates of a recurrent layer."""
    heads = model.largest("attention.head_count")
    match architecture.state:
        case StateKind.RWKV:
            return 4 * 12 * model.largest("embedding_length")
        case StateKind.LINEAR_ATTENTION:
            # Scores, decays and their product, between the tokens of a micro-batch.
            return 4 * heads * (3 * ubatch + 8 * model.largest("attention.key_length"))
        case StateKind.KIMI_DELTA:
            return 4 * 8 * heads * model.largest("kda.head_dim")
        case StateKind.MAMBA1 | StateKind.MAMBA2:
            return 4 * (56 if architecture.unfused_state else 4) * model.largest("ssm.inner_size")
    return 0


def _indexer_scores(model: Model, architecture: Architecture) -> int:
    """A kernel sums the scores over the indexer's heads. Without one, each head's are stored twice."""
    size, heads = (model.largest(f"attention.indexer.{key}") for key in ("key_length", "head_count"))
    if not (size and (architecture.indexer or architecture.compressed)):
        return 0
    fused = (size, heads) in _FUSED_INDEXERS and architecture.indexer != Indexer.AFTER_DENSE_LAYERS
    # The sums are masked in a copy. Compressed attention joins that to the window's mask in one more.
    return (16 if architecture.compressed else 8) + (0 if fused else 8 * heads)


def _vocabulary(model: Model) -> int:
    tables = (tensor for tensor in model.tensors if tensor.name in ("output.weight", "token_embd.weight"))
    return max((tensor.shape[1] for tensor in tables if len(tensor.shape) > 1), default=0)
