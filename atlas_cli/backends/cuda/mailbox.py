"""What the host and the GPU exchange in one copy each way. kernels/timing/cuda/control.hpp lays it out."""

import numpy as np

from atlas_cli.backends.cuda.memory import Staging
from atlas_cli.backends.cuda.workspace import Form, Workspace
from atlas_cli.backends.engine import Epoch
from atlas_cli.core.timing.arrays import Array, Ints
from atlas_cli.core.timing.problem.native import struct_type

_MAILBOX, _CONTROL = struct_type("Mailbox"), struct_type("Control")
MAILBOX_FORM = Form((1,), _MAILBOX)
NO_OVERFLOW = 2**31 - 1
_HEADER_WORDS = 4


class Mailbox:
    """Small writes wait here, and travel with the next cone. Touch it only while the stream is idle."""

    def __init__(self, space: Workspace) -> None:
        self._space, self.on_device = space, space.buffers["mailbox"]
        self._all = space.resources.enter_context(Staging(space.device, _MAILBOX.itemsize)).array(np.uint8)
        self._all[:] = 0
        self._fields = self._all.view(_MAILBOX)
        self._control_bytes = self._all[: _CONTROL.itemsize]
        self.control = self._control_bytes.view(_CONTROL)
        self._listed: Ints = self._fields["listed"][0]
        self._writes = self._fields["writes"][0].view(np.uint32)
        self.write_words = 0

    def close(self) -> None:
        """Page-locked memory is freed only when nothing views it."""
        del self._all, self._fields, self._control_bytes, self.control, self._listed, self._writes

    def hold_write(self, name: str, rows: Array, values: Array) -> bool:
        """Keep a write for later, if there is room."""
        form, address = self._space.forms[name], self._space.buffers[name].address
        width = form.row_bytes // 4
        first_row = self.write_words + _HEADER_WORDS
        first_word, end = first_row + len(rows), first_row + len(rows) * (1 + width)
        if end > len(self._writes):
            return False
        self._writes[self.write_words : first_row] = address & 0xFFFFFFFF, address >> 32, width, len(rows)
        self._writes[first_row:first_word] = rows
        self._writes[first_word:end] = np.ascontiguousarray(values, form.dtype).reshape(-1).view(np.uint32)
        self.write_words = end
        return True

    def begin(self, epoch: Epoch, first_level: int, *, cone: bool) -> None:
        self._control_bytes[:] = 0
        control = self.control
        control["epoch"], control["fresh"], control["first_level"] = epoch.changed, epoch.fresh, first_level
        control["cone"], control["first_overflow"] = cone, NO_OVERFLOW

    def has_room_for(self, seeds: Array) -> bool:
        return len(seeds) <= len(self._listed)

    def seal(self, seeds: Array) -> None:
        self._listed[: len(seeds)] = seeds
        self._fields["seeds"], self._fields["write_words"] = len(seeds), self.write_words

    def changed_nodes(self) -> Ints:
        """After a cone that the worklist kernel finished."""
        return np.sort(self._listed[: self.control["changed"][0]])

    def send(self, *, whole: bool) -> None:
        self._space.stream.upload(self.on_device, self._all if whole else self._control_bytes)

    def receive(self, *, whole: bool) -> None:
        listed = self._all[: _CONTROL.itemsize + self._listed.nbytes]
        self._space.stream.download(listed if whole else self._control_bytes, self.on_device)
