"""Planning a model for a card, from the caller's arguments to the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.catalogue import find_gpu
from atlas_cli.core.plan.answer import Plan, UnansweredError
from atlas_cli.core.plan.cards import Card, named_cards
from atlas_cli.core.plan.context_cost import DEFAULT_KV_TYPE
from atlas_cli.core.plan.llama_cpp import plan_file
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.ranking import plan_files
from atlas_cli.core.plan.request import PlanRequest
from atlas_cli.core.plan.roles import parse_role
from atlas_cli.core.plan.sizes import parse_size, parse_tokens
from atlas_cli.core.plan.tenstorrent import plan_for_tenstorrent
from atlas_cli.core.progress import Progress, silent
from atlas_cli.workflows.plan.models import Location, load_model
from atlas_cli.workflows.plan.repositories import Found, find_models

Size = int | str


def plan_model(
    model: Location,
    *,
    card: str | Sequence[str] | None = None,
    card_bytes: Size | None = None,
    runtime_bytes: Size | None = None,
    context: int | str | None = None,
    kv_bytes_per_token: Size | None = None,
    sequences: int = 1,
    kv_type: str = DEFAULT_KV_TYPE,
    swa_full: bool = False,
    ladder: str | None = None,
    all_rungs: bool = False,
    roles: Mapping[str, str] | None = None,
    mmproj: Location | None = None,
    ubatch: int | str | None = None,
    flash_attn: bool = True,
    kv_unified: bool = False,
    ram: Size | None = None,
    draft: Location | None = None,
    mtp: bool = False,
    progress: Progress = silent,
) -> Plan:
    """At which precision a GGUF model fits a card. The arguments are the options of `atlas plan`.

    Raises AtlasError, of kind NO_FIT when no rung fits. With no card, the rungs are only measured.
    """
    cards = _cards([card] if isinstance(card, str) else card or [], card_bytes)
    for_gpu = any(each.maker == "NVIDIA" for each in cards)
    request = PlanRequest(
        cards=cards,
        ladder=("ggml" if for_gpu else "tt") if ladder is None else ladder.lower(),
        all_rungs=all_rungs,
        runtime_bytes=_size(runtime_bytes, "--runtime-bytes"),
        context=_tokens(context, "--context"),
        kv_bytes_per_token=_size(kv_bytes_per_token, "--kv-bytes-per-token"),
        sequences=sequences,
        kv_type=kv_type.lower(),
        swa_full=swa_full,
        roles={pattern: parse_role(role) for pattern, role in (roles or {}).items()},
        ubatch=_tokens(ubatch, "--ubatch"),
        flash_attention=flash_attn,
        kv_unified=kv_unified,
        ram_bytes=_size(ram, "--ram"),
        mtp=mtp,
        draft=draft is not None,
    )
    found = find_models(model, progress)
    if ladder is None and not cards and (found.ranked or request.llama_options):
        request = replace(request, ladder="ggml")
    projector = None if mmproj is None else load_model(mmproj, progress)
    if projector and not projector.is_projector:
        message = f"--mmproj takes a projector, and {projector.source} is a {projector.architecture} model"
        raise AtlasError(codes.USAGE, message, "give the mmproj file that is published beside the model")
    try:
        plan = _plan(found, projector, None if draft is None else _draft(draft, progress), request)
    except UnansweredError as error:
        error.plan = replace(error.plan, warnings=found.warnings + error.plan.warnings)
        raise
    return replace(plan, warnings=found.warnings + plan.warnings)


def _plan(found: Found, projector: Model | None, draft: Model | None, request: PlanRequest) -> Plan:
    # Tiles are made from a tensor's shape, which is the same in every quantization of a model.
    model = max(found.models.values(), key=lambda each: each.parameter_count)
    if request.for_tenstorrent:
        return plan_for_tenstorrent(model, projector, request)
    if found.ranked:
        return plan_files(found.models, projector, draft, request)
    return plan_file(model, projector, draft, request)


def _draft(location: Location, progress: Progress) -> Model:
    model, *others = find_models(location, progress).models.values()
    if others or model.is_projector:
        message = f"--draft takes one language model, and {location} is not that"
        raise AtlasError(codes.USAGE, message, "name its file, or pick one as in hf://OWNER/REPO:Q4_K_M")
    return model


def _size(size: Size | None, option: str) -> int | None:
    return parse_size(size, option) if isinstance(size, str) else size


def _tokens(count: int | str | None, option: str) -> int | None:
    return parse_tokens(count, option) if isinstance(count, str) else count


def _cards(names: Sequence[str], size: Size | None) -> tuple[Card, ...]:
    if (memory_bytes := _size(size, "--card-bytes")) is not None:
        if names:
            raise AtlasError(codes.USAGE, "--card and --card-bytes both give the card", "use one of them")
        return (Card(memory_bytes),)
    if not any(name.strip().lower() == "auto" for name in names):
        return tuple(card for name in names for card in named_cards(name))
    if len(names) > 1:
        raise AtlasError(codes.USAGE, "--card auto is the first GPU here, alone", "name each card instead")
    return (_card_here(),)


def _card_here() -> Card:
    from atlas_cli.backends.cuda.attributes import device_attributes
    from atlas_cli.backends.cuda.probe import require_driver

    try:
        require_driver()
        gpu = device_attributes(0)
    except AtlasError as failure:
        hint = f"name the card with --card NAME, --card SIZE or --card-bytes SIZE, or: {failure.hint}"
        raise AtlasError(failure.cause, f"--card auto: {failure.message}", hint) from failure
    known = find_gpu(gpu.name)
    return Card(gpu.total_memory, gpu.name, "NVIDIA", shared_memory=bool(known and known.shared_memory))
