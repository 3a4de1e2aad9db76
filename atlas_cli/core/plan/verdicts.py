"""The outcomes of a plan, in words that carry the budget behind them."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.roles import ASSIGNABLE
from atlas_cli.core.plan.selection import Budget, Rung
from atlas_cli.core.plan.sizes import exact
from atlas_cli.core.words import listed

_MOST_NAMED = 20


def chosen_line(rung: Rung, budget: Budget) -> str:
    assert rung.spare_bytes is not None
    return (
        f"{rung.name} fits: weights {rung.artifact_bytes:,} + {_reserve(budget)}"
        f" leave {exact(rung.spare_bytes)} of the card's {budget.card_bytes:,}"
    )


def no_fit(rungs: Sequence[Rung], budget: Budget) -> AtlasError:
    assert budget.card_bytes is not None
    candidates = [rung for rung in rungs if rung.candidate]
    sums = []
    for rung in candidates:
        needed = rung.artifact_bytes + budget.reserve_bytes
        sums.append(
            f"\n  {rung.name} needs {rung.artifact_bytes:,} + {budget.reserve_bytes:,} = {needed:,},"
            f" short by {needed - budget.card_bytes:,}"
        )
    message = f"no rung fits a card of {exact(budget.card_bytes)} with {_reserve(budget)}:{''.join(sums)}"
    smallest = min(candidates, key=lambda rung: rung.artifact_bytes)
    hint = f"{smallest.name} would fit a card of {exact(smallest.artifact_bytes + budget.reserve_bytes)}"
    if smallest.max_context_tokens:
        hint += f", or this card with --context {smallest.max_context_tokens}"
    return AtlasError(codes.NO_FIT, message, hint)


def unclassified(source: str, names: Sequence[str], budget: Budget) -> AtlasError:
    patterns = Counter(re.sub(r"(?<=\.)\d+(?=\.)", "*", re.sub(r"[*?[]", r"[\g<0>]", name)) for name in names)
    card = "" if budget.card_bytes is None else f" for a card of {exact(budget.card_bytes)}"
    options = (f"--role {shlex.quote(f'{pattern}=ROLE')}" for pattern in list(patterns)[:_MOST_NAMED])
    return AtlasError(
        codes.UNCLASSIFIED,
        f"{source}: no rung can be judged{card} with {_reserve(budget)}, because a tensor's role"
        f" decides its format, and that is unknown for {listed(names, _MOST_NAMED)}",
        f"add `{' '.join(options)}`, where ROLE is one of {', '.join(ASSIGNABLE)}",
    )


def _reserve(budget: Budget) -> str:
    parts = [f"runtime {budget.runtime_bytes:,}"]
    if budget.cost.recurrent_bytes:
        parts.append(f"recurrent state {budget.cost.recurrent_bytes:,}")
    if budget.context:
        parts.append(f"KV cache {budget.kv_bytes:,} for {budget.context:,} tokens")
    else:
        parts.append("nothing reserved for context")
    return f"reserve {budget.reserve_bytes:,} ({', '.join(parts)})"
