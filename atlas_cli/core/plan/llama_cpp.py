"""A plan for llama.cpp: of one file on the ggml ladder, or of a repository's files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from atlas_cli.core.plan import caveats, codes, verdicts
from atlas_cli.core.plan.answer import Plan, outline, unanswered, with_choice
from atlas_cli.core.plan.ladders import AS_IS, LADDERS
from atlas_cli.core.plan.launch import commands
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.request import Request
from atlas_cli.core.plan.serving import Serving, Trial
from atlas_cli.core.plan.sizes import rounded
from atlas_cli.core.words import listed

# What is on the host is read for every token, so more bits than Q4_K_M's cost much speed for little accuracy.
_MOST_OFFLOADED_BITS = 5.1
_FEWEST_GOOD_BITS = 3.0  # below this, a larger file that is partly on the host is the better model
_SAME_MODEL = 0.9  # files of one model may differ by a prediction layer or a tied head


def plan_file(model: Model, projector: Model | None, draft: Model | None, request: Request) -> Plan:
    serving = Serving(model, projector, draft, request)
    trials = [serving.trial(name) for name in LADDERS["ggml"]]
    whole, offloaded = _fitting(trials)
    # A quantized file is better run from the host in part than quantized a second time.
    keeps_file = trials[0].rung.fits and caveats.is_quantized(model)
    chosen = trials[0] if keeps_file else next(iter(whole + offloaded), None)
    plan = _answer(trials, chosen, None if chosen is None or chosen.rung.name == AS_IS else chosen.rung.name)
    return replace(
        plan, warnings=(*plan.warnings, *(caveats.about_choice(model, chosen.rung) if chosen else ()))
    )


def plan_files(
    files: Mapping[str, Model], projector: Model | None, draft: Model | None, request: Request
) -> Plan:
    """Each file is a rung, under the name that picks it, and the largest comes first."""
    trials = []
    for name, model in files.items():
        trial = Serving(model, projector, draft, request).trial(AS_IS)
        trials.append(replace(trial, rung=replace(trial.rung, name=name, file=model.source)))
    trials.sort(key=lambda trial: -trial.rung.artifact_bytes)
    whole, offloaded = _fitting(trials)
    compact = [trial for trial in offloaded if _bits(trial) <= _MOST_OFFLOADED_BITS]
    good = [trial for trial in whole if _bits(trial) >= _FEWEST_GOOD_BITS]
    plan = _answer(trials, next(iter(good + compact + whole + offloaded[::-1]), None), None)
    counts = [model.parameter_count for model in files.values()]
    if (
        min(counts) >= _SAME_MODEL * max(counts)
        and len({model.architecture for model in files.values()}) == 1
    ):
        return plan
    notice = codes.MIXED_MODELS.notice(
        f"the files are of different models, with {min(counts):,} to {max(counts):,} parameters,"
        " so the largest that fits need not be the best",
        "name one file",
    )
    return replace(plan, warnings=(*plan.warnings, notice))


def _bits(trial: Trial) -> float:
    weights = trial.weights
    return (
        8
        * (weights.inputs + sum(weights.dense + weights.experts))
        / max(trial.serving.model.parameter_count, 1)
    )


def _fitting(trials: Sequence[Trial]) -> tuple[list[Trial], list[Trial]]:
    """The candidates that fit the cards whole, and those that fit with the host's help."""
    fitting = [trial for trial in trials if trial.rung.fits and trial.rung.candidate]
    return [each for each in fitting if not each.rung.offload], [
        each for each in fitting if each.rung.offload
    ]


def _answer(trials: Sequence[Trial], chosen: Trial | None, recipe: str | None) -> Plan:
    shown = chosen or (trials[-1] if trials[0].rung.file else trials[0])
    plan = replace(_figures(shown), rungs=tuple(trial.rung for trial in trials))
    if plan.card_bytes is None:
        return plan
    if chosen is None:
        raise unanswered(plan, verdicts.no_fit(plan, list(_offload_advice(shown))))
    plan = replace(
        plan, commands=commands(chosen, recipe), assumptions=(*plan.assumptions, *_remarks(chosen))
    )
    return with_choice(plan, chosen.rung, verdicts.chosen_line(plan, chosen.rung), ())


def _figures(trial: Trial) -> Plan:
    serving, cards = trial.serving, trial.placement.cards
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
        reserve_bytes=trial.placement.reserve_bytes,
        compute_bytes=compute,
        overhead_bytes=overhead,
        system_bytes=system,
        host_bytes=trial.placement.host_bytes,
        cards=cards if request.cards else (),
        doubts=doubts,
        warnings=tuple(warnings),
    )


def _remarks(trial: Trial) -> Iterator[str]:
    serving, request = trial.serving, trial.serving.request
    if not request.context and serving.kv_bytes(1):
        yield f"The command takes the longest context that fits and is of use: {trial.context:,} tokens."
    layout = serving.cache.layout
    by_slot = layout.recurrent_layers or any(cache.window for cache in layout.kv_layers)
    if by_slot and request.sequences == 1:
        yield "Without -np, llama-server's 4 slots need more: plan them with --sequences 4 --kv-unified."


def _offload_advice(trial: Trial) -> Iterator[str]:
    moved = trial.serving.offloaded(trial.weights)
    if moved:
        options = " ".join(moved.offload.options(trial.serving.model.depth))
        ram = -(-moved.host_bytes // 2**30)
        yield (
            f"{trial.rung.name} would run with `{options}` and {rounded(moved.host_bytes)} on the host:"
            f" plan that with --ram {ram}GiB"
        )
