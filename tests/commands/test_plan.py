import re
import shlex
import subprocess
from typing import get_args

import pytest

from atlas_cli.api import AtlasError, Kind, plan_model
from atlas_cli.commands.plan import KvType, Ladder
from atlas_cli.core.plan.context_cost import KV_TYPES
from atlas_cli.core.plan.ladders import LADDERS
from tests.support.command import atlas, atlas_json
from tests.support.driver import Gpu
from tests.support.models import SMALL_KV_BYTES_PER_TOKEN, Entry, transformer, write_file, write_model

# The small model has 2,816 tiles, 1,024 of them in gate and up matrices, and nine norms of 1,024 bytes.
BFP8, BFP4 = 2816 * 1088 + 9216, 2816 * 576 + 9216
MIXED = BFP8 - 1024 * (1088 - 576)


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "modèle [v2].gguf")


def test_the_budget_adds_up(model):
    options = ["--runtime-bytes", "1 kb", "--kv-bytes-per-token", 100, "--context", 50]
    plan = atlas_json("plan", model, "--card-bytes", BFP8 + 6000 + 250, *options)
    assert [(rung["name"], rung["artifact_bytes"]) for rung in plan["rungs"]] == [
        ("bfp8", BFP8),
        ("bfp4", BFP4),
    ]
    expected = {"ok": True, "chosen": "bfp8", "kv_bytes": 5000, "recurrent_bytes": 0, "reserve_bytes": 6000}
    expected |= {"spare_bytes": 250, "extra_context_tokens": 2, "max_context_tokens": 52, "warnings": []}
    assert {key: plan[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("ladder", "size", "chosen"),
    [
        ("tt", BFP8, "bfp8"),
        ("tt", BFP8 - 1, "bfp4"),
        ("tt", BFP4, "bfp4"),
        ("tt-mixed", BFP8 - 1, "mixed"),
        ("tt-mixed", MIXED - 1, "bfp4"),
    ],
)
def test_the_first_rung_that_fits_is_chosen_to_the_byte(model, ladder, size, chosen):
    assert plan_model(model, ladder=ladder, card_bytes=size, all_rungs=True).chosen == chosen


def test_bfp4_warns_and_points_to_mixed_only_if_that_fits(model):
    (roomy,), (tight,) = (plan_model(model, card_bytes=size).warnings for size in (MIXED, MIXED - 1))
    assert "costs real accuracy" in tight.message
    assert "tt-mixed" in roomy.hint
    assert tight.hint is None


def test_with_no_card_the_table_stands_alone(model):
    text = atlas("plan", model).stdout
    assert re.search(rf"bfp8 +{BFP8:,} +2.93 MiB +1088 +yes", text)
    assert "39 tensors, 29 matmul, 0 unclassified" in text
    assert str(model) in text
    assert "fits" not in text


def test_the_text_shows_bars_roles_and_assumptions_within_80_columns(model):
    options = ["--card", "n300", "--runtime-bytes", "12GiB", "--all-rungs", "--by-role"]
    text = atlas("plan", model, *options).stdout
    assert re.search(r"bfp8 +█▒{8}·{9} +12.00 GiB +6,289,920 +8,192 +chosen", text)
    assert re.search(r"ffn-up +1.06 +1.06 +0.56 +0.56", text)
    for words in ("2 chips", "split evenly", "--runtime-bytes", "estimate", "nothing reserved for context"):
        assert words in text
    assert all(
        len(line) <= 80 and line == line.rstrip() for line in text.splitlines() if line.startswith("  ")
    )


def test_no_fit_gives_the_arithmetic_and_both_ways_out(model):
    size, needed = BFP4 + 512 * SMALL_KV_BYTES_PER_TOKEN, BFP4 + 1024 * SMALL_KV_BYTES_PER_TOKEN
    plan = atlas_json("plan", model, "--card-bytes", size, "--context", 1024, status=4)
    error = plan["error"]
    assert (plan["ok"], plan["chosen"], error["kind"], len(plan["rungs"])) == (False, None, "NO_FIT", 2)
    assert f"\n  bfp4 needs {BFP4:,} + 2,097,152 = {needed:,}, short by 1,048,576" in error["message"]
    assert f"a card of {needed:,} bytes" in error["hint"]
    assert error["hint"].endswith("--context 512")


def test_an_unknown_matrix_is_never_called_too_big_and_the_hint_works(tmp_path):
    odd = [Entry(f"blk.{layer}.it's[1].weight", (32, 32)) for layer in range(2)]
    path = write_model(tmp_path / "m.gguf", tensors=[*transformer(), *odd])
    done = atlas("plan", path, "--card-bytes", 1, status=5)
    assert "blk.1.it's[1].weight" in done.stderr
    assert "too big" not in done.stdout
    fix = shlex.split(re.search("add `(.*)`, where", done.stderr)[1].replace("ROLE", "norm"))
    assert atlas_json("plan", path, *fix)["rungs"][0]["artifact_bytes"] == BFP8 + 2 * 4096
    # llama-quantize needs no roles.
    assert plan_model(path, card="h100").chosen == "as-is"


def test_a_projector_adds_to_every_rung(model, tmp_path):
    tensors = [Entry("v.blk.0.ffn_up.weight", (256, 32)), Entry("merger.weight", (256, 32))]
    projector = write_file(tmp_path / "mmproj.gguf", {"general.architecture": "clip"}, tensors)
    plan = atlas_json("plan", model, "--mmproj", projector)
    assert [rung["artifact_bytes"] for rung in plan["rungs"]] == [BFP8 + 16 * 1088, BFP4 + 16 * 576]
    alone, both = (plan_model(model, ladder="ggml", mmproj=file).rungs for file in (None, projector))
    assert {b.artifact_bytes - a.artifact_bytes for a, b in zip(alone, both, strict=True)} == {
        2 * 256 * 32 * 2
    }
    with pytest.raises(AtlasError, match="is a llama model"):
        plan_model(model, mmproj=model)


def test_the_card_picks_the_ladder_and_the_label(model):
    plans = [plan_model(model, card=name, runtime_bytes=0) for name in ("p150", "rtx 4090", "gb10")]
    assert [(plan.ladder, plan.kv_is_estimate) for plan in plans] == [("tt", True), *[("ggml", False)] * 2]
    assert "shares this memory with the CPU" in " ".join(plans[2].assumptions)
    assert [any("CUDA context" in each for each in plan.assumptions) for plan in plans] == [False, True, True]


def test_card_auto_asks_the_gpu_here(model, standin):
    driver = standin(Gpu(name="Test GPU", memory=5 << 30))
    plan = atlas_json("plan", model, "--card", "auto", env=driver.env)
    assert (plan["card"], plan["card_bytes"], plan["ladder"]) == ("Test GPU", 5 << 30, "ggml")
    assert driver.calls("cuDevicePrimaryCtx") == []
    failed = atlas_json(
        "plan", model, "--card", "auto", env=driver.env | {"CUDA_VISIBLE_DEVICES": ""}, status=1
    )
    assert failed["error"]["code"] == "A0501"
    assert "--card-bytes" in failed["error"]["hint"]


def test_a_model_can_come_through_a_pipe(model):
    with subprocess.Popen(["head", "-c", "20000", model], stdout=subprocess.PIPE) as head:
        assert atlas_json("plan", "/dev/stdin", stdin=head.stdout)["rungs"][0]["artifact_bytes"] == BFP8


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"context": 8193}, "A0226"),
        ({"kv_bytes_per_token": 1, "kv_type": "q8_0"}, "A0227"),
        ({"roles": {"nothing": "norm"}}, "A0227"),
        ({"card": "h100", "ladder": "tt"}, "A0228"),
        ({"card": "p150", "ladder": "ggml"}, "A0228"),
    ],
)
def test_doubtful_requests_are_warned_of(model, options, code):
    assert [warning.code for warning in plan_model(model, **options).warnings] == [code]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"card_bytes": 0}, "--card-bytes"),
        ({"card_bytes": "1e99"}, "--card-bytes"),
        ({"card": "voodoo"}, "--card: 'voodoo'"),
        ({"card": "p150", "card_bytes": 1}, "--card and --card-bytes"),
        ({"runtime_bytes": -1}, "--runtime-bytes"),
        ({"kv_bytes_per_token": "lots"}, "--kv-bytes-per-token"),
        ({"context": -1}, "--context"),
        ({"sequences": 0}, "--sequences"),
        ({"ladder": "rope"}, "--ladder"),
        ({"kv_type": "q3"}, "--kv-type"),
        ({"kv_type": "bfp8", "card": "h100"}, "--kv-type bfp8"),
        ({"roles": {"x": "unclassified"}}, "--role"),
    ],
)
def test_a_wrong_argument_is_named_before_the_model_is_read(options, named):
    with pytest.raises(AtlasError, match=f"^{named}") as refusal:
        plan_model("absent.gguf", **options)
    assert refusal.value.kind == Kind.INVALID_ARGUMENT


