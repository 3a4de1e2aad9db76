"""The report of `atlas plan`: tables and bars."""

from collections.abc import Iterator

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.answer import Plan
from atlas_cli.core.plan.ladders import Rung
from atlas_cli.core.plan.placement import CardUse
from atlas_cli.core.plan.sizes import exact, rounded
from atlas_cli.render.layout import (
    BAD,
    BLANK,
    DIM,
    GOOD,
    WARN,
    Block,
    Cell,
    Column,
    Styled,
    facts,
    heading,
    styled,
    table,
)
from atlas_cli.render.plan.command import ShellCommand
from atlas_cli.render.report import Report, fields_of
from atlas_cli.render.words import counted

_BAR_WIDTH = 18
_WEIGHTS, _RESERVE, _SPARE, _OVER = "█", "▒", "·", "»"


def plan_report(plan: Plan, by_role: bool, error: AtlasError | None = None) -> Report:
    return Report(lambda: fields_of(plan), lambda: _text(plan, by_role), plan.warnings, error)


def _text(plan: Plan, by_role: bool) -> Iterator[Block]:
    yield heading(plan.model.name or "Model", plan.model.source)
    yield facts(_facts(plan))
    yield from (BLANK, *_sizes(plan))
    if by_role:
        yield from (BLANK, *_roles(plan))
    if any(rung.fits is not None for rung in plan.rungs):
        legend = f"{_WEIGHTS} weights  {_RESERVE} reserve  {_SPARE} spare  {_OVER} over"
        yield from (BLANK, heading("On the card", legend), _fits(plan))
    if len(plan.cards) > 1:
        yield from (BLANK, heading("By card", "the head counts as a layer"), _cards(plan))
    if plan.assumptions:
        yield from (BLANK, *(styled(assumption, DIM) for assumption in plan.assumptions))
    if plan.verdict:
        yield from (BLANK, styled(plan.verdict, WARN if plan.doubts else GOOD))
    if plan.commands:
        yield from (BLANK, *map(ShellCommand, plan.commands))


def _facts(plan: Plan) -> Iterator[tuple[str, Cell]]:
    model = plan.model
    parameters = counted(model.parameter_count, "parameter")
    yield "model", f"{model.architecture}, {parameters}, mostly {model.main_type}"
    if model.projector:
        yield "projector", model.projector
    if model.trained_context:
        yield "trained context", counted(model.trained_context, "token")
    yield "cache", plan.cache
    if plan.card_bytes is not None:
        yield "card", ", ".join(filter(None, [plan.card, exact(plan.card_bytes)]))
    estimate = ", estimate" if plan.kv_is_estimate else ""
    if plan.context:
        shared = f" in {plan.sequences:,} sequences" if plan.sequences > 1 else ""
        yield "context", counted(plan.context, "token") + shared
        yield "KV cache", exact(plan.kv_bytes) + estimate
    elif plan.card_bytes is not None:
        yield "context", "none given, so nothing is reserved for it"
    if plan.recurrent_bytes:
        yield "recurrent state", exact(plan.recurrent_bytes) + estimate
    if plan.card_bytes is not None or plan.runtime_bytes:
        yield from _runtime(plan)
        yield "reserve", exact(plan.reserve_bytes)
    if plan.cards and plan.host_bytes:
        yield "on the host", exact(plan.host_bytes)


def _runtime(plan: Plan) -> Iterator[tuple[str, Cell]]:
    if not plan.overhead_bytes:
        yield "runtime", exact(plan.runtime_bytes)
        return
    parts = {
        "compute buffers": plan.compute_bytes,
        "driver overhead": plan.overhead_bytes,
        "system and host": plan.system_bytes,
    }
    yield from ((label, f"{exact(size)}, estimate on the safe side") for label, size in parts.items() if size)


def _cards(plan: Plan) -> Block:
    titles = "layers", "weights", "cache", "runtime", "spare"

    def row(card: CardUse) -> list[Cell]:
        runtime = card.memory_bytes - card.weight_bytes - card.cache_bytes - card.spare_bytes
        sizes = card.weight_bytes, card.cache_bytes, runtime, card.spare_bytes
        return [card.name or "", str(card.layers), *map(rounded, sizes)]

    return table([Column("card"), *(Column(title, number=True) for title in titles)], map(row, plan.cards))


