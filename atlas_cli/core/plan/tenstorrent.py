"""A plan for a Tenstorrent card, or on a ladder of tiles: every tensor is on the card."""

from dataclasses import replace

from atlas_cli.core.plan import caveats, verdicts
from atlas_cli.core.plan.answer import Plan, outline, unanswered, with_choice
from atlas_cli.core.plan.cache import cache_of
from atlas_cli.core.plan.context_cost import ContextCost, longest_context
from atlas_cli.core.plan.ladders import LADDERS, Rung, classified, ggml_rung, ggml_tensor_bytes, tile_rungs
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.request import PlanRequest


def plan_for_tenstorrent(model: Model, projector: Model | None, request: PlanRequest) -> Plan:
    weights, extra = classified(model, request.roles), classified(projector, request.roles)
    cache = cache_of(model, request)
    plan = outline(model, projector, [*weights, *extra], request, cache)
    tiled = request.ladder != "ggml"
    if tiled:
        sizes = tile_rungs(model, weights, extra, request.ladder)
    else:
        sizes = tuple(
            ggml_rung(name, weights, ggml_tensor_bytes(model, name), extra) for name in LADDERS["ggml"]
        )
    # llama-quantize goes by its own rules, so only tiles depend on roles.
    blocked = tiled and bool(plan.unclassified)
    measured = sizes if blocked else [_weighed(size, plan, cache.cost) for size in sizes]
    shows_all = request.all_rungs or not tiled
    plan = replace(plan, rungs=tuple(rung for rung in measured if rung.candidate or shows_all))
    if blocked:
        raise unanswered(plan, verdicts.unclassified(plan))
    if request.card is None:
        return plan
    chosen = next((rung for rung in measured if rung.fits and rung.loadable and rung.candidate), None)
    if chosen is None:
        raise unanswered(plan, verdicts.no_fit(plan, caveats.other_ways(request)))
    mixed = next((rung for rung in measured if rung.name == "mixed"), None)
    verdict = verdicts.chosen_line(plan, chosen, " a Tenstorrent card" if request.card.maker is None else "")
    verdict += "".join(f"; {way}" for way in caveats.other_ways(request))
    return with_choice(plan, chosen, verdict, tuple(caveats.about_choice(model, chosen, mixed)))


def _weighed(rung: Rung, plan: Plan, cost: ContextCost) -> Rung:
    if plan.card_bytes is None:
        return rung
    spare = plan.card_bytes - rung.artifact_bytes - plan.reserve_bytes
    room = spare + plan.kv_bytes
    longest = longest_context(lambda tokens: cost.kv_bytes(tokens) <= room) if cost.kv_bytes(1) else None
    return replace(rung, fits=spare >= 0, spare_bytes=spare, max_context_tokens=longest)
