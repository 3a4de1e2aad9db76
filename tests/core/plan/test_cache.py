import tomllib
from pathlib import Path

import pytest

from atlas_cli.api import AtlasError, Kind, plan_model
from atlas_cli.core.plan.architectures import KNOWN
from tests.core.plan.test_current_architectures import CASES as CURRENT_CASES
from tests.support.models import SMALL, SMALL_KV_BYTES_PER_TOKEN, Entry, write_model

FIGURES = tomllib.loads(Path(__file__).with_name("llama_cpp_caches.toml").read_text())
CASES = [
    pytest.param(name, case, id=f"{name}-{index}")
    for index, case in enumerate(FIGURES["case"])
    for name in case["architectures"].split()
]
WINDOW = {"attention.sliding_window": 512}


@pytest.fixture
def plan(tmp_path):
    def run(architecture="llama", keys=None, tensors=None, **options):
        return plan_model(
            write_model(tmp_path / "m.gguf", architecture, SMALL | (keys or {}), tensors), **options
        )

    return run


@pytest.mark.parametrize(("architecture", "case"), CASES)
def test_each_architecture_gets_what_llama_cpp_allocates(plan, architecture, case):
    answer = plan(architecture, FIGURES["common"] | case.get("keys", {}), context=70001, sequences=3)
    assert (answer.kv_bytes, answer.recurrent_bytes) == (case["kv_bytes"], case["recurrent_bytes"])
    assert "A0222" not in [warning.code for warning in answer.warnings]


def test_no_architecture_is_called_measured_without_a_figure():
    measured = {name for name, architecture in KNOWN.items() if architecture.measured}
    assert measured == {case.values[0] for case in CASES} | set(CURRENT_CASES)


@pytest.mark.parametrize(
    ("context", "sequences", "cells"), [(513, 2, 512), (769, 3, 512), (1537, 3, 768), (768, 3, 256)]
)
def test_the_context_is_rounded_up_before_it_is_shared_out(plan, context, sequences, cells):
    assert plan(context=context, sequences=sequences).kv_bytes == sequences * cells * SMALL_KV_BYTES_PER_TOKEN


@pytest.mark.parametrize(
    ("kv_type", "bytes_per_32"),
    {
        "f32": 128,
        "bf16": 64,
        "q8_0": 34,
        "bfp8": 34,
        "q5_1": 24,
        "q5_0": 22,
        "q4_1": 20,
        "iq4_nl": 18,
    }.items(),
)
def test_cache_types(plan, kv_type, bytes_per_32):
    assert (
        plan(context=1024, kv_type=kv_type).kv_bytes == 1024 * SMALL_KV_BYTES_PER_TOKEN // 64 * bytes_per_32
    )


def test_a_head_of_80_is_padded_in_tiles_and_refused_in_blocks(plan):
    keys = {"attention.key_length": 80, "attention.value_length": 80}
    assert plan(keys=keys, context=256, kv_type="bfp8").kv_bytes == 256 * 4 * 2 * 2 * 3 * 34
    with pytest.raises(AtlasError, match="multiple of 32 long, and this model's are 80") as refusal:
        plan(keys=keys, context=256, kv_type="q8_0")
    assert refusal.value.kind == Kind.INVALID_ARGUMENT


def test_without_grouped_heads_every_head_is_cached(plan):
    assert (
        plan(keys={"attention.head_count_kv": None}, context=256).kv_bytes == 512 * SMALL_KV_BYTES_PER_TOKEN
    )


@pytest.mark.parametrize("sequences", [1, 3, 300])
@pytest.mark.parametrize("architecture", ["llama", "gemma2"])
def test_the_longest_context_fits_and_one_more_token_does_not(plan, architecture, sequences):
    options = {"card_bytes": 900_000_000, "sequences": sequences}
    first = plan(architecture, WINDOW, context=5000, **options)
    longest = first.max_context_tokens
    assert first.extra_context_tokens == longest - 5000
    assert plan(architecture, WINDOW, context=longest, **options).rungs[0].fits
    beyond = plan(architecture, WINDOW, context=longest + 1, sequences=sequences)
    assert beyond.rungs[0].artifact_bytes + beyond.reserve_bytes > options["card_bytes"]


