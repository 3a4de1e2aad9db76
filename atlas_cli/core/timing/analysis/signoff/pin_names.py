"""The names of a design's pins, kept as instance names and the pin names of each cell."""

from functools import cached_property
from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.storage import Below
from atlas_cli.core.timing.arrays import Flags, Ints
from atlas_cli.core.timing.design.netlist.names import DIVIDER, Names

if TYPE_CHECKING:
    from atlas_cli.core.timing.design.netlist.design import Design


@frozen(eq=False)
class PinNames:
    """Pins are numbered as in a `Design`: the ports, then the pins of each instance."""

    top: Names  # one name
    ports: Names
    instances: Names
    cells: Names
    members: Names  # the pins of each cell in turn
    member_start: Annotated[Ints, "[cells+1]", Below("members+1")]
    instance_cell: Annotated[Ints, "[instances]", Below("cells")]
    pin_start: Annotated[Ints, "[instances+1]", Below("pins+1")]

    @classmethod
    def from_design(cls, design: "Design") -> "PinNames":
        return cls(
            top=Names.of([design.name]),
            ports=design.port_names,
            instances=design.instance_names,
            cells=Names.of(cell.name for cell in design.cells),
            members=Names.of(pin.name for cell in design.cells for pin in cell.pins),
            member_start=design.cell_pin_start,
            instance_cell=design.instance_cell,
            pin_start=design.pin_start,
        )

    def __len__(self) -> int:
        return int(self.pin_start[-1])

    def __getitem__(self, pin: int) -> str:
        return self.take([pin])[0]

    def find(self, name: str) -> int:
        """The port or the pin with exactly this name; else -1."""
        path, _, member = name.rpartition("/")
        if path and (instance := self.instances.find(path)) >= 0:
            first, last = self.member_start[self.instance_cell[instance] :][:2]
            if member in (members := self.members.take(np.arange(first, last)).tolist()):
                return int(self.pin_start[instance]) + members.index(member)
        return self.ports.find(name)

    def instance_of(self, pins: ArrayLike) -> Ints:
        """-1 for a port."""
        return (np.searchsorted(self.pin_start, np.asarray(pins, np.int32), "right") - 1).astype(np.int32)

    def cells_of(self, pins: Ints) -> list[str | None]:
        """The name of each pin's library cell; None for a port."""
        instance = self.instance_of(pins)
        cells, names = np.full(len(pins), -1), [*self.cells.tolist(), None]
        cells[instance >= 0] = self.instance_cell[instance[instance >= 0]]
        return [names[cell] for cell in cells.tolist()]

    def take(self, pins: ArrayLike) -> Names:
        pins = np.asarray(pins, np.int32)
        instance = self.instance_of(pins)
        inside = instance >= 0
        instance, suffixes = instance[inside], self._suffixes
        owners, ports = self.instances.take(instance), self.ports.take(pins[~inside])
        member = self.member_start[self.instance_cell[instance]] + (pins[inside] - self.pin_start[instance])
        pieces = np.zeros((len(pins), 2), np.int32)
        pieces[inside, 0] = len(suffixes) + np.arange(len(owners))
        pieces[inside, 1] = 1 + member
        pieces[~inside, 0] = len(suffixes) + len(owners) + np.arange(len(ports))
        joined = concatenated(suffixes, owners, ports).take(pieces.ravel())
        return Names(joined.blob, np.ascontiguousarray(joined.start[::2]))

    @cached_property
    def _suffixes(self) -> Names:
        """What follows a port's name, and then what follows an instance's for each member."""
        return Names.of(["", *(DIVIDER + name for name in self.members.tolist())])

    def match(self, pattern: str) -> Flags:
        """[P] the ports and pins that `pattern` names, and all pins of its instances and blocks."""
        found = np.zeros(len(self), np.bool_)
        found[self.ports.match(pattern)] = True
        found[self.ports.match(f"{pattern}[*]")] = True
        whole = np.zeros(len(self.instances), np.bool_)
        whole[self._instances(pattern, or_inside=True)] = True
        found[len(self.ports) :] = np.repeat(whole, np.diff(self.pin_start))
        path, _, pin_name = pattern.rpartition("/")
        owners = self._instances(path, or_inside=False) if path else np.empty(0, np.int32)
        # Many cells have a pin of one name, and only a scan finds more than the first.
        members = (self.members.match(text, hierarchical=True) for text in (pin_name, f"{pin_name}[*]"))
        for member in np.union1d(*members):
            cell = np.searchsorted(self.member_start, member, "right") - 1
            instances = owners[self.instance_cell[owners] == cell]
            found[self.pin_start[instances] + (member - self.member_start[cell])] = True
        return found

    def _instances(self, pattern: str, *, or_inside: bool) -> Ints:
        if not (or_inside or "**" in pattern):
            return self.instances.match(pattern)
        return _native.match_paths(self.instances.blob, self.instances.start, pattern.encode(), or_inside)


def concatenated(*tables: Names) -> Names:
    blobs, starts, size = [], [np.zeros(1, np.int64)], 0
    for table in tables:
        blobs.append(table.blob)
        starts.append(table.start[1:] + size)
        size += len(table.blob)
    return Names(np.concatenate(blobs), np.concatenate(starts))
