"""Which of a model's layers llama.cpp puts on which card, and which stay on the host."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

from atlas_cli.core.plan.cards import Card
from atlas_cli.core.plan.compute_buffers import NO_COPIES, ComputeBuffers, Copies
from atlas_cli.core.plan.sizes import GIB, MIB
from atlas_cli.core.plan.weights import LayerWeights

# CUDA's context and memory pools take about 750 MiB in ggml-org/llama.cpp#27953.
DRIVER_OVERHEAD = GIB
_MOST_FOR_SYSTEM = 8 * GIB
_MOST_LAYERS_FOR_COPIES = 2


@dataclass(frozen=True)
class Offload:
    """What moves to the host: the first `layers` layers, and the experts of the first `expert_layers`."""

    layers: int = 0
    expert_layers: int = 0
    copies_in: bool = True  # the first card processes prompts for the host's weights too, by copying them in

    def options(self, depth: int) -> list[str]:
        """As llama.cpp takes it for a model of `depth` layers. Its -ngl counts the head too."""
        layers = ["-ngl", str(depth + 1 - self.layers)] if self.layers else []
        experts = ["--n-cpu-moe", str(self.expert_layers)] if self.expert_layers else []
        return layers + experts + ([] if self.copies_in else ["--no-op-offload"])


@dataclass(frozen=True)
class Companion:
    """A projector or a draft model, which stays whole on the first card."""

    weights: int = 0
    cache: int = 0
    compute: int = 0
    host: int = 0


@dataclass(frozen=True)
class Demand:
    """Everything that needs a place, at one rung and one context."""

    weights: LayerWeights
    caches: Mapping[int, int]  # by layer
    cache_sources: Mapping[int, int]  # for a layer with no cache, whose cache it reads
    buffers: ComputeBuffers
    companion: Companion
    predicts: bool  # multi-token prediction has a compute buffer of its own, beside the head
    runtime_bytes: int | None  # the caller's figure for each card, in place of every estimate


@dataclass(frozen=True)
class CardUse:
    """One card's share. Its attributes are the keys of `cards` in the JSON."""

    name: str | None
    memory_bytes: int
    layers: int  # the head counts as one
    weight_bytes: int
    cache_bytes: int
    compute_bytes: int
    overhead_bytes: int
    system_bytes: int
    spare_bytes: int


@dataclass(frozen=True)
class Placement:
    offload: Offload
    cards: tuple[CardUse, ...]
    host_bytes: int
    pipelined: bool  # whether the cards have room to work on successive micro-batches at once

    @property
    def fits(self) -> bool:
        return all(card.spare_bytes >= 0 for card in self.cards)

    @property
    def spare_bytes(self) -> int:
        """One card's spare does not help another, so a shortfall is that of the cards that are short."""
        return sum(card.spare_bytes for card in self.cards if self.fits or card.spare_bytes < 0)

    @property
    def weight_bytes(self) -> int:
        return sum(card.weight_bytes for card in self.cards)

    @property
    def reserve_bytes(self) -> int:
        return sum(card.memory_bytes - card.weight_bytes - card.spare_bytes for card in self.cards)


