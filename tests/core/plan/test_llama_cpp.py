"""Plans for GPUs: what is counted, where it goes, and the commands that come out."""

import re
import shlex
import subprocess

import pytest
from rich.console import Console

from atlas_cli.api import AtlasError, Kind, plan_model
from atlas_cli.core.plan.cards import named_cards
from atlas_cli.core.plan.placement import Offload
from atlas_cli.core.plan.request import PlanRequest
from atlas_cli.core.plan.serving import Serving
from atlas_cli.core.plan.sizes import GIB, MIB
from atlas_cli.render.plan.command import ShellCommand
from atlas_cli.workflows.plan.models import load_model
from tests.support.command import atlas
from tests.support.models import (
    SMALL,
    SMALL_KV_BYTES_PER_TOKEN,
    Entry,
    metadata_of,
    transformer,
    write_file,
    write_model,
)

LAYER_KV = SMALL_KV_BYTES_PER_TOKEN // 4  # for a token
TABLE = 256 * 1000 * 2  # the embedding, or the head
HEAD = TABLE + 1024
LAYER = 256 * (768 + 3 * 512) * 2 + 2048
EXPERTS = 3 * 256 * 512 * 8 * 2


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "m-F16.gguf")


def server_options(plan):
    return " ".join(shlex.split(plan.commands[-1])[3:])


def test_each_estimate_has_a_line_and_the_command_comes_last(model):
    lines = atlas("plan", model, "--card", "16GiB", "-c", "4k").stdout.splitlines()
    marked = [line.split()[0] for line in lines if line.endswith("estimate on the safe side")]
    assert marked == ["compute", "driver"]
    assert lines[-1] == f"llama-server -m {model} -c 4096 -np 1 -fa on -ngl 999"


def test_the_budget_adds_up_and_given_runtime_bytes_replace_both_estimates(model):
    plan = plan_model(model, card="2GiB", context=4096)
    reserve = GIB + plan.compute_bytes + 4096 * SMALL_KV_BYTES_PER_TOKEN
    assert (plan.reserve_bytes, plan.spare_bytes) == (reserve, 2 * GIB - 4 * LAYER - HEAD - reserve)
    given = plan_model(model, card="2GiB", context=4096, runtime_bytes=5)
    assert (given.compute_bytes, given.overhead_bytes, given.reserve_bytes) == (0, 0, 5 + plan.kv_bytes)


@pytest.mark.parametrize("options", [{}, {"flash_attn": False}, {"sequences": 3}, {"card": "2x1100MiB"}])
def test_the_longest_context_fits_and_one_more_token_does_not(model, options):
    options = {"card": "1100MiB"} | options
    longest = plan_model(model, context=256, **options).max_context_tokens
    assert plan_model(model, context=longest, **options).chosen == "as-is"
    try:
        assert plan_model(model, context=longest + 1, **options).chosen != "as-is"
    except AtlasError as error:
        assert error.kind == Kind.NO_FIT


def test_with_no_context_the_command_takes_one_that_fits(model):
    tight, roomy = (plan_model(model, card=size) for size in ("1070MiB", "8GiB"))
    assert 0 < tight.max_context_tokens < 8192
    assert server_options(tight).startswith(f"-c {tight.max_context_tokens} ")
    assert server_options(roomy).startswith("-c 8192 ")


@pytest.mark.parametrize("tied", [False, True])
def test_embeddings_stay_on_the_host_and_a_tied_head_is_copied(tmp_path, tied):
    tensors = [*transformer(tied=tied), Entry("per_layer_token_embd.weight", (1024, 1 << 20))]
    rung = plan_model(write_model(tmp_path / "m.gguf", tensors=tensors), card="2GiB").rungs[0]
    assert (rung.fits, rung.card_weight_bytes) == (True, 4 * LAYER + HEAD)
    assert rung.artifact_bytes == 2 * GIB + 4 * LAYER + HEAD + (0 if tied else TABLE)


