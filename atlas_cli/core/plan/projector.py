"""The compute buffers of a vision or audio projector, for the largest input that it is given."""

from dataclasses import dataclass

from atlas_cli.core.plan.model import Model
from atlas_cli.core.plan.sizes import GIB

# These resize every image, or every tile of one, to `image_size`.
_FIXED_SIZE = set(
    """adapter cogvlm gemma3 idefics3 internvl janus_pro ldp ldpv2 llama4 mlp nemotron_v2_vl resampler
    step3vl""".split()  # noqa: SIM905
)
# The others keep an image's own size, up to this many tokens.
_IMAGE_TOKENS = {"gemma4v": 280, "kimivl": 1024, "lfm2": 256, "lightonocr": 1024, "pixtral": 1024}
_USUAL_IMAGE_TOKENS = 4096
_MEASURED = {"gemma3", "idefics3", "pixtral", "qwen2.5vl_merger", "qwen3vl_merger"}  # against llama.cpp
_AUDIO_FRAMES = 1500  # Whisper's 30 seconds
_UNDESCRIBED_BYTES = GIB


@dataclass(frozen=True)
class ProjectorCompute:
    size: int
    image_tokens: int | None = None  # the limit that the figure assumes, where images vary in size
    measured: bool = False


def projector_compute(projector: Model, flash_attention: bool) -> ProjectorCompute:
    kind = projector.value("vision.projector_type") or projector.value("projector_type")
    patch = projector.largest("vision.patch_size")
    size, tokens = 0, None
    if patch:
        patches = (projector.largest("vision.image_size") // patch) ** 2
        if kind not in _FIXED_SIZE:
            tokens = _IMAGE_TOKENS.get(str(kind), _USUAL_IMAGE_TOKENS)
            merges = (
                projector.largest(f"vision.{key}") for key in ("spatial_merge_size", "projector.scale_factor")
            )
            patches = tokens * (max(merges) or (3 if kind == "gemma4v" else 2)) ** 2
        pixels = 2 * 4 * 3 * patch**2  # three colours, as given and as rows of patches
        size += patches * pixels + _tower(projector, "vision", patches, flash_attention)
    hears = projector.has("audio.embedding_length")
    if hears:
        size += _tower(projector, "audio", _AUDIO_FRAMES, flash_attention)
    return ProjectorCompute(
        size or _UNDESCRIBED_BYTES, tokens, bool(size) and kind in _MEASURED and not hears
    )


def _tower(projector: Model, tower: str, positions: int, flash_attention: bool) -> int:
    """A transformer in which every position attends to every other."""
    embedding, feed_forward = (
        projector.largest(f"{tower}.{key}_length") for key in ("embedding", "feed_forward")
    )
    gated = any(".ffn_gate." in tensor.name for tensor in projector.tensors)
    pair = 0 if flash_attention else 4 * projector.largest(f"{tower}.attention.head_count")
    if projector.largest(f"{tower}.n_wa_pattern") or projector.has(f"{tower}.wa_layer_indexes"):
        pair += 6  # a mask for windowed attention, as f32 and as f16
    return positions * (4 * feed_forward * (3 if gated else 1) + 32 * embedding + positions * pair)
