"""From a model and a request to a plan."""

from dataclasses import dataclass, replace

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.plan import caveats, codes, verdicts
from atlas_cli.core.plan.cache_layout import cache_layout
from atlas_cli.core.plan.context_cost import ContextCost, derived_cost, given_cost
from atlas_cli.core.plan.ladders import Classified, measure
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.request import Request
from atlas_cli.core.plan.roles import Role, classify
from atlas_cli.core.plan.selection import Budget, Rung, select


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


class UnansweredError(AtlasError):
    """No rung fits, or none can be judged. The plan comes along, because its rungs show why."""

    plan: Plan


@dataclass(frozen=True)
class _Cache:
    cost: ContextCost
    description: str
    is_estimate: bool = False
    warnings: tuple[Notice, ...] = ()


def make_plan(model: Model, projector: Model | None, request: Request) -> Plan:
    weights = _classified(model, request)
    extra = _classified(projector, request) if projector else []
    cache = _cache(model, request)
    card = request.card
    budget = Budget(
        card.memory_bytes if card else None, request.runtime_bytes, request.context or 0, cache.cost
    )
    unknown = tuple(tensor.name for tensor, role in (*weights, *extra) if role == Role.UNCLASSIFIED)
    # llama-quantize goes by its own rules, so only tiles depend on roles.
    blocked = bool(unknown) and request.ladder != "ggml"

    sizes = measure(model, weights, extra, request.ladder)
    measured, chosen = select(sizes, replace(budget, card_bytes=None) if blocked else budget)
    hides_some = request.ladder != "ggml" and not request.all_rungs
    plan = Plan(
        model=_facts(model, projector),
        card=card.name if card else None,
        card_bytes=budget.card_bytes,
        ladder=request.ladder,
        context=request.context,
        sequences=request.sequences,
        cache=cache.description,
        kv_is_estimate=cache.is_estimate,
        runtime_bytes=budget.runtime_bytes,
        kv_bytes=budget.kv_bytes,
        recurrent_bytes=cache.cost.recurrent_bytes,
        reserve_bytes=budget.reserve_bytes,
        rungs=tuple(rung for rung in measured if rung.candidate or not hides_some),
        unclassified=unknown,
        assumptions=tuple(caveats.assumptions(request, cache.is_estimate)),
        warnings=(
            *model.warnings,
            *(projector.warnings if projector else ()),
            *cache.warnings,
            *caveats.about_request(model, request, [tensor.name for tensor, _ in (*weights, *extra)]),
        ),
    )
    if blocked:
        raise _unanswered(plan, verdicts.unclassified(model.source, unknown, budget))
    if card is None:
        return plan
    if chosen is None:
        raise _unanswered(plan, verdicts.no_fit(measured, budget))
    mixed = next((rung for rung in measured if rung.name == "mixed"), None)
    return _with_choice(plan, chosen, budget, tuple(caveats.about_choice(model, chosen, mixed)))


def _unanswered(plan: Plan, reason: AtlasError) -> UnansweredError:
    error = UnansweredError(reason.cause, reason.message, reason.hint)
    error.plan = plan
    return error


def _classified(model: Model, request: Request) -> Classified:
    return list(zip(model.tensors, classify(model, request.roles), strict=True))


def _cache(model: Model, request: Request) -> _Cache:
    if request.kv_bytes_per_token is not None:
        return _Cache(
            given_cost(request.kv_bytes_per_token), f"{request.kv_bytes_per_token:,} bytes a token, as given"
        )
    try:
        layout = cache_layout(model)
    except AtlasError as failure:
        hint = "convert the model again, or give the cost of context with --kv-bytes-per-token"
        if request.context or failure.cause != codes.MISSING_METADATA:
            raise AtlasError(failure.cause, failure.message, hint) from failure
        notice = codes.CACHE_NOT_DERIVED.notice(f"{failure.message}, so no cache is counted", hint)
        return _Cache(ContextCost(), "not known", warnings=(notice,))
    return _Cache(
        derived_cost(layout, request.sequences, request.kv_type, request.swa_full),
        f"{layout}; KV in {request.kv_type}" if layout.kv_layers else str(layout),
        request.for_tenstorrent and bool(layout.kv_layers or layout.recurrent_layers),
        tuple(caveats.assumed_layout(model, layout)),
    )


def _facts(model: Model, projector: Model | None) -> ModelFacts:
    return ModelFacts(
        source=model.source,
        name=model.general("name"),
        architecture=model.architecture,
        parameter_count=sum(tensor.elements for tensor in model.tensors),
        tensor_count=len(model.tensors),
        main_type=caveats.main_type(model),
        trained_context=model.trained_context,
        projector=projector.source if projector else None,
    )


def _with_choice(plan: Plan, chosen: Rung, budget: Budget, warnings: tuple[Notice, ...]) -> Plan:
    longest = chosen.max_context_tokens
    return replace(
        plan,
        chosen=chosen.name,
        verdict=verdicts.chosen_line(chosen, budget),
        spare_bytes=chosen.spare_bytes,
        extra_context_tokens=None if longest is None else longest - budget.context,
        max_context_tokens=longest,
        warnings=plan.warnings + warnings,
    )
