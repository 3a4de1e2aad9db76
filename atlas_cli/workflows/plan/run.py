"""Planning a model for a card, from the caller's arguments to the answer."""

import os
from collections.abc import Mapping

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.catalogue import find_gpu
from atlas_cli.core.plan.cards import Card, named_card
from atlas_cli.core.plan.planner import Plan, make_plan
from atlas_cli.core.plan.request import DEFAULT_KV_TYPE, Request
from atlas_cli.core.plan.roles import parse_role
from atlas_cli.core.plan.sizes import parse_size
from atlas_cli.core.progress import Progress, silent
from atlas_cli.workflows.plan.models import load_model

Location = str | os.PathLike[str]
Size = int | str


def plan_model(
    model: Location,
    *,
    card: str | None = None,
    card_bytes: Size | None = None,
    runtime_bytes: Size = 0,
    context: int | None = None,
    kv_bytes_per_token: Size | None = None,
    sequences: int = 1,
    kv_type: str = DEFAULT_KV_TYPE,
    swa_full: bool = False,
    ladder: str | None = None,
    all_rungs: bool = False,
    roles: Mapping[str, str] | None = None,
    mmproj: Location | None = None,
    progress: Progress = silent,
) -> Plan:
    """At which precision a GGUF model fits a card. The arguments are the options of `atlas plan`.

    Raises AtlasError, of kind NO_FIT when no rung fits. With no card, the rungs are only measured.
    """
    found = _card(card, card_bytes)
    usual_ladder = "ggml" if found and found.maker == "NVIDIA" else "tt"
    request = Request(
        card=found,
        ladder=usual_ladder if ladder is None else ladder.lower(),
        all_rungs=all_rungs,
        runtime_bytes=_size(runtime_bytes, "--runtime-bytes"),
        context=context,
        kv_bytes_per_token=None
        if kv_bytes_per_token is None
        else _size(kv_bytes_per_token, "--kv-bytes-per-token"),
        sequences=sequences,
        kv_type=kv_type.lower(),
        swa_full=swa_full,
        roles={pattern: parse_role(role) for pattern, role in (roles or {}).items()},
    )
    weights = load_model(model, progress)
    projector = None if mmproj is None else load_model(mmproj, progress)
    if projector and not projector.is_projector:
        message = f"--mmproj takes a projector, and {projector.source} is a {projector.architecture} model"
        raise AtlasError(codes.USAGE, message, "give the mmproj file that is published beside the model")
    return make_plan(weights, projector, request)


def _size(size: Size, option: str) -> int:
    return parse_size(size, option) if isinstance(size, str) else size


def _card(name: str | None, size: Size | None) -> Card | None:
    if name is None:
        return None if size is None else Card(_size(size, "--card-bytes"))
    if size is not None:
        raise AtlasError(codes.USAGE, "--card and --card-bytes both give the card", "use one of them")
    return _card_here() if name.strip().lower() == "auto" else named_card(name)


def _card_here() -> Card:
    from atlas_cli.backends.cuda.attributes import device_attributes
    from atlas_cli.backends.cuda.probe import require_driver

    try:
        require_driver()
        gpu = device_attributes(0)
    except AtlasError as failure:
        hint = f"name the card with --card NAME or --card-bytes SIZE, or: {failure.hint}"
        raise AtlasError(failure.cause, f"--card auto: {failure.message}", hint) from failure
    known = find_gpu(gpu.name)
    return Card(gpu.total_memory, gpu.name, "NVIDIA", shared_memory=bool(known and known.shared_memory))
