"""What the caller asks of a plan."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.plan.cards import MAX_CARDS, Card
from atlas_cli.core.plan.context_cost import DEFAULT_KV_TYPE, KV_TYPES
from atlas_cli.core.plan.ladders import LADDERS
from atlas_cli.core.plan.roles import TensorRole
from atlas_cli.core.plan.sizes import LARGEST

_MAX_CONTEXT = 2**40
_MAX_SEQUENCES = _MAX_UBATCH = 2**20


@dataclass(frozen=True)
class PlanRequest:
    """Checked when it is made, so that a wrong argument is refused before any file is read."""

    cards: tuple[Card, ...] = ()
    ladder: str = "tt"
    all_rungs: bool = False
    runtime_bytes: int | None = None
    context: int | None = None
    kv_bytes_per_token: int | None = None
    sequences: int = 1
    kv_type: str = DEFAULT_KV_TYPE
    swa_full: bool = False
    roles: Mapping[str, TensorRole] = field(default_factory=dict)
    # The rest are settings of llama.cpp.
    ubatch: int | None = None
    flash_attention: bool = True
    kv_unified: bool = False
    ram_bytes: int | None = None
    mtp: bool = False
    draft: bool = False  # whether a draft model is given

    def __post_init__(self) -> None:
        self._check_cards()
        _check_count("--ubatch", self.ubatch, 1, _MAX_UBATCH)
        _check_count("--ram", self.ram_bytes, 1, LARGEST)
        _check_count("--runtime-bytes", self.runtime_bytes, 0, LARGEST)
        _check_count("--kv-bytes-per-token", self.kv_bytes_per_token, 0, LARGEST)
        _check_count("--context", self.context, 0, _MAX_CONTEXT)
        _check_count("--sequences", self.sequences, 1, _MAX_SEQUENCES)
        _check_choice("--ladder", self.ladder, LADDERS)
        _check_choice("--kv-type", self.kv_type, KV_TYPES)
        if self.kv_type == "bfp8" and not self.for_tenstorrent:
            message = "--kv-type bfp8 is a Tenstorrent format, and this plan is for llama.cpp"
            raise AtlasError(codes.USAGE, message, "use --kv-type q8_0")
        if not (self.flash_attention or self.for_tenstorrent) and KV_TYPES[self.kv_type].block_elements > 1:
            message = f"--kv-type {self.kv_type} needs flash attention: llama.cpp refuses to start without it"
            raise AtlasError(codes.USAGE, message, "drop --no-flash-attn, or use --kv-type f16")
        if self.mtp and self.draft:
            raise AtlasError(codes.USAGE, "--mtp and --draft both name a source of drafts", "use one of them")

    def _check_cards(self) -> None:
        for card in self.cards:
            _check_count("--card" if card.maker else "--card-bytes", card.memory_bytes, 1, LARGEST)
        if len(self.cards) > MAX_CARDS:
            message = f"--card: {len(self.cards)} cards, and llama.cpp takes at most {MAX_CARDS}"
            raise AtlasError(codes.USAGE, message, "give fewer")
        separate = all(card.maker == "NVIDIA" and not card.shared_memory for card in self.cards)
        if len(self.cards) > 1 and not (separate and self.ladder == "ggml"):
            message = (
                "--card: only GPUs with memory of their own can share a model, and only on the ggml ladder"
            )
            raise AtlasError(codes.USAGE, message, "give one card")

    @property
    def card(self) -> Card | None:
        """The first, where there are several."""
        return self.cards[0] if self.cards else None

    @property
    def llama_options(self) -> list[str]:
        """The options given that only a plan for llama.cpp can apply."""
        given = {
            "--ubatch": self.ubatch is not None,
            "--no-flash-attn": not self.flash_attention,
            "--kv-unified": self.kv_unified,
            "--ram": self.ram_bytes is not None,
            "--mtp": self.mtp,
            "--draft": self.draft,
        }
        return [option for option, is_given in given.items() if is_given]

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