@pytest.mark.parametrize(
    ("architecture", "keys"),
    [
        ("bert", {}),
        ("rwkv7", {"wkv.head_size": 64}),
        ("lfm2", WINDOW | {"shortconv.l_cache": 3, "attention.head_count_kv": [0, 2, 0, 2]}),
    ],
)
def test_there_is_no_longest_context_where_more_costs_nothing(plan, architecture, keys):
    answer = plan(architecture, keys, card_bytes="1GB", context=4096)
    assert (answer.chosen, answer.extra_context_tokens, answer.max_context_tokens) == ("bfp8", None, None)


def test_recurrent_state_is_reserved_without_a_context_unless_the_cost_is_given(plan):
    keys = {"wkv.head_size": 64}
    assert plan("rwkv7", keys).reserve_bytes == 4 * 256 * (2 + 64) * 4
    assert plan("rwkv7", keys, kv_bytes_per_token=0, context=4096).reserve_bytes == 0


def test_an_unknown_architecture_says_what_was_assumed(plan):
    answer = plan("novel", WINDOW, context=4096)
    assert answer.kv_bytes == 4096 * SMALL_KV_BYTES_PER_TOKEN
    (warning,) = answer.warnings
    assert warning.code == "A0222"
    assert "assumed 4 full-attention layers" in warning.message
    assert "sliding window is left out" in warning.message


def test_an_unknown_architecture_follows_its_metadata(plan):
    keys = WINDOW | {"attention.sliding_window_pattern": [True, False, True, True], "nextn_predict_layers": 1}
    assert plan("novel", keys, context=4096).kv_bytes == (4096 + 2 * 1024) * SMALL_KV_BYTES_PER_TOKEN // 4


def test_an_unknown_hybrid_is_told_by_its_tensors(plan):
    names = ["0.ssm_out", "0.attn_qkv", "1.attn_output", "2.ssm_out", "3.ffn_up"]
    keys = {"ssm.state_size": 16, "ssm.inner_size": 512, "ssm.conv_kernel": 4}
    answer = plan("novel", keys, [Entry(f"blk.{name}.weight", (256, 256)) for name in names], context=256)
    assert answer.kv_bytes == 256 * SMALL_KV_BYTES_PER_TOKEN // 4
    assert answer.recurrent_bytes == 2 * (3 * 512 + 16 * 512) * 4


def test_missing_metadata_stops_only_a_plan_that_needs_it(plan):
    keys = {"block_count": None}
    assert [warning.code for warning in plan(keys=keys).warnings] == ["A0223"]
    assert plan(keys=keys, context=10, kv_bytes_per_token=7).kv_bytes == 70
    with pytest.raises(AtlasError, match=r"llama\.block_count is missing") as refusal:
        plan(keys=keys, context=10)
    assert "--kv-bytes-per-token" in refusal.value.hint


@pytest.mark.parametrize(
    ("keys", "fault"),
    [
        ({"block_count": 2**31}, "block_count is 2,147,483,648, not between 1 and 4,096"),
        ({"block_count": "four"}, "block_count is not a 32-bit count"),
        ({"attention.head_count_kv": [2, 2]}, "head_count_kv has 2 entries for 4 layers"),
        ({"attention.head_count": 0}, "head_count is 0"),
        ({"nextn_predict_layers": 4}, "nextn_predict_layers leaves none"),
    ],
)
def test_wrong_metadata_is_refused(plan, keys, fault):
    with pytest.raises(AtlasError, match=fault) as refusal:
        plan("glm4moe", keys)
    assert refusal.value.code == "A0206"
