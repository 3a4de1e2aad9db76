"""Monte Carlo samples in a GPU's threads. kernels/sampling/cuda/sample.cu is its other half."""

import numpy as np

from atlas_cli.backends.cuda.levels import level_launches
from atlas_cli.backends.cuda.modules import Module
from atlas_cli.backends.cuda.workspace import BLOCK, Form, Workspace
from atlas_cli.backends.sampling import (
    VARIATION,
    SampleSource,
    compile_program,
    variation_record,
)
from atlas_cli.core.timing.arrays import Array, Ints
from atlas_cli.core.timing.problem.native import field_order
from atlas_cli.core.timing.sweep.variation import WORST, Variation

_BATCH_FIELDS = field_order("GpuBatch")
_NARROWEST, _WIDEST = 32, 4096  # samples in a batch
_MOST_VALUE_BYTES = 4 << 30
_MOST_SLICES = 512
_NARROW_LEVEL = (
    2  # nodes; one thread per sample walks a run of such levels sooner than each could be launched
)


class CudaSampler:
    def __init__(self, source: SampleSource, module: Module, samples: int) -> None:
        self._program, self._sizes = compile_program(source, by_level=True)
        self._slices = min(self._sizes.checks // 16 + 1, _MOST_SLICES)
        # A quarter of what is free leaves room for the other corners.
        room = min(module.device.memory().free // 4, _MOST_VALUE_BYTES) // (8 * self._sizes.places)
        self._width = _NARROWEST
        while self._width < min(samples, _WIDEST) and 2 * self._width <= room:
            self._width *= 2
        self._workspace = space = Workspace(module, self._forms())
        try:
            space.upload(self._program)
            level_start = source.packed.problem.graph.level_start
            self._pass = space.resources.enter_context(
                space.stream.capture(lambda: self._queue_pass(level_start))
            )
        except BaseException:
            space.close()
            raise

    def run(self, variation: Variation, first: int, count: int) -> Array:
        starts = range(first, first + count, self._width)
        return np.concatenate(
            [self._batch(variation, at, min(self._width, starts.stop - at)) for at in starts]
        )

    def close(self) -> None:
        self._workspace.close()

    def _forms(self) -> dict[str, Form]:
        width, real = self._width, np.dtype(np.float64)
        return {name: Form(array.shape, array.dtype) for name, array in self._program.items()} | {
            "variation": Form((1,), VARIATION),
            "values": Form((self._sizes.places, width), real),
            "global": Form((width,), real),
            "partial": Form((self._slices, width, 2), WORST),
            "worst": Form((width, 2), WORST),
            "changed": Form((width,), np.dtype(np.int32)),
        }

    def _launch(self, kernel: str, items: int, *numbers: int) -> None:
        """Queue a thread for every sample of every item."""
        space, blocks = self._workspace, -(-items * self._width // BLOCK)
        scalars = map(np.int32, (self._width, items, *numbers))
        space.stream.launch(space.kernel(kernel), blocks, BLOCK, space.addresses(_BATCH_FIELDS), *scalars)

    def _queue_pass(self, level_start: Ints) -> None:
        for first, last, widest in level_launches(level_start, 0, len(level_start) - 1, _NARROW_LEVEL):
            begin, nodes = int(level_start[first]), int(level_start[last] - level_start[first])
            each = 1 if widest > _NARROW_LEVEL else nodes
            self._launch("run_nodes", nodes // each, begin, each)

    def _batch(self, variation: Variation, first: int, count: int) -> Array:
        space, checks = self._workspace, self._sizes.checks
        space.upload({"variation": variation_record(variation, first, count)})
        self._launch("begin_batch", 1 + self._sizes.links)
        for _ in range(self._sizes.most_passes):
            if self._pass_settles():
                break
        self._launch("check_slices", self._slices, checks, -(-checks // self._slices))
        self._launch("join_slices", 2, self._slices)
        return space.download("worst", count)

    def _pass_settles(self) -> bool:
        space = self._workspace
        space.stream.replay(self._pass)
        space.stream.fill(space.buffers["changed"])
        if not self._sizes.links:
            return True
        self._launch("feed_back", self._sizes.links)
        return not space.download("changed").any()
