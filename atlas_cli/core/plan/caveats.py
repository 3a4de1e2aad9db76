"""What a plan takes for granted, and what its reader should be warned of."""

from collections.abc import Iterator, Sequence

from atlas_cli.core.errors import Notice
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.architectures import CURRENT_VERSION, KNOWN, RELEASED_VERSION
from atlas_cli.core.plan.cache_layout import CacheLayout
from atlas_cli.core.plan.context_cost import DEFAULT_KV_TYPE
from atlas_cli.core.plan.ladders import Rung
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.quantize import RECIPES, odd_rows
from atlas_cli.core.plan.request import PlanRequest
from atlas_cli.core.plan.roles import matches
from atlas_cli.core.plan.sizes import GIB, exact
from atlas_cli.core.words import listed


def assumptions(request: PlanRequest, cache_is_estimate: bool) -> Iterator[str]:
    card = request.card
    if cache_is_estimate and (card or request.context):
        yield "The cache size is llama.cpp's, so for a Tenstorrent card it is an estimate."
    if card is None:
        return
    if request.for_tenstorrent:
        yield "Compute buffers are not derived: count them in --runtime-bytes."
    else:
        yield f"The figures follow llama.cpp {CURRENT_VERSION} and {RELEASED_VERSION}, whichever takes more."
    if request.for_tenstorrent or request.runtime_bytes is not None:
        if card.maker == "NVIDIA":
            yield "--runtime-bytes must cover the compute buffers and the CUDA context."
        if card.shared_memory:
            yield f"The {card.name} shares this memory with the CPU: count the system in --runtime-bytes."
    if card.chips > 1:
        yield (
            f"The {card.name} has {card.chips} chips of {exact(card.memory_bytes // card.chips)}."
            " Weights and reserve are assumed to split evenly over them, with nothing held twice."
        )
    if len(set(request.cards)) > 1:
        yield "The cards are taken in the order given: make CUDA_VISIBLE_DEVICES list them in that order."


def other_ways(request: PlanRequest) -> list[str]:
    """For those who took --card-bytes to be the size of their GPU."""
    if request.card is None or request.card.maker is not None:
        return []
    size = request.card.memory_bytes
    typed = f"{size // GIB}GiB" if size % GIB == 0 else str(size)
    return [f"these are Tenstorrent's formats, so for a GPU of that size use --card {typed}"]


def assumed_layout(model: Model, layout: CacheLayout) -> Iterator[Notice]:
    if model.architecture in KNOWN:
        return
    message = f"the cache layout of {model.architecture!r} is not known: assumed {layout}, from its metadata"
    window = model.value("attention.sliding_window")
    if window and not any(layer.window for layer in layout.kv_layers):
        message += "; its sliding window is left out, as the file does not say which layers use it"
    if any("compress" in key for key in model.metadata):
        message += "; its compressed attention is not modelled"
    yield codes.ASSUMED_CACHE.notice(message, "if you know the cost, give --kv-bytes-per-token")


def about_request(model: Model, request: PlanRequest, names: Sequence[str]) -> Iterator[Notice]:
    """`names` are those of all tensors in the plan."""
    each, trained = (request.context or 0) // request.sequences, model.trained_context
    if trained and each > trained:
        yield codes.PAST_TRAINED_CONTEXT.notice(
            f"a sequence of {each:,} tokens is longer than the {trained:,} that the model was trained for"
        )
    if request.card and not request.for_tenstorrent and model.is_big_endian:
        yield big_endian(model)
    if request.kv_bytes_per_token is not None and (request.swa_full or request.kv_type != DEFAULT_KV_TYPE):
        yield codes.NO_EFFECT.notice("--kv-type and --swa-full have no effect beside --kv-bytes-per-token")
    if request.for_tenstorrent and request.llama_options:
        message = (
            f"this plan is for Tenstorrent, so it leaves out llama.cpp's {listed(request.llama_options)}"
        )
        yield codes.NO_EFFECT.notice(message, "name a GPU with --card, as in --card 16GiB")
    elif request.ram_bytes and (request.card is None or request.card.shared_memory):
        yield codes.NO_EFFECT.notice("--ram has no effect without a card that has memory of its own")
    for pattern in request.roles:
        if not any(matches(pattern, name) for name in names):
            yield codes.NO_EFFECT.notice(f"--role: the pattern {pattern!r} matches no tensor")
    if request.card and request.card.maker == "NVIDIA" and request.ladder != "ggml":
        message = f"the {request.ladder} ladder's formats are Tenstorrent's, and the card is NVIDIA's"
        yield codes.FOREIGN_LADDER.notice(message, "use --ladder ggml")
    if request.card and request.card.maker == "Tenstorrent" and request.ladder == "ggml":
        message = "the ggml ladder's formats are llama.cpp's, and a Tenstorrent card stores tiles"
        yield codes.FOREIGN_LADDER.notice(message, "use --ladder tt or tt-mixed")


def big_endian(model: Model) -> Notice:
    return codes.BIG_ENDIAN.notice(
        f"{model.source} is big-endian, and llama.cpp on x86 or Arm cannot load it as it is",
        "get the little-endian file, or convert it with `gguf-convert-endian FILE little`",
    )


def about_choice(model: Model, chosen: Rung, mixed: Rung | None = None) -> Iterator[Notice]:
    """`mixed` is the rung of that name, on a ladder of tiles."""
    if chosen.name == "bfp4":
        fits = mixed is not None and mixed.fits
        yield codes.COSTS_ACCURACY.notice(
            "uniform bfp4 costs real accuracy: attention, embedding and head are at 4 bits too",
            "the `mixed` rung of --ladder tt-mixed fits, and keeps them at 8" if fits else None,
        )
    if chosen.name not in RECIPES:
        return
    if odd := odd_rows(model):
        yield codes.ODD_ROWS.notice(
            f"matrices whose rows are no multiple of 32 are counted as F16: {len(odd):,}, such as {odd[0]}",
            "if llama-quantize stops at them, give it --tensor-type NAME=f16",
        )
    if model.is_quantized:
        yield codes.REQUANTIZED.notice(
            f"this file is mostly {model.main_type} already, and quantizing it again loses more accuracy",
            f"get a {chosen.name} file that was made from the original weights",
        )
