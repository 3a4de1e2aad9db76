"""How llama.cpp lays out each architecture's cache, where the metadata alone does not say.

The layouts are those of commit `CURRENT_VERSION`. Where the older `RELEASED_VERSION` takes more, they follow
that.
"""

from dataclasses import dataclass, replace
from enum import Enum, auto

from atlas_cli.core.plan.model import Model

CURRENT_VERSION = "f5e6915c2"
RELEASED_VERSION = "b9222"


class Mixing(Enum):
    """Which layers attend, and which carry a recurrent state."""

    NONE = auto()  # the whole input is seen at once, so nothing is kept
    ATTENTION = auto()
    RECURRENT = auto()
    BOTH = auto()  # side by side in every layer
    BY_KV_HEADS = auto()  # a layer with no KV heads is recurrent
    BY_KV_HEADS_AND_FFN = auto()  # likewise, but a layer with a feed-forward length is neither
    BY_INTERVAL = auto()  # by `attention.recurrent_layers`, else one in `full_attention_interval` attends
    BY_TENSORS = auto()  # for an architecture that is not listed here


class StateKind(Enum):
    MAMBA1 = auto()
    MAMBA2 = auto()  # gated delta nets too
    SHORT_CONVOLUTION = auto()
    RWKV = auto()
    KIMI_DELTA = auto()
    LINEAR_ATTENTION = auto()
    CONVOLVED_KEYS = auto()  # ZAYA1's compressed convolutional attention
    CONVOLVED_STREAMS = auto()  # Inkling's convolutions of keys, values and both residual branches


class Indexer(Enum):
    """Which layers of a sparse-attention model keep indexer keys, unless `attention.indexer.types` says."""

    EVERY_LAYER = auto()
    AFTER_DENSE_LAYERS = auto()  # MiniMax-M3, whose indexer has no kernel of its own
    GLM = auto()  # every layer before GLM-5.2; since then the first three, and every fourth after them


@dataclass(frozen=True)
class SlidingWindows:
    """Which layers slide, and over how many tokens."""

    period: int | None = None  # one layer in so many is full; 0: none is; None: the file marks each layer
    full_first: bool = False  # the full layer starts its period instead of ending it
    default_size: int = 0  # when the file gives none
    fixed_size: int = 0  # replaces any size that the file gives
    only_at_depth: int | None = None  # models of another depth do not slide


@dataclass(frozen=True)
class Architecture:
    mixing: Mixing = Mixing.ATTENTION
    state: StateKind | None = None
    windows: SlidingWindows | None = None  # None: a window in the file is ignored
    latent: bool = False  # given the `_mla` keys, one compressed key serves as the value too
    shares_last_layers: bool = False  # the last `shared_kv_layers` read earlier layers' caches
    cached_layers: int | None = None  # as above, at a fixed depth
    has_head: bool = True
    interval: int = 4  # when the file gives no `full_attention_interval`
    indexer: Indexer | None = None
    indexer_rows: int = 1  # keys that the indexer keeps for a token, pooled ones included
    compressed: bool = False  # beside its window, a layer keeps one key for every few tokens
    router_layers: int = 0  # layers of one head that llama.cpp adds to those of the file
    loads_prediction_layers: bool = False  # even when they are not used, as `RELEASED_VERSION` does
    caches_prediction_layers: bool = False  # likewise
    probes_prediction_layers: bool = False  # without `nextn` tensors, they are ordinary layers
    repeats_layers: bool = False  # a layer's weights serve several passes, each with a cache of its own
    unfused_state: bool = False  # its recurrence is a chain of plain operations, which all need room
    bias_copies: int = 0  # tensors as large as the attention scores, which flash attention does not spare
    flash_attention: bool = True  # False where llama.cpp turns it off whatever it is told
    measured: bool = False  # against llama.cpp's own allocations, compute buffers included

    @property
    def sees_batch(self) -> bool:
        """Whether the tokens of a micro-batch attend only to each other, as in an encoder."""
        return self.mixing == Mixing.NONE or not self.has_head


