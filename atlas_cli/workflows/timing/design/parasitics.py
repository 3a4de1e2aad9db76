"""From `--spef [INSTANCE=]FILE` arguments to a design's routing."""

import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from atlas_cli.backends.cpu.engine import default_threads
from atlas_cli.core.codes import OVERSIZED, USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.parasitics import Parasitics
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.formats import spef
from atlas_cli.workflows.files import read_chunks
from atlas_cli.workflows.timing.design.netlists import label
from atlas_cli.workflows.timing.design.read_ahead import ReadAhead
from atlas_cli.workflows.timing.design.shared_files import SharedFiles

if TYPE_CHECKING:
    from atlas_cli.core.timing.lowering.wires.routing import Routing

_MOST_ELEMENTS = 500_000_000


class SpefFile(NamedTuple):
    path: Path
    instances: str | None = None  # a name or a pattern; None is the top

    @classmethod
    def parse(cls, argument: str | os.PathLike[str]) -> "SpefFile":
        """A file that exists is taken as such, even with a `=` in its path."""
        text = os.fspath(argument)
        instances, equals, path = text.partition("=")
        is_block = equals and isinstance(argument, str) and not os.path.lexists(text)
        return cls(Path(path).expanduser(), instances) if is_block else cls(Path(text))


def start_parasitics(ahead: ReadAhead, files: Sequence[SpefFile]) -> None:
    """Begins what `load_routing` will ask for."""
    for path, _ in files:
        ahead.start("spef", [path], partial(_read, path, ahead.while_open))


def load_routing(
    design: Design,
    files: Sequence[SpefFile],
    model: WireModel,
    progress: Progress = silent,
    shared: SharedFiles | None = None,
) -> "Routing":
    """A file that serves several instances is read once."""
    from atlas_cli.core.timing.lowering.wires.routing import Routing  # see `read_sources`

    placed = [(file.path, scope) for file in files for scope in _scopes(design, file.instances)]
    paths = dict.fromkeys(path for path, _ in placed)
    read: dict[Path, Parasitics] = {}
    for path in paths:
        progress("reading the parasitics", len(read) / len(paths))
        read[path] = (shared or SharedFiles()).read("spef", [path], partial(_read, path))
    blocks = tuple((read[path], scope) for path, scope in placed)
    if sum(len(each.capacitance) + len(each.resistance) for each, _ in blocks) > _MOST_ELEMENTS:
        message = f"--spef: the blocks have more nodes and resistors than the limit of {_MOST_ELEMENTS:,}"
        raise AtlasError(OVERSIZED, message, "time them one at a time with --top")
    return Routing(blocks, model)


def _read(path: Path, follow: Callable[[Iterable[bytes]], Iterable[bytes]] = iter) -> Parasitics:
    return spef.read_spef(follow(read_chunks(path, spef.LARGEST_FILE)), label(path), default_threads())


def _scopes(design: Design, instances: str | None) -> list[int]:
    if instances is None:
        return [0]
    names, pattern = design.hierarchy.scope_names, instances.encode(errors="replace").decode()
    if scopes := [scope for scope in names.match(pattern).tolist() if scope]:
        return scopes
    hint = (
        f"for example {shlex.quote(names[1] + '=FILE')}"
        if len(names) > 1
        else "the design is flat; give the file alone"
    )
    raise AtlasError(USAGE, f"--spef: {pattern!r} is not an instance of a module with contents", hint)
