"""The outcomes of a plan, in words that carry the budget behind them."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.answer import Plan
from atlas_cli.core.plan.ladders import Rung
from atlas_cli.core.plan.roles import ASSIGNABLE
from atlas_cli.core.plan.sizes import exact, rounded
from atlas_cli.core.words import listed

_MOST_NAMED = 20


def chosen_line(plan: Plan, rung: Rung, where: str = "") -> str:
    assert rung.spare_bytes is not None
    fits = "may fit" if plan.doubts else "fits"
    if rung.offload:
        where += f" with {rung.offload} and {rounded(plan.host_bytes or 0)} on the host"
    cards = "cards'" if len(plan.cards) > 1 else "card's"
    doubts = f"; but {listed(plan.doubts)}" if plan.doubts else ""
    return (
        f"{rung.name} {fits}{where}: weights {rung.bytes_on_card:,} + {_reserve(plan)}"
        f" leave {exact(rung.spare_bytes)} of the {cards} {plan.card_bytes:,}{doubts}"
    )


def no_fit(plan: Plan, other_ways: Sequence[str]) -> AtlasError:
    assert plan.card_bytes is not None

    def reserve(rung: Rung) -> int:
        return plan.reserve_bytes if rung.reserve_bytes is None else rung.reserve_bytes

    candidates = [rung for rung in plan.rungs if rung.candidate]
    sums = "".join(
        f"\n  {rung.name} needs {rung.bytes_on_card:,} + {reserve(rung):,}"
        f" = {rung.bytes_on_card + reserve(rung):,}, short by {-(rung.spare_bytes or 0):,}"
        for rung in candidates
    )
    smallest = min(candidates, key=lambda rung: rung.bytes_on_card)
    fit = "might fit" if plan.doubts else "would fit"
    if len(plan.cards) > 1:
        cards = f"{len(plan.cards)} cards of {exact(plan.card_bytes)} in all, in whole layers,"
        these = "these"
        hint = f"{smallest.name} {fit} with {exact(-(smallest.spare_bytes or 0))} more on the fullest cards"
    else:
        cards, these = f"a card of {exact(plan.card_bytes)}", "this card"
        hint = f"{smallest.name} {fit} a card of {exact(smallest.bytes_on_card + reserve(smallest))}"
    if smallest.max_context_tokens:
        hint += f", or {these} with --context {smallest.max_context_tokens}"
    message = f"no rung fits {cards} with {_reserve(plan)}:{sums}"
    return AtlasError(codes.NO_FIT, message, "; ".join([*other_ways, hint]))


def unclassified(plan: Plan) -> AtlasError:
    names = plan.unclassified
    patterns = Counter(re.sub(r"(?<=\.)\d+(?=\.)", "*", re.sub(r"[*?[]", r"[\g<0>]", name)) for name in names)
    card = "" if plan.card_bytes is None else f" for a card of {exact(plan.card_bytes)}"
    options = (f"--role {shlex.quote(f'{pattern}=ROLE')}" for pattern in list(patterns)[:_MOST_NAMED])
    return AtlasError(
        codes.UNCLASSIFIED,
        f"{plan.model.source}: no rung can be judged{card} with {_reserve(plan)}, because a tensor's role"
        f" decides its format, and that is unknown for {listed(names, _MOST_NAMED)}",
        f"add `{' '.join(options)}`, where ROLE is one of {', '.join(ASSIGNABLE)}",
    )


def _reserve(plan: Plan) -> str:
    parts = [f"runtime {plan.runtime_bytes:,}"]
    if plan.recurrent_bytes:
        parts.append(f"recurrent state {plan.recurrent_bytes:,}")
    on_host = plan.runtime_bytes + plan.kv_bytes + plan.recurrent_bytes - plan.reserve_bytes
    if plan.context:
        parts.append(f"KV cache {plan.kv_bytes:,} for {plan.context:,} tokens")
    else:
        parts.append("nothing reserved for context")
    if on_host > 0:
        parts.append(f"less {on_host:,} of cache on the host")
    elif on_host < 0:
        parts.append(f"but {-on_host:,} for the smallest cache")
    return f"reserve {plan.reserve_bytes:,} ({', '.join(parts)})"