def _sizes(plan: Plan) -> Iterator[Block]:
    first = plan.rungs[0]  # the counts are the same on every rung
    counts = f"{first.matmul_tensor_count:,} matmul, {first.unclassified_count:,} unclassified"
    note = f"{plan.ladder} ladder; {counted(first.tensor_count, 'tensor')}, {counts}"
    yield heading("Weights", counted(len(plan.rungs), "GGUF model") if first.file else note)
    columns = {
        "bytes": [f"{rung.artifact_bytes:,}" for rung in plan.rungs],
        "size": [rounded(rung.artifact_bytes) for rung in plan.rungs],
    }
    if plan.cards:
        columns["on the card"] = [rounded(rung.bytes_on_card) for rung in plan.rungs]
    if plan.ladder != "ggml":
        columns["matmul tile"] = [str(rung.matmul_tile_bytes) for rung in plan.rungs]
        columns["loadable"] = ["yes" if rung.loadable else "no" for rung in plan.rungs]
    yield table(
        [Column("rung"), *(Column(title, number=True) for title in columns)],
        zip([rung.name for rung in plan.rungs], *columns.values(), strict=True),
    )


def _roles(plan: Plan) -> Iterator[Block]:
    largest = max(rung.artifact_bytes for rung in plan.rungs)
    unit, scale = ("GiB", 2**30) if largest >= 2**33 else ("MiB", 2**20)

    def amount(size: int) -> str:
        return f"{size / scale:.2f}" if size >= scale / 200 else "<0.01"

    yield heading("By role", f"in {unit}")
    yield table(
        [Column("role"), *(Column(rung.name, number=True) for rung in plan.rungs)],
        (
            [role, *(amount(rung.bytes_by_role.get(role, 0)) for rung in plan.rungs)]
            for role in dict.fromkeys(role for rung in plan.rungs for role in rung.bytes_by_role)
        ),
    )


def _fits(plan: Plan) -> Block:
    def row(rung: Rung) -> list[Cell]:
        contexts = rung.max_context_tokens, (rung if rung.file else plan.model).trained_context
        tokens = ["-" if count is None else f"{count:,}" for count in contexts]
        return [rung.name, _bar(rung, plan), rounded(rung.spare_bytes or 0), *tokens, _status(rung, plan)]

    numbers = [Column(title, number=True) for title in ("spare", "max context", "trained")]
    return table([Column("rung"), Column(""), *numbers, Column("", wrap=True)], map(row, plan.rungs))


def _bar(rung: Rung, plan: Plan) -> Cell:
    """The whole width is the card."""

    def cells(size: int) -> int:
        return min(round(_BAR_WIDTH * size / (plan.card_bytes or 1)), _BAR_WIDTH)

    weights = max(cells(rung.bytes_on_card), 1)
    used = max(cells(rung.bytes_on_card + (rung.reserve_bytes or plan.reserve_bytes)), weights)
    return Styled(
        (_WEIGHTS * weights, GOOD if rung.name == plan.chosen else ""),
        (_RESERVE * (used - weights), WARN),
        (_SPARE * (_BAR_WIDTH - used), DIM),
        ("" if rung.fits else _OVER, BAD),
    )


def _status(rung: Rung, plan: Plan) -> Cell:
    offload = f" with {rung.offload}" if rung.offload else ""
    if rung.name == plan.chosen:
        return (
            styled(f"chosen{offload}", GOOD) if not plan.doubts else styled(f"chosen, may fit{offload}", WARN)
        )
    if not rung.loadable:
        return styled("no program", DIM)
    if not rung.candidate:
        return styled("not smaller" if plan.ladder == "ggml" else "shown only", DIM)
    if not rung.fits:
        return styled("too big", BAD)
    return ("may fit" if rung.certain is False else "fits") + offload
