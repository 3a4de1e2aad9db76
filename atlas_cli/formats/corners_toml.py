"""corners.toml: the source files of each corner of a design."""

import difflib
import re
import tomllib
from dataclasses import dataclass, fields
from typing import Any, NoReturn

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.sweep.codes import BAD_CORNERS

LARGEST_FILE = 4 << 20


@dataclass(frozen=True)
class CornerEntry:
    """The options of `timing import` for one corner, with paths as the file writes them."""

    liberty: tuple[str, ...]
    verilog: tuple[str, ...]
    sdc: tuple[str, ...] = ()
    spef: tuple[str, ...] = ()
    top: str | None = None
    wires: str = WireModel.RC


_KEYS = [field.name for field in fields(CornerEntry)]


class CornersFile:
    """A key at the top of the file is the default for every corner, and a corner's own key replaces it."""

    def __init__(self, content: bytes | bytearray, file: str) -> None:
        self._file, self._text = file, content.decode("utf-8-sig", errors="replace")
        try:
            document = tomllib.loads(self._text)
        except (tomllib.TOMLDecodeError, RecursionError) as failure:
            hint = "save it as TOML in UTF-8; a path with backslashes needs 'single quotes'"
            raise AtlasError(BAD_CORNERS, f"{file}: not valid TOML: {failure}", hint) from failure
        tables = document.pop("corners", None)
        defaults = self._options(document, "", [*_KEYS, "corners"])
        if not (isinstance(tables, dict) and tables):
            self.refuse("corners", "there is no corner", "add a table for each, such as [corners.slow]")
        self.corners = {name: self._corner(name, table, defaults) for name, table in tables.items()}

    def refuse(self, word: str, cause: str, hint: str | None = None, corner: str = "") -> NoReturn:
        """tomllib keeps no lines, so name the first that has `word`, from the corner's heading if it can."""
        heading = re.search(rf"(?m)^[^#\n]*corners\W+{re.escape(corner)}\W", self._text) if corner else None
        whole_word = re.compile(rf"(?m)^[^#\n]*?(?<!\w){re.escape(word)}(?!\w)")
        found = whole_word.search(self._text, heading.start() if heading else 0) or whole_word.search(
            self._text
        )
        line = self._text.count("\n", 0, found.end()) + 1 if found else 1
        within = f"corner {corner!r}: " if corner else ""
        raise AtlasError(BAD_CORNERS, f"{self._file}:{line}: {within}{cause}", hint)

    def _corner(self, name: str, table: object, defaults: dict[str, Any]) -> CornerEntry:
        if not isinstance(table, dict):
            self.refuse(name, f"corners.{name} is not a table", "put its keys under [corners.NAME]")
        options = defaults | self._options(table, name, _KEYS)
        for key in "liberty", "verilog":
            if not options.get(key):
                self.refuse(name, f"{key} names no file", f"set {key} there, or at the top of the file", name)
        return CornerEntry(**options)

    def _options(self, table: dict[str, Any], corner: str, known: list[str]) -> dict[str, Any]:
        for key in table:
            if key not in known:
                near = difflib.get_close_matches(key.lower(), known, 1)
                hint = f"did you mean {near[0]}?" if near else f"the keys are {', '.join(known)}"
                self.refuse(key, f"unknown key {key!r}", hint, corner)
        return {key: self._value(key, value, corner) for key, value in table.items()}

    def _value(self, key: str, value: object, corner: str) -> object:
        if key == "top":
            if not isinstance(value, str):
                self.refuse(key, "top must be a module's name, in quotes", corner=corner)
            return value
        if key == "wires":
            if str(value).lower() not in tuple(WireModel):
                self.refuse(key, f"wires is {value!r}, but must be {' or '.join(WireModel)}", corner=corner)
            return str(value).lower()
        paths = value if isinstance(value, list) else [value]
        if not all(isinstance(path, str) and path and "\0" not in path for path in paths):
            self.refuse(key, f"{key} must be a file's path in quotes, or a list of them", corner=corner)
        return tuple(paths)
