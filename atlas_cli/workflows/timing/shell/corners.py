"""The modes and corners of a session. A corner is timed when it is asked about, and again after a change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.parasitics import Parasitics
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.evaluator import QUERIES, Evaluator
from atlas_cli.core.timing.sdc.finder import RegexpSearch
from atlas_cli.workflows.timing.edits.corner import EditedCorner
from atlas_cli.workflows.timing.shell.journal import Journal
from atlas_cli.workflows.timing.timer import Timer

Blocks = tuple[tuple[Parasitics, int], ...]  # as in `Routing`


class Mode:
    """One set of constraints, to which commands may add at any time."""

    def __init__(
        self, name: str, design: Design, search: RegexpSearch, warn: Callable[[Notice], None]
    ) -> None:
        self.name = name
        self.evaluator = Evaluator(design, search, lambda: None, capped=False)
        self.journal = Journal(self.draft)
        self._warn = warn
        self._without_effect: set[str] = set()
        self._finished: tuple[int, Constraints] | None = None

    @property
    def draft(self) -> Draft:
        return self.evaluator.draft

    def run(self, place: str, name: str, words: Sequence[str]) -> str:
        try:
            result = self.evaluator.run(place, name, words)
        finally:
            self.pass_on_warnings()
        if self.draft.command not in QUERIES:
            self.journal.add(self.draft.command, *words)
        return result

    def set_variable(self, name: str, value: str) -> None:
        self.evaluator.set_variable("", name, value)
        self.journal.add("set", name, value)

    def pass_on_warnings(self) -> None:
        for notice in self.evaluator.take_notices():
            self._warn(notice)
        draft = self.draft
        while draft.without_effect:
            name, _ = draft.without_effect.popitem()
            if name not in self._without_effect:
                self._without_effect.add(name)
                self._warn(
                    codes.NO_EFFECT.notice(f"{draft.place}: {name}: accepted with no effect on timing")
                )

    def constraints(self, warn: Callable[[Notice], None]) -> Constraints:
        """The same object until a command changes them."""
        if self._finished is None or self._finished[0] != self.evaluator.revision:
            constraints, notices = self.evaluator.finish()
            self.evaluator.take_notices()
            for notice in notices:
                warn(notice)
            self._finished = self.evaluator.revision, constraints
        return self._finished[1]


@dataclass(eq=False)
class Corner:
    """Libraries and parasitics under one mode. OpenSTA 3 calls it a scene."""

    name: str
    mode: str
    libraries: list[Library] = field(default_factory=list)  # its own; they come before the common ones
    takes_common_libraries: bool = True
    min_libraries: list[Library] = field(default_factory=list)  # of `read_liberty -min`
    parasitics: Blocks = ()
    edited: EditedCorner | None = None
    constraints: Constraints | None = None  # those that `edited` has been given
    timer: Timer | None = None
    timed_edits: int = 0  # how many edits the timer has seen

    def forget_timing(self) -> None:
        if self.edited:
            self.edited.close()
        self.timer = None


def joined_blocks(earlier: Blocks, later: Blocks) -> Blocks:
    """A file takes the place of one that described any of the same nets for the same instance."""

    def is_replaced(old: Parasitics, scope: int) -> bool:
        rivals = (new for new, new_scope in later if new_scope == scope)
        return any((old.net_names.find_all(new.net_names) != NONE).any() for new in rivals)

    return (*(block for block in earlier if not is_replaced(*block)), *later)
