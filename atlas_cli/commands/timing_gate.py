"""The options that make a timing command a gate for a build."""

from typing import Annotated

import typer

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
