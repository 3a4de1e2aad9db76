"""Monte Carlo samples in the CPU's vector lanes."""

import numpy as np

from atlas_cli import _native
from atlas_cli.backends.packed_graph import host_addresses
from atlas_cli.backends.sampling import PROGRAM_FIELDS, SampleSource, compile_program, variation_record
from atlas_cli.core.threads import starting_threads
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.sweep.variation import WORST, Variation


class CpuSampler:
    def __init__(self, source: SampleSource, instruction_set: _native.InstructionSet, threads: int) -> None:
        self._program, sizes = compile_program(source, by_level=False)
        addresses = host_addresses(self._program[name] for name in PROGRAM_FIELDS)
        self._native = _native.CpuSampler(addresses, sizes, instruction_set, threads)

    def run(self, variation: Variation, first: int, count: int) -> Array:
        from concurrent.futures import ThreadPoolExecutor  # a plain run is spared this

        worst = np.empty(2 * count, WORST)
        record = variation_record(variation, first, count).tobytes()
        # A loop of latches can keep one batch going for minutes, and only a waiting thread hears Ctrl-C.
        with starting_threads(), ThreadPoolExecutor(1) as runner:
            try:
                runner.submit(self._native.run, record, worst.view(np.uint8)).result()
            except BaseException:
                self._native.abandon()
                raise
        return worst.reshape(count, 2)

    def close(self) -> None:
        """Memory and threads go with the last reference."""
