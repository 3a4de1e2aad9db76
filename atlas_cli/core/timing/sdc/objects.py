"""Collections of objects, and the opaque handles that stand for them in Tcl.

Plain names would not do: `lsearch` reads the brackets of `clk[0]` as a pattern, and a port, its net and
its clock often share one name.
"""

import re
from collections.abc import Iterable, Mapping
from enum import StrEnum

import numpy as np

from atlas_cli.core.timing.arrays import Ints, no_ids
from atlas_cli.core.timing.sdc.words import flatten


class ObjectKind(StrEnum):
    """The value begins the handle."""

    DESIGN = "design"
    CLOCK = "clock"
    PORT = "port"  # a pin id
    PIN = "pin"
    BOUNDARY = "hpin"
    INSTANCE = "cell"
    SCOPE = "hcell"
    NET = "net"  # a segment id
    LIBRARY = "lib"
    LIBRARY_CELL = "libcell"
    LIBRARY_PIN = "libpin"

    @property
    def noun(self) -> str:
        nouns = {
            ObjectKind.BOUNDARY: "hierarchical pin",
            ObjectKind.INSTANCE: "cell",
            ObjectKind.SCOPE: "hierarchical cell",
        }
        return nouns.get(self, self.name.lower().replace("_", " "))


_NONE = no_ids()
PINS = (ObjectKind.PIN, ObjectKind.BOUNDARY)
CELLS = (ObjectKind.INSTANCE, ObjectKind.SCOPE)
_HANDLES = re.compile(rf"({'|'.join(ObjectKind)})@[0-9]{{1,9}}(?: \1@[0-9]{{1,9}})*+")  # all of one kind


class Objects:
    """Distinct objects by kind, each kind in the order in which they were found."""

    def __init__(self, ids: Mapping[ObjectKind, Ints] | None = None) -> None:
        self.ids = {kind: found for kind, found in (ids or {}).items() if len(found)}

    @classmethod
    def union(cls, parts: Iterable["Objects"]) -> "Objects":
        lists: dict[ObjectKind, list[Ints]] = {}
        for part in parts:
            for kind, ids in part.ids.items():
                lists.setdefault(kind, []).append(ids)
        return cls(
            {k: ids[0] if len(ids) == 1 else deduplicated(np.concatenate(ids)) for k, ids in lists.items()}
        )

    def __getitem__(self, kind: ObjectKind) -> Ints:
        return self.ids.get(kind, _NONE)

    def __len__(self) -> int:
        return sum(map(len, self.ids.values()))

    def __sub__(self, other: "Objects") -> "Objects":
        return Objects({kind: ids[~np.isin(ids, other[kind])] for kind, ids in self.ids.items()})

    @property
    def ports_and_pins(self) -> Ints:
        ports, pins = self[ObjectKind.PORT], self[ObjectKind.PIN]
        return np.concatenate([ports, pins]) if len(ports) else pins

    @property
    def handles(self) -> str:
        return " ".join(f"{k}@" + f" {k}@".join(map(str, ids.tolist())) for k, ids in self.ids.items())


def split_handles(text: str) -> tuple[dict[ObjectKind, list[int]], list[str]]:
    """The ids in a Tcl list's handles, and its other words."""
    handles: dict[ObjectKind, list[int]] = {}
    others = []
    # What a query returned usually comes back as it was, and is then read in one step.
    whole = _HANDLES.fullmatch(text)
    for words in [text] if whole else flatten(text):
        if run := whole or _HANDLES.fullmatch(words):
            handles.setdefault(ObjectKind(run[1]), []).extend(
                map(int, words.replace(f"{run[1]}@", "").split())
            )
        else:
            others.append(words)
    return handles, others


def deduplicated(ids: Ints) -> Ints:
    """The first of each, in order."""
    if len(ids) < 2 or (ids[1:] > ids[:-1]).all():
        return ids
    return ids[np.sort(np.unique(ids, return_index=True)[1])]