@pytest.mark.parametrize(
    ("options", "cells", "flags"),
    [
        ({}, 1536, "-np 1 -fa on"),
        ({"ubatch": "4k"}, 5120, "-np 1 -fa on -b 4096 -ub 4096"),
        ({"sequences": 4}, 4 * 1536, "-np 4 -fa on"),
        ({"sequences": 4, "kv_unified": True}, 4 * 1024 + 512, "-np 4 -fa on --kv-unified"),
        ({"swa_full": True, "flash_attn": False}, 32768, "-np 1 -fa off --swa-full"),
    ],
)
def test_windows_follow_the_micro_batch_and_the_slots(tmp_path, options, cells, flags):
    path = write_model(tmp_path / "m.gguf", "gemma2", SMALL | {"attention.sliding_window": 1024})
    plan = plan_model(path, card="8GiB", context="32k", **options)
    assert plan.kv_bytes == 2 * (32768 + cells) * LAYER_KV
    assert server_options(plan) == f"-c 32768 {flags} -ngl 999"


def test_unified_memory_keeps_room_for_the_system(model):
    plan = plan_model(model, card="gb10", context=4096)
    assert plan.system_bytes == 8 * GIB + plan.host_bytes
    assert plan.reserve_bytes == plan.system_bytes + GIB + plan.compute_bytes + plan.kv_bytes


def test_an_encoder_takes_its_input_in_one_micro_batch(tmp_path):
    keys = {"attention.head_count": 12, "embedding_length": 384, "feed_forward_length": 1536}
    plan = plan_model(write_model(tmp_path / "m.gguf", "bert", SMALL | keys), card="8GiB", context=8192)
    assert server_options(plan) == "-c 8192 -np 1 -fa on -b 8192 -ub 8192 --embeddings -ngl 999"
    assert plan.compute_bytes > 438 * MIB  # as measured for MiniLM, which has these widths


def test_a_draft_model_brings_its_weights_cache_and_buffer(model, tmp_path):
    draft = write_model(tmp_path / "d.gguf", keys=SMALL | {"block_count": 2}, tensors=transformer(2))
    alone, both = (plan_model(model, card="8GiB", context=4096, draft=file) for file in (None, draft))
    assert (both.kv_bytes, both.compute_bytes) == (4096 * 6 * LAYER_KV, 2 * alone.compute_bytes)
    assert (
        alone.spare_bytes - both.spare_bytes == 2 * LAYER + HEAD + 4096 * 2 * LAYER_KV + alone.compute_bytes
    )
    assert f"-md {draft} -ngld 999" in both.commands[-1]
    split = plan_model(model, card="2x8GiB", context=4096, draft=draft)
    first = split.cards[0]
    assert first.cache_bytes == (min(first.layers, 4) + 2) * 4096 * LAYER_KV
    assert split.commands[-1].endswith("-devd CUDA0")


@pytest.mark.parametrize(("kind", "copies", "name"), [("llama", 1, "simple"), ("eagle3", 4, "eagle3")])
def test_a_draft_head_makes_the_model_keep_its_state_for_each_drafted_token(tmp_path, kind, copies, name):
    keys = SMALL | {"ssm.state_size": 16, "ssm.inner_size": 512, "ssm.conv_kernel": 4}
    path, draft = write_model(tmp_path / "m.gguf", "qwen35", keys), write_model(tmp_path / "d.gguf", kind)
    plan = plan_model(path, card="8GiB", draft=draft)
    assert plan.recurrent_bytes == copies * 3 * (3 + 16) * 512 * 4
    assert f"--spec-type draft-{name} " in plan.commands[-1]


@pytest.mark.parametrize(
    ("kind", "keys", "measured", "flags"),
    [
        ("gemma3", {"image_size": 896, "patch_size": 14}, (122, 1132), ""),
        (
            "qwen3vl_merger",
            {"patch_size": 16, "spatial_merge_size": 2},
            (249, 4658),
            " --image-max-tokens 4096",
        ),
    ],
)
def test_a_projector_has_a_compute_buffer(model, tmp_path, kind, keys, measured, flags):
    """The figures are llama.cpp's, in MiB, with flash attention and without. Qwen's are for 2,116 tokens."""
    tower = keys | {"embedding_length": 1152, "feed_forward_length": 4304, "attention.head_count": 16}
    metadata = metadata_of("clip", {"projector_type": kind} | {f"vision.{key}": tower[key] for key in tower})
    projector = write_file(tmp_path / "mmproj.gguf", metadata, [Entry("mm.0.weight", (256, 32))])
    for flash, mebibytes in zip((True, False), measured, strict=True):
        alone, both = (
            plan_model(model, card="80GiB", flash_attn=flash, mmproj=file) for file in (None, projector)
        )
        assert mebibytes < (both.compute_bytes - alone.compute_bytes) / MIB < 4 * mebibytes
        assert both.doubts == ()
        assert both.commands[-1].endswith(f"--mmproj {projector}{flags}")