_MEASURED = {
    """apertus arcee arctic baichuan bailingmoe bailingmoe2 bitnet bloom chameleon chatglm codeshell
    cogvlm command-r dbrx deci deepseek deepseek2-ocr dots1 ernie4_5 ernie4_5-moe exaone falcon gemma
    glm4 glm4moe gpt2 gptneox granite granitemoe grovemoe hunyuan-dense hunyuan-moe hunyuan_vl hy_v3
    internlm2 jais jais2 k2-horizon llama maincoder minicpm minicpm3 minimax-m2 mistral3 moshi mpt
    nemotron olmo olmoe openelm orion paddleocr pangu-embedded phi2 phi3 phimoe plamo plm pockettts qwen
    qwen2 qwen2moe qwen2vl qwen3 qwen3moe qwen3tts qwen3vl qwen3vlmoe refact seed_oss sensenova_u1
    smollm3 stablelm starcoder starcoder2 talkie xverse""": Architecture(),
    "grok": Architecture(flash_attention=False),
    "t5": Architecture(flash_attention=False, bias_copies=3),
    "llama-embed": Architecture(has_head=False),
    "t5encoder": Architecture(has_head=False, flash_attention=False, bias_copies=3),
    """bert eurobert gemma-embedding jina-bert-v2 jina-bert-v3 modern-bert neo-bert nomic-bert
    nomic-bert-moe""": Architecture(Mixing.NONE, has_head=False),
    "dream llada llada-moe rnd1": Architecture(Mixing.NONE),
    "deepseek2 mistral4 xing4_0": Architecture(latent=True),
    "afmoe cohere2 olmo2": Architecture(windows=SlidingWindows(4)),
    "exaone-moe": Architecture(windows=SlidingWindows(4), caches_prediction_layers=True),
    "exaone4": Architecture(windows=SlidingWindows(4, default_size=4096, only_at_depth=64)),
    "gemma2": Architecture(windows=SlidingWindows(2, default_size=4096)),
    "gemma3": Architecture(windows=SlidingWindows(6)),
    "gemma3n": Architecture(windows=SlidingWindows(5), cached_layers=20),
    "gemma4": Architecture(windows=SlidingWindows(), shares_last_layers=True),
    "gpt-oss": Architecture(windows=SlidingWindows(2)),
    "llama4": Architecture(windows=SlidingWindows(4, default_size=8192, fixed_size=8192)),
    "plamo3": Architecture(windows=SlidingWindows(8)),
    "smallthinker": Architecture(windows=SlidingWindows(4, full_first=True, fixed_size=4096)),
    "mamba": Architecture(Mixing.RECURRENT, StateKind.MAMBA1),
    "mamba2": Architecture(Mixing.RECURRENT, StateKind.MAMBA2),
    "arwkv7 rwkv6 rwkv6qwen2 rwkv7": Architecture(Mixing.RECURRENT, StateKind.RWKV),
    "falcon-h1": Architecture(Mixing.BOTH, StateKind.MAMBA2),
    "granitehybrid plamo2": Architecture(Mixing.BY_KV_HEADS, StateKind.MAMBA2),
    "jamba": Architecture(Mixing.BY_KV_HEADS, StateKind.MAMBA1),
    "kimi-linear": Architecture(Mixing.BY_KV_HEADS, StateKind.KIMI_DELTA, latent=True),
    "lfm2": Architecture(Mixing.BY_KV_HEADS, StateKind.SHORT_CONVOLUTION, SlidingWindows(0)),
    "lfm2moe": Architecture(Mixing.BY_KV_HEADS, StateKind.SHORT_CONVOLUTION),
    "nemotron_h nemotron_h_moe": Architecture(Mixing.BY_KV_HEADS_AND_FFN, StateKind.MAMBA2),
    "qwen3next clover_moe": Architecture(Mixing.BY_INTERVAL, StateKind.MAMBA2),
    "qwen35 qwen35moe": Architecture(Mixing.BY_INTERVAL, StateKind.MAMBA2, loads_prediction_layers=True),
    "hrm_text nanbeige": Architecture(repeats_layers=True),
    "glm-dsa": Architecture(latent=True, indexer=Indexer.GLM),
    "deepseek32 hy_v4 mistral-large4": Architecture(latent=True, indexer=Indexer.EVERY_LAYER),
    "dots3note": Architecture(windows=SlidingWindows(), latent=True, indexer=Indexer.EVERY_LAYER),
    "minimax-m3": Architecture(indexer=Indexer.AFTER_DENSE_LAYERS),
    "deepseek4": Architecture(windows=SlidingWindows(0), compressed=True, probes_prediction_layers=True),
    "deepseek41": Architecture(windows=SlidingWindows(0), compressed=True),
    """beam domynedge flint granite_swa kolibri1 maion-coder maple mimo2 muse-spark spark2_5
    step35""": Architecture(windows=SlidingWindows()),
    "cohere2moe laguna": Architecture(windows=SlidingWindows(4, full_first=True)),
    "limite mellum muse-glimmer": Architecture(windows=SlidingWindows(4)),
    "ricursive": Architecture(windows=SlidingWindows(5)),
    "zonos3": Architecture(Mixing.BY_INTERVAL, StateKind.MAMBA2, unfused_state=True),
    "qwen4exp": Architecture(
        Mixing.BY_INTERVAL, StateKind.MAMBA2, indexer=Indexer.EVERY_LAYER, indexer_rows=2
    ),
    "minimax-01": Architecture(Mixing.BY_INTERVAL, StateKind.LINEAR_ATTENTION, interval=8),
    "metis16": Architecture(Mixing.BY_KV_HEADS, StateKind.MAMBA2, repeats_layers=True),
    "lfm3": Architecture(Mixing.BY_KV_HEADS, StateKind.SHORT_CONVOLUTION, SlidingWindows()),
    "bailingmoe3 kimi-k3": Architecture(Mixing.BY_KV_HEADS, StateKind.KIMI_DELTA, latent=True),
    "kimi-k31": Architecture(
        Mixing.BY_KV_HEADS, StateKind.KIMI_DELTA, latent=True, indexer=Indexer.EVERY_LAYER
    ),
    "glm5-next": Architecture(
        Mixing.BY_KV_HEADS, StateKind.KIMI_DELTA, latent=True, indexer=Indexer.EVERY_LAYER, indexer_rows=3
    ),
    "zaya1": Architecture(Mixing.BOTH, StateKind.CONVOLVED_KEYS),
    "inkling2": Architecture(Mixing.BOTH, StateKind.CONVOLVED_STREAMS, SlidingWindows(), bias_copies=2),
    "inkling2_loop": Architecture(
        Mixing.BOTH, StateKind.CONVOLVED_STREAMS, SlidingWindows(), repeats_layers=True, bias_copies=2
    ),
}
_FROM_SOURCE = {
    "eagle3 gptj vllm-decision2": Architecture(),
    "dflash": Architecture(windows=SlidingWindows()),
    "graniteswitch": Architecture(router_layers=1),
    """clef clip gemma-embedding2 gemma4-assistant kokoro tiny-voca
    wavtokenizer-dec""": Architecture(Mixing.NONE, has_head=False),
}
KNOWN = {
    name: replace(architecture, measured=groups is _MEASURED)
    for groups in (_MEASURED, _FROM_SOURCE)
    for names, architecture in groups.items()
    for name in names.split()
}

