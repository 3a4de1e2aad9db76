"""What the caller asks of a plan."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.cards import Card
from atlas_cli.core.plan.context_cost import KV_TYPES
from atlas_cli.core.plan.ladders import LADDERS
from atlas_cli.core.plan.roles import Role
from atlas_cli.core.plan.sizes import LARGEST

DEFAULT_KV_TYPE = "f16"
_MAX_CONTEXT = 2**40
_MAX_SEQUENCES = 2**20


@dataclass(frozen=True)
class Request:
    """Checked when it is made, so that a wrong argument is refused before any file is read."""

    card: Card | None = None
    ladder: str = "tt"
    all_rungs: bool = False
    runtime_bytes: int = 0
    context: int | None = None
    kv_bytes_per_token: int | None = None
    sequences: int = 1
    kv_type: str = DEFAULT_KV_TYPE
    swa_full: bool = False
    roles: Mapping[str, Role] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_count("--card-bytes", self.card.memory_bytes if self.card else None, 1, LARGEST)
        _check_count("--runtime-bytes", self.runtime_bytes, 0, LARGEST)
        _check_count("--kv-bytes-per-token", self.kv_bytes_per_token, 0, LARGEST)
        _check_count("--context", self.context, 0, _MAX_CONTEXT)
        _check_count("--sequences", self.sequences, 1, _MAX_SEQUENCES)
        _check_choice("--ladder", self.ladder, LADDERS)
        _check_choice("--kv-type", self.kv_type, KV_TYPES)
        if self.kv_type == "bfp8" and not self.for_tenstorrent:
            message = "--kv-type bfp8 is a Tenstorrent format, and this plan is for llama.cpp"
            raise AtlasError(codes.USAGE, message, "use --kv-type q8_0")

    @property
    def for_tenstorrent(self) -> bool:
        return self.ladder != "ggml" or (self.card is not None and self.card.maker == "Tenstorrent")


def _check_count(option: str, count: object, least: int, most: int) -> None:
    if count is not None and not (isinstance(count, int) and least <= count <= most):
        message = f"{option} takes a whole number from {least} to {most:,}, not {count!r}"
        raise AtlasError(codes.USAGE, message, "see `atlas plan --help`")


def _check_choice(option: str, choice: str, choices: Collection[str]) -> None:
    if choice not in choices:
        raise AtlasError(
            codes.USAGE, f"{option} does not take {choice!r}", f"use one of {', '.join(choices)}"
        )
