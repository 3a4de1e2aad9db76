"""The shell commands that carry out a plan for llama.cpp.

Every setting that the plan rests on is spelled out, because llama-server's own defaults differ: four slots,
the whole trained context, and whatever offload it sees fit.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import count

from atlas_cli.core.plan.architectures import DRAFT_HEADS, Mixing, architecture_of
from atlas_cli.core.plan.context_cost import DEFAULT_KV_TYPE, DEFAULT_UBATCH
from atlas_cli.core.plan.ladders import AS_IS
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.placement import Offload
from atlas_cli.core.plan.serving import DRAFT_TOKENS, Attempt, Serving

_ALL_LAYERS = "999"
_DEFAULT_BATCH = 2048  # llama.cpp cuts a larger micro-batch down to this
# Any override turns pipelining off, and this one matches no tensor.
_NO_PIPELINE = ("-ot", "^$=CPU")
_ENDING = re.compile(r"([-._](b?f16|f32|i?q\d\w*))?(-\d{5}-of-\d{5})?(\.gguf)?$", re.IGNORECASE)


def commands(attempt: Attempt) -> tuple[str, ...]:
    """Download, quantize and serve, less the steps that are not needed."""
    serving = attempt.serving
    models = (serving.model, serving.projector, serving.draft.model if serving.draft else None)
    steps = [list(step) for model in models if model for step in model.download]
    path = serving.model.path
    if attempt.rung.file is None and (recipe := attempt.rung.name) != AS_IS:
        again = ["--allow-requantize"] if any(tensor.is_quantized for tensor in serving.model.tensors) else []
        source, path = path, _quantized_path(serving.model, recipe)
        steps.append(["llama-quantize", *again, source, path, recipe])
    architecture = architecture_of(serving.model)
    diffuses = architecture.mixing == Mixing.NONE and architecture.has_head
    server = ["llama-diffusion-cli" if diffuses else "llama-server", "-m", path, "-c", str(attempt.context)]
    steps.append([*server, *_settings(serving), *_placing(attempt), *_companions(serving)])
    return tuple(map(shlex.join, steps))


def _quantized_path(model: Model, recipe: str) -> str:
    """A name beside the model that no file has, as llama-quantize overwrites without asking."""
    folder, slash, name = model.path.rpartition("/")
    stem = _ENDING.sub(f"-{recipe}", name, count=1)
    taken = model.neighbours | {name.lower()}
    names = (f"{stem}.gguf" if number == 1 else f"{stem}-{number}.gguf" for number in count(1))
    return folder + slash + next(each for each in names if each.lower() not in taken)


def _settings(serving: Serving) -> Iterator[str]:
    options, request = serving.options, serving.request
    yield from ("-np", str(request.sequences), "-fa", "on" if options.flash_attention else "off")
    if options.unified:
        yield "--kv-unified"
    if options.ubatch > _DEFAULT_BATCH:
        yield from ("-b", str(options.ubatch))
    if options.ubatch != DEFAULT_UBATCH:
        yield from ("-ub", str(options.ubatch))
    if options.kv_type != DEFAULT_KV_TYPE:
        yield from ("-ctk", options.kv_type, "-ctv", options.kv_type)
    if options.swa_full:
        yield "--swa-full"
    if not architecture_of(serving.model).has_head:
        yield "--embeddings"


def _placing(attempt: Attempt) -> Iterator[str]:
    placement, depth = attempt.placement, attempt.serving.model.depth
    if not placement.offload.layers:
        yield from ("-ngl", _ALL_LAYERS)
    yield from placement.offload.options(depth)
    if len(placement.cards) > 1:
        yield from ("-ts", ",".join(str(card.layers) for card in placement.cards))
        if placement.offload == Offload() and not placement.pipelined:
            yield from _NO_PIPELINE


def _companions(serving: Serving) -> Iterator[str]:
    if serving.projector and serving.projector_compute:
        yield from ("--mmproj", serving.projector.path)
        if tokens := serving.projector_compute.image_tokens:
            yield from ("--image-max-tokens", str(tokens))
    if serving.request.mtp:
        yield from ("--spec-type", "draft-mtp", "--spec-draft-n-max", str(DRAFT_TOKENS))
    if serving.draft:
        draft = serving.draft.model
        yield from ("-md", draft.path, "-ngld", _ALL_LAYERS)
        yield from ("--spec-type", DRAFT_HEADS.get(draft.architecture, "draft-simple"))
        yield from ("--spec-draft-n-max", str(DRAFT_TOKENS))
        if len(serving.request.cards) > 1:
            yield from ("-devd", "CUDA0")
