"""The answer of `atlas plan`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.plan import caveats
from atlas_cli.core.plan.cache import Cache
from atlas_cli.core.plan.ladders import Classified, Rung
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.placement import CardUse
from atlas_cli.core.plan.request import PlanRequest
from atlas_cli.core.plan.roles import TensorRole


@dataclass(frozen=True)
class ModelFacts:
    source: str
    name: str | None
    architecture: str
    parameter_count: int
    tensor_count: int
    main_type: str
    trained_context: int | None
    projector: str | None


@dataclass(frozen=True)
class Plan:
    """The answer of `atlas plan`. Its attributes are the keys of the command's JSON."""

    model: ModelFacts
    card: str | None
    card_bytes: int | None
    ladder: str
    context: int | None
    sequences: int
    cache: str  # where the two cache sizes come from, in words
    kv_is_estimate: bool
    runtime_bytes: int
    kv_bytes: int
    recurrent_bytes: int
    reserve_bytes: int
    rungs: tuple[Rung, ...]
    unclassified: tuple[str, ...]
    assumptions: tuple[str, ...]
    warnings: tuple[Notice, ...]
    chosen: str | None = None
    verdict: str | None = None
    spare_bytes: int | None = None
    extra_context_tokens: int | None = None
    max_context_tokens: int | None = None
    # The rest are for llama.cpp. The first three are the parts of `runtime_bytes`, unless that was given.
    compute_bytes: int = 0
    overhead_bytes: int = 0
    system_bytes: int = 0
    host_bytes: int | None = None
    cards: tuple[CardUse, ...] = ()
    commands: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()  # why a fit is not certain


class UnansweredError(AtlasError):
    """No rung fits, or none can be judged. The plan comes along, because its rungs show why."""

    plan: Plan


def unanswered(plan: Plan, reason: AtlasError) -> UnansweredError:
    error = UnansweredError(reason.cause, reason.message, reason.hint)
    error.plan = plan
    return error


def outline(
    model: Model, projector: Model | None, tensors: Classified, request: PlanRequest, cache: Cache
) -> Plan:
    """What every plan says, before any rung is weighed."""
    kv_bytes, state_bytes = cache.cost.kv_bytes(request.context or 0), cache.cost.recurrent_bytes
    runtime_bytes = request.runtime_bytes or 0
    is_estimate = request.for_tenstorrent and bool(cache.layout.kv_layers or cache.layout.recurrent_layers)
    return Plan(
        model=ModelFacts(
            source=model.source,
            name=model.general("name"),
            architecture=model.architecture,
            parameter_count=model.parameter_count,
            tensor_count=len(model.tensors),
            main_type=model.main_type,
            trained_context=model.trained_context,
            projector=projector.source if projector else None,
        ),
        card=" + ".join(card.name for card in request.cards if card.name) or None,
        card_bytes=sum(card.memory_bytes for card in request.cards) or None,
        ladder=request.ladder,
        context=request.context,
        sequences=request.sequences,
        cache=cache.description,
        kv_is_estimate=is_estimate,
        runtime_bytes=runtime_bytes,
        kv_bytes=kv_bytes,
        recurrent_bytes=state_bytes,
        reserve_bytes=runtime_bytes + kv_bytes + state_bytes,
        rungs=(),
        unclassified=tuple(tensor.name for tensor, role in tensors if role == TensorRole.UNCLASSIFIED),
        assumptions=tuple(caveats.assumptions(request, is_estimate)),
        warnings=(
            *model.warnings,
            *(projector.warnings if projector else ()),
            *cache.warnings,
            *caveats.about_request(model, request, [tensor.name for tensor, _ in tensors]),
        ),
    )


def with_choice(plan: Plan, chosen: Rung, verdict: str, warnings: Sequence[Notice]) -> Plan:
    longest = chosen.max_context_tokens
    return replace(
        plan,
        chosen=chosen.name,
        verdict=verdict,
        spare_bytes=chosen.spare_bytes,
        extra_context_tokens=None if longest is None else longest - (plan.context or 0),
        max_context_tokens=longest,
        warnings=(*plan.warnings, *warnings),
    )
