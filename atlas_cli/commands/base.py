"""What every command shares."""

from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperOption

_SHARED_FLAGS = {
    "--json": "Print one JSON document instead of text.",
    "--debug": "Show the traceback of an error.",
}
# The parser's actions that keep one value, and their forms that keep every value.
_COLLECTING = {"store": "append", "store_const": "append_const"}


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

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that takes one value and was given two, where typer would keep the last."""
        parser = self.make_parser(ctx)
        single = {option for option in parser._long_opt.values() if option.action in _COLLECTING}
        for option in single:
            option.action = _COLLECTING[option.action]
        given, _, _ = parser.parse_args(list(args))
        for parameter in (each for each in self.params if any(option.obj is each for option in single)):
            first, *others = dict.fromkeys(given.get(parameter.name or "", [None]))
            if others:
                name = "/".join([max(parameter.opts, key=len), *parameter.secondary_opts])
                ctx.fail(f"{name} takes one value, but was given {first!r} and {others[0]!r}")
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """`MODEL` and `PROBLEM...`, as manuals write them, where typer would write `{model}`."""
        arguments = [param for param in self.params if isinstance(param, TyperArgument)]
        return ["[OPTIONS]", *map(_usage, arguments)]


def _usage(argument: TyperArgument) -> str:
    name = (argument.metavar or argument.name or "").upper().strip("[].")
    name += "" if argument.nargs == 1 else "..."
    return name if argument.required else f"[{name}]"
