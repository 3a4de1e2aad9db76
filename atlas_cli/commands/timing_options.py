"""The options that timing commands share: a design's source files, and those that gate a build."""

from pathlib import Path
from typing import Annotated

import typer

from atlas_cli.core.timing.design.wire_model import WireModel

LIBERTY = typer.Option(metavar="FILE", help="A cell library. SDC numbers are in the first one's units.")
VERILOG = typer.Option(metavar="FILE", help="A structural netlist.")

Sdc = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="Constraints. Without any, nothing is checked.")
]
Top = Annotated[str | None, typer.Option(metavar="NAME", help="The top module, if several could be.")]
Spef = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[INSTANCE=]FILE", help="Parasitics of the top, or of the blocks that INSTANCE matches."
    ),
]
Wires = Annotated[
    WireModel | None,
    typer.Option(
        help="rc, the default, gives wires delay and shielding; lumped only adds their capacitance."
    ),
]


Check = Annotated[
    bool,
    typer.Option("--check", help="Fail on a negative slack or a broken design rule, or if nothing is timed."),
]
Strict = Annotated[
    bool,
    typer.Option(
        "--strict",
        help="As --check, and fail on gaps: unconstrained endpoints, undriven inputs, missing SPEF...",
    ),
]
Waive = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="Do not fail on this design rule or kind of gap, such as max_fanout. Repeatable.",
    ),
]
