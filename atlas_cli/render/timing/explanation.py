"""What `--explain` says of one pin."""

from collections.abc import Iterator

from atlas_cli.core.timing.analysis.summary.explanation import Explanation, PinSlack
from atlas_cli.render.layout import WARN, Block, Cell, Styled, facts, heading, styled
from atlas_cli.render.timing.cells import fixed, slack
from atlas_cli.render.timing.path import path_blocks


def explanation_blocks(explanation: Explanation) -> Iterator[Block]:
    net = f", on net {explanation.net}" if explanation.net else ""
    yield heading(f"Pin {explanation.pin}", f"{explanation.cell or 'port'}{net}")
    sides = [("setup", _slack(explanation.setup)), ("hold", _slack(explanation.hold))]
    yield facts([*sides, *((str(cause.kind), cause.text) for cause in explanation.causes)])
    if explanation.path:
        yield ""
        yield from path_blocks("Worst path through it", explanation.path)


def _slack(side: PinSlack | None) -> Cell:
    if side is None:
        return styled("no slack", WARN)
    value = slack(side.slack_ns)
    assert isinstance(value, str | Styled)
    times = f" ns on the {side.edge}: arrival {fixed(side.arrival_ns)}, required {fixed(side.required_ns)}"
    return Styled("slack ", *(value.parts if isinstance(value, Styled) else [value]), times)
