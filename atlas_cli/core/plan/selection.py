"""Which rung fits a budget."""

from collections.abc import Sequence
from dataclasses import dataclass

from atlas_cli.core.plan.context_cost import ContextCost, longest_context
from atlas_cli.core.plan.ladders import RungSize


@dataclass(frozen=True)
class Budget:
    card_bytes: int | None
    runtime_bytes: int
    context: int
    cost: ContextCost

    @property
    def kv_bytes(self) -> int:
        return self.cost.kv_bytes(self.context)

    @property
    def reserve_bytes(self) -> int:
        return self.runtime_bytes + self.kv_bytes + self.cost.recurrent_bytes


@dataclass(frozen=True)
class Rung(RungSize):
    """A model at one precision, set against the card. With no card, the fields below are None."""

    fits: bool | None = None
    spare_bytes: int | None = None  # negative when it does not fit
    max_context_tokens: int | None = None  # also None when context costs nothing
    # The rest are for llama.cpp, which leaves some weights on the host.
    card_weight_bytes: int | None = None
    reserve_bytes: int | None = None
    certain: bool | None = None  # False where some of the memory is unchecked, so that it only may fit
    offload: str | None = None  # the options that move layers or experts to the host
    file: str | None = None  # for a rung that is a file of a folder or repository
    trained_context: int | None = None  # of that file

    @property
    def bytes_on_card(self) -> int:
        return self.artifact_bytes if self.card_weight_bytes is None else self.card_weight_bytes


def select(sizes: Sequence[RungSize], budget: Budget) -> tuple[tuple[Rung, ...], Rung | None]:
    """Every rung against the budget, and the first that can be loaded and fits."""
    rungs = tuple(_weighed(size, budget) for size in sizes)
    return rungs, next((rung for rung in rungs if rung.fits and rung.loadable and rung.candidate), None)


def _weighed(size: RungSize, budget: Budget) -> Rung:
    if budget.card_bytes is None:
        return Rung(**vars(size))
    spare = budget.card_bytes - size.artifact_bytes - budget.reserve_bytes
    costs_nothing = budget.cost.kv_bytes(1) == 0
    room = spare + budget.kv_bytes
    longest = None if costs_nothing else longest_context(lambda tokens: budget.cost.kv_bytes(tokens) <= room)
    return Rung(**vars(size), fits=spare >= 0, spare_bytes=spare, max_context_tokens=longest)
