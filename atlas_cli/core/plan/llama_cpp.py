"""A plan for llama.cpp: the rung that is chosen, its figures and its commands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from atlas_cli.core.errors import Notice
from atlas_cli.core.plan import caveats, codes, verdicts
from atlas_cli.core.plan.answer import Plan, outline, unanswered, with_choice
from atlas_cli.core.plan.ladders import LADDERS
from atlas_cli.core.plan.launch import commands
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.request import PlanRequest
from atlas_cli.core.plan.serving import Attempt, Serving
from atlas_cli.core.plan.sizes import GIB, rounded
from atlas_cli.core.words import listed


def plan_file(model: Model, projector: Model | None, draft: Model | None, request: PlanRequest) -> Plan:
    """The file itself, and then what llama-quantize would make of it."""
    serving = Serving(model, projector, draft, request)
    attempts = [serving.attempt(name) for name in LADDERS["ggml"]]
    as_is = attempts[0]
    whole, offloaded = fitting(attempts)
    # A quantized file is better run from the host in part than quantized a second time.
    chosen = as_is if as_is.rung.fits and model.is_quantized else next(iter(whole + offloaded), None)
    plan = plan_of(attempts, chosen, as_is)
    if chosen is None or chosen is as_is:
        return plan
    instead = _offload_advice(as_is) if model.is_quantized else []
    return replace(
        plan,
        assumptions=(*plan.assumptions, *(f"Or keep the file: {way}." for way in instead)),
        warnings=(*plan.warnings, *caveats.about_choice(model, chosen.rung)),
    )


def fitting(attempts: Sequence[Attempt]) -> tuple[list[Attempt], list[Attempt]]:
    """The candidates that fit the cards whole, and those that fit with the host's help."""
    fit = [attempt for attempt in attempts if attempt.rung.fits and attempt.rung.candidate]
    whole = [attempt for attempt in fit if not attempt.rung.offload]
    return whole, [attempt for attempt in fit if attempt.rung.offload]


def plan_of(
    attempts: Sequence[Attempt], chosen: Attempt | None, fallback: Attempt, warnings: Sequence[Notice] = ()
) -> Plan:
    """The figures are those of `fallback` where nothing is chosen."""
    plan = _figures(chosen or fallback)
    plan = replace(
        plan, rungs=tuple(attempt.rung for attempt in attempts), warnings=(*warnings, *plan.warnings)
    )
    if plan.card_bytes is None:
        return plan
    if chosen is None:
        # Where the host is too small as well, the smallest rung asks the least of it.
        smallest = min(attempts, key=lambda attempt: attempt.rung.artifact_bytes)
        advised = smallest if fallback.serving.request.ram_bytes else fallback
        raise unanswered(plan, verdicts.no_fit(plan, _offload_advice(advised)))
    plan = replace(plan, commands=commands(chosen), assumptions=(*plan.assumptions, *_remarks(chosen)))
    return with_choice(plan, chosen.rung, verdicts.chosen_line(plan, chosen.rung), ())


def _figures(attempt: Attempt) -> Plan:
    serving, cards = attempt.serving, attempt.placement.cards
    request = serving.request
    tensors = [*serving.tensors, *serving.projector_tensors]
    plan = outline(serving.model, serving.projector, tensors, request, serving.cache)
    compute = sum(card.compute_bytes for card in cards)
    overhead = sum(card.overhead_bytes for card in cards)
    system = sum(card.system_bytes for card in cards)
    doubts = tuple(dict.fromkeys(serving.doubts()))
    warnings = [*plan.warnings, *(serving.draft.model.warnings if serving.draft else ())]
    if doubts and request.cards:
        hint = "check it with llama-fit-params before you rely on it"
        warnings.append(codes.UNMEASURED.notice(f"no fit is certain: {listed(doubts)}", hint))
    drafts = "; a draft model's too" if serving.draft else "; the prediction layers' too" * request.mtp
    return replace(
        plan,
        cache=plan.cache + drafts,
        kv_bytes=serving.kv_bytes(request.context or 0),
        recurrent_bytes=serving.recurrent_bytes,
        runtime_bytes=compute + overhead + system + plan.runtime_bytes * len(cards),
        reserve_bytes=attempt.placement.reserve_bytes,
        compute_bytes=compute,
        overhead_bytes=overhead,
        system_bytes=system,
        host_bytes=attempt.placement.host_bytes,
        cards=cards if request.cards else (),
        doubts=doubts,
        warnings=tuple(warnings),
    )


def _remarks(attempt: Attempt) -> Iterator[str]:
    serving, request = attempt.serving, attempt.serving.request
    if attempt.rung.max_context_tokens == 0:
        yield "No room is left for even the smallest cache, which the command takes: plan with --context."
    elif not request.context and serving.kv_bytes(1):
        yield f"The command takes the longest context that fits and is of use: {attempt.context:,} tokens."
    layout = serving.cache.layout
    by_slot = layout.recurrent_layers or any(cache.window for cache in layout.kv_layers)
    if by_slot and request.sequences == 1:
        yield "Without -np, llama-server's 4 slots need more: plan them with --sequences 4 --kv-unified."
    if not attempt.placement.offload.copies_in:
        yield "--no-op-offload keeps more layers on the card, but long prompts may be slower with it."
    if attempt.rung.offload or request.cards[0].shared_memory:
        yield "llama-server also caches old prompts on the host, up to 8 GiB: --cache-ram MIB limits that."


def _offload_advice(attempt: Attempt) -> list[str]:
    moved = attempt.serving.offloaded(attempt.weights)
    if moved is None:
        return []
    options = " ".join(moved.offload.options(attempt.serving.model.depth))
    return [
        f"{attempt.rung.name} would run with `{options}` and {rounded(moved.host_bytes)} on the host:"
        f" plan that with --ram {-(-moved.host_bytes // GIB)}GiB"
    ]
