"""What every command shares."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperOption

_SHARED_FLAGS = {
    "--json": "Print one JSON document instead of text.",
    "--debug": "Show the traceback of an error.",
}


class AtlasCommand(TyperCommand):
    """A command that also takes --json and --debug. `app.main` acts on them, so no command has to."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Left to itself, the list of commands cuts a summary short where it could wrap it.
        self.short_help = self.short_help or " ".join((self.help or "").split("\n\n")[0].split())
        self.params += [
            TyperOption(param_decls=[flag], is_flag=True, default=False, expose_value=False, help=text)
            for flag, text in _SHARED_FLAGS.items()
        ]

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """`MODEL` and `PROBLEM...`, as manuals write them, where typer would write `{model}`."""
        arguments = [param for param in self.params if isinstance(param, TyperArgument)]
        return ["[OPTIONS]", *map(_usage, arguments)]


def _usage(argument: TyperArgument) -> str:
    name = (argument.metavar or argument.name or "").upper().strip("[].")
    name += "" if argument.nargs == 1 else "..."
    return name if argument.required else f"[{name}]"