def test_several_cards_split_by_layers(model):
    options = {"context": 1024, "runtime_bytes": 0}
    layer = LAYER + 1024 * LAYER_KV
    cards = [str(3 * layer), str(layer + HEAD)]
    plan = plan_model(model, card=cards, **options)
    assert [(card.layers, card.spare_bytes) for card in plan.cards] == [(3, 0), (2, 0)]
    assert server_options(plan).endswith("-ngl 999 -ts 3,2 -ot ^$=CPU")  # no room for pipelining
    assert plan_model(model, card=[str(3 * layer - 1), str(layer + HEAD + 1)], **options).chosen == "Q8_0"


def test_layers_that_read_another_cards_cache_copy_it(tmp_path):
    keys = {"attention.shared_kv_layers": 2, "attention.sliding_window_pattern": [1, 0, 1, 0]}
    keys |= {"attention.sliding_window": 256}
    tensors = [*transformer(), Entry("altup_proj.weight", (256, 256))]
    model = load_model(write_model(tmp_path / "m.gguf", "gemma4", SMALL | keys, tensors))
    serving = Serving(model, None, None, PlanRequest(named_cards("3x8GiB"), "ggml"))
    placer = serving.placer(serving.stored, 8192, Offload())
    window, full = (placer.placement(split).cards[1] for split in ([2, 1, 2], [3, 1, 1]))
    assert full.compute_bytes - window.compute_bytes == (8192 - 768) * LAYER_KV
    assert placer.placement([2, 2, 1]).cards[2].weight_bytes == HEAD + 256 * 256 * 2


@pytest.mark.parametrize(("extra", "layers"), [("nextn.eh_proj", 3), ("attn_sinks", 4)])
def test_deepseek_v4_loads_a_last_layer_that_predicts_nothing(tmp_path, extra, layers):
    keys = SMALL | {"nextn_predict_layers": 1, "attention.sliding_window": 128}
    keys |= {"attention.compress_ratios": [0] * 4, "attention.indexer.key_length": 128}
    tensors = [*transformer(), Entry(f"blk.3.{extra}.weight", (0,))]
    plan = plan_model(write_model(tmp_path / "m.gguf", "deepseek4", keys, tensors), card="8GiB")
    assert plan.rungs[0].card_weight_bytes == layers * LAYER + HEAD
    assert plan.cache.startswith(f"{layers} sliding-window")


def test_each_card_has_a_row_and_a_driver(model):
    text = atlas("plan", model, "--card", "3090", "--card", "rtx 4090", "-c", "2M").stdout
    assert re.findall(r"^  (RTX \d+) +\d ", text, re.MULTILINE) == ["RTX 3090", "RTX 4090"]
    assert re.search(r"driver overhead .*\(2\.00 GiB\)", text)


def test_experts_go_to_the_host_first_and_then_layers(tmp_path):
    path = write_model(tmp_path / "m.gguf", "qwen3moe", tensors=transformer(experts=8, kind="Q8_0"))
    options = {"card": "1GiB", "context": 1024, "ram": "1GiB"}
    spare = plan_model(path, runtime_bytes=0, **options).spare_bytes
    experts = EXPERTS // 64 * 34
    for short, flags in [
        (0, "-ngl 999"),
        (1, "-ngl 999 --n-cpu-moe 1"),
        (3 * experts, "-ngl 999 --n-cpu-moe 3"),
        (4 * experts + 1, "-ngl 4 --n-cpu-moe 4"),
    ]:
        plan = plan_model(path, runtime_bytes=spare + short, **options)
        assert (plan.chosen, server_options(plan)) == ("as-is", f"-c 1024 -np 1 -fa on {flags}")


