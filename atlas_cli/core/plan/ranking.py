"""Which of the GGUF files of a folder or repository to run."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from atlas_cli.core.errors import AtlasError, Kind, Notice
from atlas_cli.core.plan import codes
from atlas_cli.core.plan.answer import Plan
from atlas_cli.core.plan.architectures import DRAFT_HEADS
from atlas_cli.core.plan.caveats import big_endian
from atlas_cli.core.plan.ladders import AS_IS
from atlas_cli.core.plan.llama_cpp import fitting, plan_of
from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.request import PlanRequest
from atlas_cli.core.plan.serving import Attempt, Serving

# What is on the host is read for every token, so more bits than Q4_K_M's cost much speed for little accuracy.
_MOST_OFFLOADED_BITS = 5.1
_FEWEST_GOOD_BITS = 3.0  # below this, a larger file that is partly on the host is the better model
_SAME_MODEL = 0.9  # files of one model may differ by a prediction layer or a tied head


def plan_files(
    files: Mapping[str, Model], projector: Model | None, draft: Model | None, request: PlanRequest
) -> Plan:
    """Each file is a rung, under the name that picks it, and the largest comes first."""
    models = {name: model for name, model in files.items() if not _is_draft_head(model)} or files
    models = {name: model for name, model in models.items() if not model.is_big_endian} or models
    passed_over = [model for name, model in files.items() if model.is_big_endian and name not in models]
    attempts, failures = [], []
    for name, model in models.items():
        try:
            attempt = Serving(model, projector, draft, request).attempt(AS_IS)
        except AtlasError as failure:
            if failure.kind != Kind.INPUT_REJECTED:
                raise
            failures.append(failure)
        else:
            rung = replace(attempt.rung, name=name, file=model.source, trained_context=model.trained_context)
            attempts.append(replace(attempt, rung=rung))
    if not attempts:
        raise failures[0]
    attempts.sort(key=lambda attempt: -attempt.rung.artifact_bytes)
    whole, offloaded = fitting(attempts)
    compact = [attempt for attempt in offloaded if _bits(attempt) <= _MOST_OFFLOADED_BITS]
    good = [attempt for attempt in whole if _bits(attempt) >= _FEWEST_GOOD_BITS]
    chosen = next(iter(good + compact + whole + offloaded[::-1]), None)
    warnings = [*map(left_out, failures), *_mixed([attempt.serving.model for attempt in attempts])]
    return plan_of(attempts, chosen, attempts[-1], [*warnings, *map(big_endian, passed_over)])


def left_out(failure: AtlasError) -> Notice:
    return codes.SKIPPED_FILE.notice(f"left out: {failure.message}", failure.hint)


def _is_draft_head(model: Model) -> bool:
    """Such a file cannot run alone. Prediction layers keep their numbers, so their file has no layer 0."""
    layers = {tensor.layer for tensor in model.tensors}
    return model.architecture in DRAFT_HEADS or (model.has("nextn_predict_layers") and 0 not in layers)


def _bits(attempt: Attempt) -> float:
    """For each weight that is loaded."""
    weights = attempt.weights
    loaded = weights.inputs + sum(weights.dense + weights.experts)
    return 8 * loaded / max(attempt.serving.model.parameter_count, 1)


def _mixed(models: Collection[Model]) -> Iterator[Notice]:
    counts = [model.parameter_count for model in models]
    if min(counts) < _SAME_MODEL * max(counts) or len({model.architecture for model in models}) > 1:
        yield codes.MIXED_MODELS.notice(
            f"the files are of different models, with {min(counts):,} to {max(counts):,} parameters,"
            " so the largest that fits need not be the best",
            "name one file",
        )