def test_exit_codes_of_usage_and_input(tmp_path):
    assert "PATTERN=ROLE" in atlas("plan", "absent.gguf", "--role", "attention", status=2).stderr
    assert f"{tmp_path}: holds no GGUF model" in atlas("plan", tmp_path, status=3).stderr


def test_the_help_offers_what_the_planner_takes():
    assert (get_args(Ladder), get_args(KvType)) == (tuple(LADDERS), tuple(KV_TYPES))


def test_the_last_role_wins_even_if_its_pattern_came_before(model):
    roles = ["--role", "attn_q=norm", "--role", "attn_?=bias", "--role", "attn_q=router"]
    assert atlas_json("plan", model, *roles)["rungs"][0]["bytes_by_role"]["router"] == 4 * 64 * 1088


def test_a_file_with_no_architecture_is_told_so(tmp_path):
    with pytest.raises(AtlasError, match=r"the key general\.architecture is missing"):
        plan_model(write_file(tmp_path / "m.gguf", {}, transformer()), context=1)


@pytest.mark.parametrize(
    ("card", "advice"), [("16G", "has 16GiB"), ("24", "has 24GiB"), ("3090,4090", "repeat --card for each")]
)
def test_a_card_as_people_type_it_gets_the_spelling_that_works(tmp_path, card, advice):
    assert advice in atlas("plan", write_model(tmp_path / "m.gguf"), "--card", card, status=2).stderr
