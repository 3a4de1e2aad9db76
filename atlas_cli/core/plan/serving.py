"""One model as llama-server would load it, tried on the cards at any rung."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.architectures import DRAFT_HEADS, KNOWN, architecture_of
from atlas_cli.core.plan.cache import cache_of
from atlas_cli.core.plan.cache_layout import prediction_layers, prediction_layout
from atlas_cli.core.plan.cards import Card
from atlas_cli.core.plan.compute_buffers import compute_buffers, widths_of
from atlas_cli.core.plan.context_cost import (
    CELL_STEP,
    DEFAULT_KV_TYPE,
    ContextCost,
    derived_cost,
    longest_context,
)
from atlas_cli.core.plan.ladders import AS_IS, Rung, classified, ggml_rung, ggml_tensor_bytes
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.placement import Companion, Demand, Offload, Placement, Placer, least_offload
from atlas_cli.core.plan.projector import projector_compute
from atlas_cli.core.plan.request import PlanRequest
from atlas_cli.core.plan.sizes import LARGEST
from atlas_cli.core.plan.weights import LayerWeights, layer_weights

DRAFT_TOKENS = 3  # the recurrent state is kept once more for each, to undo those that are rejected
_USUAL_CONTEXT = 4096  # the least that llama.cpp's own fitting leaves
_MAX_SEQUENCES = 256  # LLAMA_MAX_SEQ


@dataclass(frozen=True)
class Attempt:
    """A rung on the cards: whole, unless it needs an offload and the host has room for that."""

    serving: "Serving"
    weights: LayerWeights
    rung: Rung
    placement: Placement
    context: int  # for the command: the one asked for, or else the longest that is of use


class Serving:
    """A model with its projector and draft, under the settings of one request."""

    def __init__(
        self, model: Model, projector: Model | None, draft: Model | None, request: PlanRequest
    ) -> None:
        self.model, self.projector, self.request = model, projector, request
        self.tensors = classified(model, request.roles)
        self.projector_tensors = classified(projector, request.roles)
        self.cache = cache_of(model, request)
        self.options = self.cache.cost.options
        self.projector_compute = projector_compute(projector, request.flash_attention) if projector else None
        self.draft = None
        if draft:
            own = replace(request, kv_type=DEFAULT_KV_TYPE, kv_bytes_per_token=None, draft=False)
            self.draft = Serving(draft, None, None, own)
        self._cards = request.cards or (Card(LARGEST),)
        self._widths = widths_of(model, self.cache.layout, self.options)
        self._costs = [self.cache.cost, *([self._prediction_cost()] if request.mtp else [])]
        if request.mtp or (draft and draft.architecture in DRAFT_HEADS):
            states = {layer: size * (1 + DRAFT_TOKENS) for layer, size in self.cache.cost.state_bytes.items()}
            self._costs[0] = replace(self.cache.cost, state_bytes=states)
        self._stored_sizes = ggml_tensor_bytes(model)
        self.stored = self._weights(self._stored_sizes)
        self._projector_bytes = sum(ggml_tensor_bytes(projector)) if projector else 0

    def kv_bytes(self, context: int) -> int:
        """That of a draft model or of the prediction layers included."""
        own = sum(cost.kv_bytes(context) for cost in self._costs)
        return own + (self.draft.kv_bytes(context) if self.draft else 0)

    @property
    def recurrent_bytes(self) -> int:
        return self._costs[0].recurrent_bytes + (self.draft.recurrent_bytes if self.draft else 0)

    def doubts(self) -> Iterator[str]:
        """What the figures leave unchecked, so that a fit cannot be promised."""
        name, request, architecture = self.model.architecture, self.request, architecture_of(self.model)
        if request.kv_bytes_per_token is None and (self.cache.warnings or name not in KNOWN):
            yield f"the cache of {name!r} is a guess"
        if request.runtime_bytes is None and not architecture.measured:
            yield f"the compute buffers of {name!r} were never measured"
        spread = len(request.cards) > 1 or request.ram_bytes
        if spread and (architecture.repeats_layers or self.model.has("attention.kv_source_layers")):
            yield f"the layers of {name!r} share memory, which was measured on one device only"
        if request.runtime_bytes is None and self.projector_compute and not self.projector_compute.measured:
            yield "the compute buffer of this kind of projector was never measured"
        if request.sequences > _MAX_SEQUENCES:
            yield f"llama.cpp takes at most {_MAX_SEQUENCES} sequences"
        if self.draft:
            yield from self.draft.doubts()

    def attempt(self, name: str) -> Attempt:
        sizes = self._stored_sizes if name == AS_IS else ggml_tensor_bytes(self.model, name)
        size = ggml_rung(name, self.tensors, sizes, self.projector_tensors)
        weights, request = self._weights(sizes), self.request
        asked, offload = request.context or 0, Offload()
        # Without a context nothing is reserved for one, but llama-server cannot start with none at all.
        least = asked or int(request.runtime_bytes is None)
        if not request.cards:
            return Attempt(self, weights, size, self._placed(weights, asked, offload), asked)
        if request.ram_bytes and not self._fits(weights, least, offload):
            moved = self.offloaded(weights)
            offload = moved.offload if moved and moved.host_bytes <= request.ram_bytes else offload
        longest = longest_context(lambda tokens: self._fits(weights, tokens, offload))
        if self._fits(weights, least, offload):
            useful = (self.model.trained_context or _USUAL_CONTEXT) * request.sequences
            context = asked or (useful if longest is None else min(longest or CELL_STEP, useful))
            split = self.placer(weights, context, offload).balanced_split()
            launched = self.placer(weights, context, offload).placement(split)
            placement = self.placer(weights, asked, offload).placement(split)
            placement = replace(placement, pipelined=launched.pipelined)
        else:
            context, placement = asked, self._placed(weights, least, offload)
        rung = replace(
            size,
            fits=placement.fits,
            spare_bytes=placement.spare_bytes,
            max_context_tokens=longest if self.kv_bytes(1) else None,
            card_weight_bytes=placement.weight_bytes,
            reserve_bytes=placement.reserve_bytes,
            certain=not any(self.doubts()),
            offload=" ".join(offload.options(self.model.depth)) or None,
        )
        return Attempt(self, weights, rung, placement, context)

    def offloaded(self, weights: LayerWeights) -> Placement | None:
        """With the least on the host that lets the rest fit, however much memory the host has."""
        if self._cards[0].shared_memory:
            return None
        context = self.request.context or _USUAL_CONTEXT
        offload = least_offload(self._demand(weights, context), self._cards)
        return self._placed(weights, context, offload) if offload else None

    def _fits(self, weights: LayerWeights, context: int, offload: Offload) -> bool:
        placer = self.placer(weights, context, offload)
        host_has_room = offload == Offload() or placer.host_bytes <= (self.request.ram_bytes or 0)
        return host_has_room and placer.fits()

    def _placed(self, weights: LayerWeights, context: int, offload: Offload) -> Placement:
        placer = self.placer(weights, context, offload)
        return placer.placement(placer.balanced_split())

    def placer(self, weights: LayerWeights, context: int, offload: Offload) -> Placer:
        return Placer(self._demand(weights, context), self._cards, offload)

    def _demand(self, weights: LayerWeights, context: int) -> Demand:
        caches = self._costs[0].layer_bytes(context)
        for cost in self._costs[1:]:
            caches.update(cost.layer_bytes(context))
        beside = self.draft._whole(context) if self.draft else Companion()
        if self.projector_compute:
            beside = replace(
                beside,
                weights=beside.weights + self._projector_bytes,
                compute=beside.compute + self.projector_compute.size,
            )
        buffers = compute_buffers(self._widths, self.cache.cost, context)
        return Demand(
            weights,
            caches,
            self.cache.layout.sources,
            buffers,
            beside,
            self.request.mtp,
            self.request.runtime_bytes,
        )

    def _whole(self, context: int) -> Companion:
        """This model as it is stored, on one card."""
        weights, buffers = self.stored, compute_buffers(self._widths, self.cache.cost, context)
        return Companion(
            sum(weights.dense) + sum(weights.experts),
            self.kv_bytes(context) + self.recurrent_bytes,
            buffers.on_card(head=True),
            weights.inputs + buffers.on_host(),
        )

    def _weights(self, sizes: Sequence[int]) -> LayerWeights:
        loaded = self.request.mtp or architecture_of(self.model).loads_prediction_layers
        return layer_weights(self.model, sizes, () if loaded else prediction_layers(self.model))

    def _prediction_cost(self) -> ContextCost:
        layers = prediction_layers(self.model)
        if not any(tensor.layer in layers for tensor in self.model.tensors if tensor.layer is not None):
            message = f"--mtp: {self.model.source} has no prediction layers"
            raise AtlasError(
                codes.USAGE, message, "get a file that keeps them, or give their own file as --draft"
            )
        options = replace(self.options, kv_type=DEFAULT_KV_TYPE)
        return derived_cost(prediction_layout(self.model), options)