@dataclass(frozen=True)
class Placer:
    """Gives each card a run of layers, in order, as `--split-mode layer` does."""

    demand: Demand
    cards: Sequence[Card]
    offload: Offload = Offload()

    def fits(self) -> bool:
        return self._split(0) is not None

    def balanced_split(self) -> tuple[int, ...]:
        """The layers of each card, chosen to leave the fullest card the most room."""
        everything = (self._end - self.offload.layers, *[0] * (len(self.cards) - 1))
        if len(self.cards) == 1:
            return everything
        largest = max(card.memory_bytes for card in self.cards)
        margins = range(self._use(0, self.offload.layers, self._end).spare_bytes // MIB, largest // MIB + 1)
        kept = _last_true(margins, lambda margin: self._split(margin * MIB) is not None)
        return self._split(kept * MIB) or everything

    def placement(self, split: Sequence[int]) -> Placement:
        runs = list(pairwise(accumulate(split, initial=self.offload.layers)))
        uses = tuple(self._use(index, *run) for index, run in enumerate(runs))
        extras = (self.demand.buffers.pipeline_bytes(self._borrowed(*run)) for run in runs)
        pipelined = all(use.spare_bytes >= extra for use, extra in zip(uses, extras, strict=True))
        return Placement(self.offload, uses, self.host_bytes, pipelined)

    @property
    def _end(self) -> int:
        return len(self.demand.weights.dense)

    @cached_property
    def _weights_before(self) -> list[int]:
        """What the layers before each one would put on a card."""
        weights, moved = self.demand.weights, self.offload.expert_layers
        sizes = (size + (layer >= moved) * weights.experts[layer] for layer, size in enumerate(weights.dense))
        return list(accumulate(sizes, initial=0))

    @cached_property
    def _caches_before(self) -> list[int]:
        return list(accumulate((self.demand.caches.get(layer, 0) for layer in range(self._end)), initial=0))

    @cached_property
    def host_bytes(self) -> int:
        demand, moved = self.demand, self.offload
        size = demand.weights.inputs + demand.companion.host + demand.buffers.on_host()
        size += sum(demand.weights.experts[: moved.expert_layers])
        size += self._weights_before[moved.layers] + self._caches_before[moved.layers]
        computes = moved.layers or not moved.copies_in
        return size + (demand.buffers.on_card(head=False) if computes else 0)

    def _split(self, margin: int) -> tuple[int, ...] | None:
        """Each card in turn takes all that leaves it `margin` bytes. None if layers are left over."""
        start, counts = self.offload.layers, []
        for index in range(len(self.cards)):

            def has_room(stop: int, index: int = index, start: int = start) -> bool:
                return self._use(index, start, stop).spare_bytes >= margin

            stop = _last_true(range(start, self._end + 1), has_room)
            # A later card may stay empty, but the first has work whatever its layers.
            if index == 0 and not has_room(stop):
                return None
            counts.append(stop - start)
            start = stop
        return tuple(counts) if start == self._end else None

    def _use(self, index: int, start: int, stop: int) -> CardUse:
        demand, card = self.demand, self.cards[index]
        companion = demand.companion if index == 0 else Companion()
        weights = self._weights_before[stop] - self._weights_before[start] + companion.weights
        cache = self._caches_before[stop] - self._caches_before[start] + companion.cache
        compute = overhead = system = given = 0
        if demand.runtime_bytes is not None:
            given = demand.runtime_bytes
        elif stop > start or index == 0:
            head = start < stop == self._end
            masks = index == 0 or start <= demand.buffers.masking_layer
            copies = self._copies if index == 0 and self.offload.copies_in else NO_COPIES
            compute = demand.buffers.on_card(
                head=head, masks=masks, host_layers=bool(self.offload.layers), copies=copies
            )
            compute += companion.compute + self._borrowed(start, stop)
            compute += demand.buffers.on_card(head=True) if head and demand.predicts else 0
            overhead = DRIVER_OVERHEAD
            if card.shared_memory:
                system = min(card.memory_bytes // 4, _MOST_FOR_SYSTEM) + self.host_bytes
        spare = card.memory_bytes - weights - cache - compute - overhead - system - given
        return CardUse(
            card.name, card.memory_bytes, stop - start, weights, cache, compute, overhead, system, spare
        )

    def _borrowed(self, start: int, stop: int) -> int:
        """Each of these layers that reads a cache on another device copies all of it in."""
        sources, caches = self.demand.cache_sources, self.demand.caches
        return sum(
            caches.get(source, 0) for layer, source in sources.items() if source < start <= layer < stop
        )

    @cached_property
    def _copies(self) -> Copies:
        weights, moved = self.demand.weights, self.offload
        return Copies(
            weights.largest_dense if moved.layers else 0,
            weights.largest_experts if moved.expert_layers else 0,
            max((self.demand.caches.get(layer, 0) for layer in range(moved.layers)), default=0),
        )


def least_offload(demand: Demand, cards: Sequence[Card]) -> Offload | None:
    """The least that must move to the host. Experts go first, as a token uses only a few of them.

    Copying the host's weights in speeds up prompts, but is given up where its room would cost several layers.
    """
    experts = demand.weights.experts
    steps = [Offload(0, layer + 1) for layer, size in enumerate(experts) if size]
    expert_steps, all_experts = len(steps), steps[-1].expert_layers if steps else 0
    steps += [Offload(layers, all_experts) for layers in range(1, len(experts))]
    # A step can enlarge the compute buffer, as the host's caches are copied in, so the search starts afresh
    # at the first whole layer, at the first with the largest cache, and at each whose cache others read.
    largest = max(sorted(demand.caches), key=lambda layer: demand.caches[layer], default=0)
    turns = {expert_steps + layer for layer in (0, largest, *demand.cache_sources.values())}
    bounds = sorted({0, len(steps), *(turn for turn in turns if turn < len(steps))})

    def first_to_fit(copies_in: bool) -> int:
        def fits(step: Offload) -> bool:
            return Placer(demand, cards, replace(step, copies_in=copies_in)).fits()

        for start, stop in pairwise(bounds):
            if (first := bisect_left(steps, True, start, stop, key=fits)) < stop:
                return first
        return len(steps)

    with_copies, without = first_to_fit(True), first_to_fit(False)
    if with_copies < len(steps) and with_copies - without <= _MOST_LAYERS_FOR_COPIES:
        return steps[with_copies]
    return replace(steps[without], copies_in=False) if without < len(steps) else None


def _last_true(values: range, holds: Callable[[int], bool]) -> int:
    """The last value before `holds` turns false, or the first value if there is none."""
    return values[max(bisect_left(values, True, key=lambda value: not holds(value)) - 1, 0)]
