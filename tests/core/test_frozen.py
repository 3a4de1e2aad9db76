"""`@frozen` against the standard library's frozen dataclass."""

import inspect
import pickle
from dataclasses import FrozenInstanceError, asdict, dataclass, field, replace
from functools import cached_property

import pytest

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.lowering.wires.routing import WireSummary


def made_by(decorator):
    @decorator
    class Pin:
        name: str
        load: float = 0.5
        tags: tuple = field(default_factory=tuple)
        note: str = field(default="", compare=False, repr=False)

        def __post_init__(self):
            if self.load < 0:
                raise ValueError

        @cached_property
        def double(self):
            return 2 * self.load

    return Pin


def derived(base):
    return dataclass(frozen=True)(type("Port", (base,), {"__annotations__": {"side": int}, "side": 1}))


USES = [
    lambda pin: repr(pin("a")),
    lambda pin: asdict(pin("a", 1, (2,), "n")),
    lambda pin: asdict(pin(tags=(1,), name="a")),
    lambda pin: asdict(replace(pin("a", note="n"), load=3)),
    lambda pin: [pin("a") == other for other in (pin("a", note="n"), pin("b"), pin("a", 1), ("a", 0.5, ()))],
    lambda pin: len({pin("a"), pin("a", note="n"), pin("b")}),
    lambda pin: pin("a").double,
    lambda pin: [
        (name, each.default is each.empty) for name, each in inspect.signature(pin).parameters.items()
    ],
    lambda pin: pin.__match_args__,
    lambda pin: asdict(derived(pin)("a", side=2)),
    lambda pin: pin(),
    lambda pin: pin("a", name="b"),
    lambda pin: pin("a", 1, (), "", "more"),
    lambda pin: pin("a", 1, (), unknown=1),
    lambda pin: pin("a", -1),
    lambda pin: setattr(pin("a"), "load", 1),
    lambda pin: delattr(pin("a"), "name"),
]


@pytest.mark.parametrize("eq", [True, False])
def test_it_does_what_a_frozen_dataclass_does(eq):
    def outcome(use, decorator):
        try:
            return use(made_by(decorator))
        except (TypeError, ValueError, FrozenInstanceError) as failure:
            return type(failure)

    ours = [outcome(use, frozen if eq else frozen(eq=False)) for use in USES]
    assert ours == [outcome(use, dataclass(frozen=True, eq=eq)) for use in USES]
    assert [isinstance(each, type) for each in ours] == [False] * 10 + [True] * 7


def test_it_can_be_sent_to_another_process():
    summary = WireSummary("rc", covered_nets=3)
    assert pickle.loads(pickle.dumps(summary)) == summary
