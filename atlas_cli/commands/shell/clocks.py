"""Reports on clocks."""

from atlas_cli.commands.shell.shell import Shell
from atlas_cli.commands.shell.table import Commands
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.objects import Kind
from atlas_cli.render.timing.sta.clocks import properties_report

COMMANDS = Commands()


def _clock_names(shell: Shell, text: str | None) -> list[str]:
    """Those of a list; with none, all in the order of their definition."""
    shell.workspace.require_link()
    with shell.draft() as draft:
        if text is None:
            return list(draft.clock_ids)
        return draft.finder.full_names(Kind.CLOCK, draft.clocks_in(text))


@COMMANDS.add("report_clock_properties", "-digits= [clocks]")
def report_clock_properties(shell: Shell, call: Call) -> None:
    """Print each clock's period and edges."""
    names = _clock_names(shell, next(iter(call.arguments), None))
    book = shell.workspace.compilation(shell.workspace.corner).lowered.structure.book
    known = {
        clock.name: (clock.name, waveform, clock.generation is not None)
        for clock, waveform in zip(book.constraints.clocks, book.waveforms, strict=True)
    }
    shell.print(properties_report([known[name] for name in names if name in known], shell.numbers(call)))
