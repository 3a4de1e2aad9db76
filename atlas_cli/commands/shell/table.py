"""How a module declares its commands."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.sdc.calls import Call, Syntax
from atlas_cli.workflows.timing.shell.interpreter import Value

if TYPE_CHECKING:
    from atlas_cli.commands.shell.shell import Shell

NULL = "NULL"  # what a command returns in place of an object that does not exist

Handler = Callable[["Shell", Call], Value | None]
QuickHandler = Callable[["Shell", Sequence[str]], Value]


class _OpenStaSyntax(Syntax):
    def _expand(self, word: str) -> str:
        """Scripts rely on OpenSTA's reading of a short option that fits several: the first, as listed."""
        first = next((option for option in self._options if option.startswith(word)), word)
        return super()._expand(word if word in self._options else first)


@frozen
class Command:
    """The first line of the handler's docstring is what `help` prints."""

    syntax: Syntax
    run: Handler
    is_global: bool  # otherwise it is only in the namespace `sta`, as OpenSTA's undocumented commands are

    def parse(self, words: Sequence[str]) -> Call:
        """A usage that is one word with dots, such as `names...`, takes any number of arguments."""
        usage = self.syntax.usage
        takes_any = usage.endswith("...") and not usage.startswith("-")
        return Call({}, [], list(words)) if takes_any else self.syntax.parse(words)


class Commands(dict[str, Command]):
    """The commands of one module, by name. All others see a copy of the netlist that edits have left."""

    def __init__(self, *, are_edits: bool = False) -> None:
        super().__init__()
        self.are_edits = are_edits
        self.quick: dict[str, QuickHandler] = {}

    def add(self, names: str, usage: str) -> Callable[[Handler], Handler]:
        """`usage` is that of a `Syntax`. A name that begins with `sta::` is not made global."""

        def register(handler: Handler) -> Handler:
            for name in names.split():
                plain = name.removeprefix("sta::")
                self[plain] = Command(_OpenStaSyntax(usage), handler, is_global=plain == name)
            return handler

        return register

    def add_quick(self, name: str) -> Callable[[QuickHandler], QuickHandler]:
        """For a query that scripts ask of every object in a loop. It gets its words unparsed."""

        def register(handler: QuickHandler) -> QuickHandler:
            self.quick[name] = handler
            return handler

        return register