# Drafts that read another model's hidden states, with llama-server's name for each.
DRAFT_HEADS = {"eagle3": "draft-eagle3", "dflash": "draft-dflash", "gemma4-assistant": "draft-mtp"}

# The key that gives each kind of state away, most particular first.
_STATE_KEYS = {
    "wkv.head_size": StateKind.RWKV,
    "shortconv.l_cache": StateKind.SHORT_CONVOLUTION,
    "kda.head_dim": StateKind.KIMI_DELTA,
    "ssm.state_size": StateKind.MAMBA2,
}


def architecture_of(model: Model) -> Architecture:
    """The model's entry, or for an architecture without one, what its metadata suggests."""
    if known := KNOWN.get(model.architecture):
        return known
    if model.value("attention.causal") is False:
        return Architecture(Mixing.NONE, has_head=not model.has("pooling_type"))
    state = next((state for key, state in _STATE_KEYS.items() if model.has(key)), None)
    # A window with no pattern could be on any of the layers. Leaving it out errs on the large side.
    pattern = model.value("attention.sliding_window_pattern")
    return Architecture(
        Mixing.BY_TENSORS if state else Mixing.ATTENTION,
        state,
        SlidingWindows(pattern if isinstance(pattern, int) else None) if pattern else None,
        latent=True,
        shares_last_layers=True,
        indexer=Indexer.EVERY_LAYER,
        loads_prediction_layers=True,
    )
