"""Runs the SDC commands that a Tcl interpreter meets, one by one, against a design."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches

from atlas_cli.core.errors import AtlasError, Notice, first_few
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.commands import (
    activity,
    clock_network,
    clocks,
    context,
    data_checks,
    exceptions,
    logic,
    margins,
    ports,
)
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommand
from atlas_cli.core.timing.sdc.finder import RegexpSearch
from atlas_cli.core.timing.sdc.finishing import closing_notices, finish
from atlas_cli.core.timing.sdc.queries import commands as queries
from atlas_cli.core.timing.sdc.queries import cones
from atlas_cli.core.timing.sdc.queries.foresight import foreseen
from atlas_cli.core.timing.sdc.words import quoted, unsupported

_SHOWN_PER_CODE = 100

COMMANDS: dict[str, SdcCommand] = {
    name: command
    for module in (
        clocks,
        clock_network,
        ports,
        exceptions,
        data_checks,
        logic,
        margins,
        activity,
        context,
        queries,
        cones,
    )
    for name, command in module.COMMANDS.items()
}
# Tcl waits for what queries return, but not for statements.
QUERIES = (*queries.COMMANDS, *cones.COMMANDS)
STATEMENTS = (*(name for name in COMMANDS if name not in QUERIES), *context.WITHOUT_EFFECT)


class Evaluator:
    """The one implementation of SDC. The sandbox of `--sdc` drives it, and so can any other Tcl."""

    def __init__(
        self, design: Design, search: RegexpSearch, checkpoint: Callable[[], None], *, capped: bool = True
    ) -> None:
        """`capped` limits how many objects and warnings the commands may pile up."""
        self.draft = Draft(design, search, checkpoint, capped=capped)
        self.revision = 0  # counts the commands that may have changed what `finish` returns

    def run(self, place: str, name: str, words: Sequence[str]) -> str:
        """The result of one command, whose name may be cut short."""
        draft = self.draft
        draft.place, draft.command = place, _full_name(name, place)
        try:
            if draft.command in COMMANDS:
                command = COMMANDS[draft.command]
                self.revision += draft.command not in QUERIES
                return command.run(draft, command.syntax.parse(words)) or ""
            draft.without_effect[draft.command] = None
        except AtlasError as error:
            raise AtlasError(error.cause, f"{place}: {draft.command}: {error.message}", error.hint) from error
        return ""

    def set_variable(self, place: str, name: str, value: str) -> None:
        """To be called when Tcl writes one of `context.VARIABLES`."""
        self.revision += 1
        try:
            context.set_variable(self.draft, name, value)
        except AtlasError as error:
            raise AtlasError(error.cause, f"{place}: {name}: {error.message}", error.hint) from error

    def foresee(self, text: str) -> list[str]:
        """Command, argument and result in turn, for queries in the text that Tcl then need not send."""
        return [word for answer in foreseen(self.draft, text) for word in answer]

    def take_notices(self) -> list[Notice]:
        """The warnings since the last call, which `finish` then leaves out."""
        notices = list(self.draft.notices)
        self.draft.notices.clear()
        return notices

    def finish(self) -> tuple[Constraints, tuple[Notice, ...]]:
        """The constraints so far. More commands may follow, and they do not change what was returned."""
        constraints = finish(self.draft)
        notices = first_few([*self.draft.notices, *closing_notices(self.draft)], _SHOWN_PER_CODE)
        if names := self.draft.without_effect:
            notices.append(codes.NO_EFFECT.notice(f"accepted with no effect on timing: {', '.join(names)}"))
        return constraints, tuple(notices)


def _full_name(name: str, place: str) -> str:
    if name in COMMANDS or name in context.WITHOUT_EFFECT:
        return name
    known = [*COMMANDS, *context.WITHOUT_EFFECT, *context.REFUSED]
    matches = [name] if name in known else [full for full in known if full.startswith(name)]
    if len(matches) != 1 or len(name) < len("all_in"):
        close = get_close_matches(name[:100], known, n=1, cutoff=0.8)
        hint = f"did you mean {close[0]}?" if close else "docs/constraints.md lists the commands"
        raise unsupported(f"{place}: {quoted(name)} is not a command that Atlas supports", hint)
    if matches[0] in context.REFUSED:
        raise unsupported(f"{place}: {matches[0]} is not supported", context.REFUSED[matches[0]])
    return matches[0]