def test_an_offload_must_fit_the_host_and_is_offered_without_ram(model):
    options = {"card": "1GiB", "context": 8192, "runtime_bytes": GIB - 12 * MIB}
    with pytest.raises(AtlasError) as refusal:
        plan_model(model, **options)
    assert re.match(r"as-is would run with `-ngl 3` .* --ram 1GiB", refusal.value.hint)
    host = plan_model(model, ram="1GiB", **options).host_bytes
    assert host > TABLE + 2 * (LAYER + 8192 * LAYER_KV)
    assert [plan_model(model, ram=size, **options).chosen for size in (host, host - 1)] == ["as-is", "Q8_0"]


def test_the_commands_survive_the_shell_and_a_narrow_terminal(tmp_path):
    path = write_model(tmp_path / "it's $(a) [b] `c`-Q8_0.gguf", tensors=transformer(kind="Q8_0"))
    plan = plan_model(path, card="2400KiB", runtime_bytes=0)
    made = str(path).replace("Q8_0", "Q6_K")
    console = Console(width=30, color_system=None)
    with console.capture() as shown:
        console.print(ShellCommand(plan.commands[0]))
    for text in (plan.commands[0], shown.get()):
        done = subprocess.run(
            ["sh", "-c", f"printf '%s\\n' {text}"], capture_output=True, text=True, check=True
        )
        assert done.stdout.splitlines() == ["llama-quantize", "--allow-requantize", str(path), made, "Q6_K"]
    assert shlex.split(plan.commands[1])[:3] == ["llama-server", "-m", made]


def test_quantizing_overwrites_no_file(model, tmp_path):
    for name in ("m-q8_0.gguf", "m-Q8_0-2.gguf"):
        (tmp_path / name).touch()
    plan = plan_model(model, card="4MiB", runtime_bytes=0)
    assert [shlex.split(command)[2] for command in plan.commands] == [str(tmp_path / "m-Q8_0-3.gguf")] * 2


def test_a_card_with_no_room_for_a_cache_is_not_given_the_trained_context(model):
    plan = plan_model(model, card=str(4 * LAYER + HEAD), runtime_bytes=0)
    assert (plan.chosen, plan.max_context_tokens) == ("as-is", 0)
    assert server_options(plan).startswith("-c 256 ")
    assert any(line.startswith("No room is left") for line in plan.assumptions)


def test_an_offload_is_offered_in_place_of_quantizing_twice(tmp_path):
    path = write_model(tmp_path / "m.gguf", tensors=transformer(kind="Q8_0"))
    plan = plan_model(path, card="3584KiB", context=512, runtime_bytes=0)
    assert plan.chosen != "as-is"
    assert re.match(r"Or keep the file: as-is would run with `-ngl 4` .* --ram 1GiB", plan.assumptions[-1])


def test_a_host_too_small_is_told_what_the_smallest_rung_takes(model):
    with pytest.raises(AtlasError) as refusal:
        plan_model(model, card="12MiB", context=8192, runtime_bytes=0, ram=1)
    assert refusal.value.hint.startswith("Q3_K_M would run with")


def test_a_quantized_cache_is_refused_where_flash_attention_is_always_off(tmp_path):
    with pytest.raises(AtlasError, match="needs flash attention, and grok runs without it"):
        plan_model(write_model(tmp_path / "m.gguf", "grok"), card="8GiB", kv_type="q8_0")


@pytest.mark.parametrize("card", ["2x3090", "2 X RTX 3090", "3090x2", "rtx-3090 x 2"])
def test_the_count_of_cards_comes_first_or_last(model, card):
    assert plan_model(model, card=card).card == "RTX 3090 + RTX 3090"


def test_card_bytes_names_tenstorrent_and_points_to_card(model):
    assert re.match(
        "bfp8 fits a Tenstorrent card.*--card 16GiB$", plan_model(model, card_bytes="16GiB").verdict
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"card": "0x3090"}, "no card at all"),
        ({"card": "17x3090"}, "at most 16"),
        ({"card": "2xp150"}, "only GPUs"),
        ({"context": "32kb"}, "number of tokens"),
        ({"ubatch": 0}, "--ubatch"),
        ({"flash_attn": False, "kv_type": "q8_0"}, "needs flash attention"),
        ({"mtp": True}, "no prediction layers"),
    ],
)
def test_what_llama_cpp_cannot_do_is_refused(model, options, cause):
    with pytest.raises(AtlasError, match=cause) as refusal:
        plan_model(model, **{"card": "8GiB"} | options)
    assert refusal.value.kind == Kind.INVALID_ARGUMENT
