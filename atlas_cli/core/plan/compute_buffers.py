"""The scratch memory in which llama.cpp evaluates a micro-batch.

llama.cpp reuses one buffer along the graph, so it is as large as the widest moment of any layer, or as the
logits. Activations are f32, which is the factor of 4 throughout. The terms count the tensors that are alive
at that moment, and a margin covers the gaps that the allocator leaves between them.
"""

from dataclasses import dataclass

from atlas_cli.core.plan.architectures import Mixing, State, architecture_of
from atlas_cli.core.plan.cache_layout import CacheLayout
from atlas_cli.core.plan.context_cost import CacheOptions, ContextCost
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.sizes import MIB

_MARGIN_PER_TOKEN = 3 * MIB // 10
_MARGIN_SHARE = 20  # a twentieth
_PIPELINE_COPIES = 4  # GGML_SCHED_MAX_COPIES


@dataclass(frozen=True)
class Widths:
    """The bytes that one token of a micro-batch takes at each wide moment of the graph."""

    residual: int
    feed_forward: int
    attention: int
    logits: int
    score_heads: int  # attention scores for each cell, where they are stored; 0 under flash attention
    converted_cell: int  # not by token: a cell of the widest layer as f16, where the cache is of another type
    sees_batch: bool  # with no cache, the tokens of a micro-batch attend to each other


@dataclass(frozen=True)
class ComputeBuffers:
    """The buffer of a device, by the work that it is given."""

    widths: Widths
    ubatch: int
    cells: int  # that one token can attend to
    mask_cells: int  # the same, summed over the caches of different spans
    all_cells: int  # over all streams

    def on_card(self, *, head: bool, visiting_bytes: int = 0) -> int:
        """`visiting_bytes` are weights of the host that are copied in to process a prompt."""
        widths, masks = self.widths, self.mask_cells
        if widths.score_heads:
            scores = 4 * self.cells * widths.score_heads
            layer = max(widths.feed_forward, widths.attention + scores) + 4 * masks
        else:  # the mask arrives as f32 and is then kept as f16
            layer = max(max(widths.feed_forward, widths.attention) + 2 * masks, 6 * masks)
        size = self.ubatch * (layer + widths.residual) + visiting_bytes
        size += self.all_cells * widths.converted_cell
        return padded(max(size, self.ubatch * widths.logits if head else 0), self.ubatch)

    def on_host(self) -> int:
        """The inputs, which are prepared there."""
        return self.ubatch * (4 * self.mask_cells + self.widths.residual)

    def pipeline_bytes(self) -> int:
        """What each card adds when several work on successive micro-batches at once."""
        return _PIPELINE_COPIES * self.on_host()


def compute_buffers(widths: Widths, cost: ContextCost, context: int) -> ComputeBuffers:
    ubatch = cost.options.ubatch
    spans = [ubatch] if widths.sees_batch else [cost.cells(context, span) for span in cost.cell_bytes]
    cells = max(spans, default=0)
    return ComputeBuffers(widths, ubatch, cells, sum(spans), cells * cost.options.streams)


def padded(size: int, ubatch: int) -> int:
    return size + size // _MARGIN_SHARE + ubatch * _MARGIN_PER_TOKEN


def widths_of(model: Model, layout: CacheLayout, options: CacheOptions) -> Widths:
    architecture = architecture_of(model)
    embedding, heads = model.largest("embedding_length"), model.largest("attention.head_count")
    queries = heads * model.largest("attention.key_length") or embedding
    flash = options.flash_attention
    # T5 holds a bias as large as the scores, in three layouts.
    score_heads = 0 if flash else heads * (4 if model.architecture.startswith("t5") else 1)
    if architecture.indexer or architecture.compressed:
        score_heads += model.largest("attention.indexer.head_count")
    cell = max(
        (2 * cache.heads * (cache.key_size + cache.value_size) for cache in layout.kv_layers), default=0
    )
    return Widths(
        residual=16 * embedding + _per_layer_inputs(model),
        feed_forward=_feed_forward(model, embedding),
        attention=max(8 * queries, _recurrence(model, architecture.state)),
        logits=4 * (_vocabulary(model) + 2 * embedding) if architecture.has_head else 0,
        score_heads=score_heads,
        converted_cell=cell if flash and options.kv_type != "f16" else 0,
        sees_batch=architecture.mixing == Mixing.NONE,
    )


def _feed_forward(model: Model, embedding: int) -> int:
    """Gate, up and their product; for experts also their outputs, before and after weighting."""
    dense = max(model.largest(f"{kind}feed_forward_length") for kind in ("", "expert_shared_"))
    # Some architectures size their experts by the dense key, so the tensors are the better witness.
    downs = (tensor for tensor in model.tensors if tensor.name.endswith("ffn_down_exps.weight"))
    expert = max((row for tensor in downs for row in tensor.shape[:1]), default=dense)
    used = model.largest("expert_used_count")
    return 4 * max(3 * dense, used * max(3 * expert, expert + 2 * embedding))


def _recurrence(model: Model, state: State | None) -> int:
    return 0


def _per_layer_inputs(model: Model) -> int:
    """Gemma's embeddings for each layer are looked up once, and kept."""
    return 8 * model.largest("embedding_length_per_layer_input") * model.largest("block_count")


def _vocabulary(model: Model) -> int:
    tables = (tensor for tensor in model.tensors if tensor.name in ("output.weight", "token_embd.weight"))
    return max((tensor.shape[1] for tensor in tables if len(tensor.shape) > 1), default=0)
