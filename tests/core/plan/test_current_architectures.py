"""The architectures of current llama.cpp, against what it allocates for them."""

import tomllib
from pathlib import Path

import pytest

from atlas_cli.api import plan_model
from atlas_cli.core.plan.sizes import MIB
from tests.support.models import SMALL, SMALL_KV_BYTES_PER_TOKEN, Entry, write_model

FIGURES = tomllib.loads(Path(__file__).with_name("llama_cpp_current.toml").read_text())
CASES = {name: case for case in FIGURES["case"] for name in case["architectures"].split()}
EMBEDDING = Entry("token_embd.weight", (256, 1024))
GLM_5 = {
    "block_count": 79,
    "nextn_predict_layers": 1,
    "context_length": 202752,
    "embedding_length": 6144,
    "attention.head_count": 64,
    "attention.head_count_kv": 1,
    "attention.key_length": 576,
    "attention.value_length": 512,
    "attention.key_length_mla": 256,
    "attention.value_length_mla": 256,
    "attention.indexer.key_length": 128,
    "attention.indexer.head_count": 32,
}


@pytest.fixture
def plan(tmp_path):
    def run(architecture, keys, tensors=(), **options):
        path = write_model(tmp_path / "m.gguf", architecture, keys, [EMBEDDING, *tensors])
        return plan_model(path, ladder="ggml", **options)

    return run


@pytest.mark.parametrize("architecture", CASES)
def test_caches_are_exact_and_compute_buffers_on_the_safe_side(plan, architecture):
    case = CASES[architecture]
    experts = [Entry("blk.0.ffn_down_exps.weight", (case.get("expert_width", 0), 32, 8))]
    keys = FIGURES["common"] | case.get("keys", {})
    for options, cache, compute in zip(
        FIGURES["settings"], case["cache_bytes"], case["compute_mib"], strict=True
    ):
        answer = plan(architecture, keys, experts if "expert_width" in case else [], **options)
        assert answer.kv_bytes + answer.recurrent_bytes == cache, options
        assert compute <= answer.compute_bytes / MIB, options
        assert answer.doubts == ()


@pytest.mark.parametrize(
    ("architecture", "ubatch", "measured"),
    [("deepseek41", 512, 4843), ("glm5-next", 512, 4730), ("qwen4exp", 2048, 7494)],
)
def test_compute_buffers_that_grow_with_the_slots(plan, architecture, ubatch, measured):
    keys = FIGURES["common"] | CASES[architecture]["keys"]
    answer = plan(architecture, keys, context=131072, sequences=16, kv_unified=True, ubatch=ubatch)
    assert measured < answer.compute_bytes / MIB < 2 * measured


def test_the_recurrent_state_of_many_sequences_passes_through_the_compute_buffer(plan):
    keys = FIGURES["common"] | {"ssm.inner_size": 8192}
    assert 629 < plan("mamba2", keys, context=65536, sequences=64).compute_bytes / MIB < 1000


@pytest.mark.parametrize(("trained", "indexed"), [(202752, 78), (1 << 20, 21)], ids=["GLM-5", "GLM-5.2"])
def test_glm_keeps_indexer_keys_that_a_kernel_scores(plan, trained, indexed):
    answer = plan("glm-dsa", GLM_5 | {"context_length": trained}, context=131072)
    assert answer.kv_bytes == 131072 * 2 * (78 * 576 + indexed * 128)
    assert answer.compute_bytes < 1200 * MIB  # the scores of 32 heads would take 8 GiB


def test_an_array_of_windows_replaces_the_usual_period(plan):
    keys = SMALL | {"attention.sliding_window": 512, "attention.sliding_window_pattern": [False, True] * 2}
    assert plan("gemma3", keys, context=4096).kv_bytes == (4096 + 1024) * SMALL_KV_BYTES_PER_TOKEN // 2


def test_marked_recurrent_layers_replace_the_usual_interval(plan):
    keys = SMALL | {"ssm.state_size": 16, "ssm.inner_size": 512, "ssm.conv_kernel": 4}
    answer = plan("qwen35", keys | {"attention.recurrent_layers": [False, False, True, False]}, context=256)
    assert answer.kv_bytes == 256 * SMALL_KV_BYTES_PER_TOKEN * 3 // 4
    assert answer.recurrent_bytes == (3 + 16) * 512 * 4


@pytest.mark.parametrize(("number", "size"), [(42, 256 * 256 // 64 * 18), (43, 256 * 256)])
def test_the_newest_tensor_types(plan, number, size):
    answer = plan("llama", SMALL, [Entry("blk.0.attn_q.weight", (256, 256), number)])
    assert (answer.rungs[0].bytes_by_role["attention"], answer.warnings) == (size, ())


@pytest.mark.parametrize(
    ("architecture", "card"), [("novel", "8GiB"), ("graniteswitch", "8GiB"), ("nanbeige", "2x8GiB")]
)
def test_what_was_never_measured_only_may_fit(plan, architecture, card):
    answer = plan(architecture, SMALL, card=card, context=4096)
    assert answer.verdict.startswith("as-is may fit")
    assert "A0230" in [warning.code for warning in answer.warnings]
