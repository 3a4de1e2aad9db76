"""What a command hands back: one record from which both its text and its JSON are printed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.frozen import frozen

if TYPE_CHECKING:
    from atlas_cli.render.layout import Block


@frozen
class Report:
    """`fields` and `text` are functions, so that only the form that is asked for gets built.

    A report may hold a result and an error at once, as when no rung fits and the table shows why.
    """

    fields: Callable[[], Mapping[str, object]] = dict
    text: Callable[[], Iterable["Block"]] = tuple
    warnings: Sequence[Notice] = ()
    error: AtlasError | None = None
    other_errors: Sequence[AtlasError] = ()  # for stderr only, where several checks fail at once
    warns_last: bool = False  # so that a verdict and its causes come first


def fields_of(record: Any) -> dict[str, Any]:
    """A result's JSON, less its warnings, which every document has in one place."""
    return {key: value for key, value in asdict(record).items() if key != "warnings"}
