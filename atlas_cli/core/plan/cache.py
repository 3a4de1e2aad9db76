"""The cost of context that a request implies for a model."""

from dataclasses import dataclass, field, replace

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.plan import caveats, codes
from atlas_cli.core.plan.architectures import architecture_of
from atlas_cli.core.plan.cache_layout import CacheLayout, cache_layout
from atlas_cli.core.plan.context_cost import (
    DEFAULT_UBATCH,
    KV_TYPES,
    CacheOptions,
    ContextCost,
    derived_cost,
    given_cost,
)
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.request import PlanRequest


@dataclass(frozen=True)
class Cache:
    cost: ContextCost
    description: str
    layout: CacheLayout = field(default_factory=CacheLayout)  # empty unless the cost is derived
    warnings: tuple[Notice, ...] = ()


def cache_of(model: Model, request: PlanRequest) -> Cache:
    options = _options(model, request)
    if (given := request.kv_bytes_per_token) is not None:
        cost = given_cost(given, model.depth, replace(options, sequences=1))
        return Cache(cost, f"{given:,} bytes a token, as given")
    try:
        layout = cache_layout(model)
    except AtlasError as failure:
        hint = "convert the model again, or give the cost of context with --kv-bytes-per-token"
        if request.context or failure.cause != codes.MISSING_METADATA:
            raise AtlasError(failure.cause, failure.message, hint) from failure
        notice = codes.CACHE_NOT_DERIVED.notice(f"{failure.message}, so no cache is counted", hint)
        return Cache(ContextCost(options=options), "not known", warnings=(notice,))
    return Cache(
        derived_cost(layout, options),
        f"{layout}; KV in {request.kv_type}" if layout.kv_layers else str(layout),
        layout,
        tuple(caveats.assumed_layout(model, layout)),
    )


def _options(model: Model, request: PlanRequest) -> CacheOptions:
    options = CacheOptions(request.sequences, request.kv_type, request.swa_full)
    if request.for_tenstorrent:
        return options
    architecture, ubatch = architecture_of(model), DEFAULT_UBATCH
    if not architecture.flash_attention and KV_TYPES[request.kv_type].block_elements > 1:
        message = (
            f"--kv-type {request.kv_type} needs flash attention, and {model.architecture} runs without it"
        )
        raise AtlasError(USAGE, message, "use --kv-type f16")
    if architecture.sees_batch:
        # With no cache in use an input cannot be cut up, so a micro-batch must hold all of it.
        longest = (request.context or 0) // request.sequences
        ubatch = max(ubatch, min(longest, model.trained_context or longest))
    return replace(
        options,
        ubatch=request.ubatch or ubatch,
        unified=request.kv_unified,
        flash_attention=request.flash_attention and architecture.flash_attention,
    )
