"""What a Monte Carlo run draws, and what each sample yields."""

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.problem.native import struct_type

MOST_SAMPLES = 2**32  # the generator's counter
MOST_SIGMA = 0.5

# Samples come back as [samples, setup or hold] of this. With no check, the slack is +inf and the endpoint -1.
WORST = struct_type("Worst")


@frozen
class Variation:
    """Each sample scales a cell's delays by (1 + global_sigma * G) * (1 + local_sigma * L).

    G is one normal deviate for the whole chip, and L one for each cell.
    """

    samples: int
    seed: int
    global_sigma: float
    local_sigma: float

    def __post_init__(self) -> None:
        for name, value, most in (
            ("samples", self.samples, MOST_SAMPLES),
            ("seed", self.seed, 2**32 - 1),
            ("global-sigma", self.global_sigma, MOST_SIGMA),
            ("local-sigma", self.local_sigma, MOST_SIGMA),
        ):
            if not 0 <= value <= most:
                hint = "a sigma is a fraction of the delay: 0.05 is 5%" if "sigma" in name else None
                raise AtlasError(codes.USAGE, f"--{name} is {value}, but must be from 0 to {most}", hint)

    @property
    def varies(self) -> bool:
        return bool(self.samples and (self.global_sigma or self.local_sigma))
