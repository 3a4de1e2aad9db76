"""Verdicts against what llama.cpp really allocates on a GPU."""

import csv
from itertools import groupby

import pytest

from atlas_cli.api import plan_model
from atlas_cli.core.plan.cards import Card
from atlas_cli.core.plan.placement import Offload
from atlas_cli.core.plan.request import PlanRequest
from atlas_cli.core.plan.serving import Serving
from atlas_cli.core.plan.sizes import MIB
from atlas_cli.workflows.plan.models import load_model
from tests.support.models import SMALL, shared_models, unpack, write_model

# What b9222 puts on each card, in MiB of weights, cache and compute buffer. The settings are the context,
# the micro-batch, flash attention, -ngl and --n-cpu-moe, and then the layers of each card.
SPREAD = [
    ("gpt-oss-20b", (8192, 512, False, 12, 24), {12: (1666, 104, 2087)}),
    ("mixtral-8x7b", (32768, 512, True, 16, 32), {16: (1452, 1920, 1896)}),
    ("qwen3.5-35b-a3b", (8192, 512, False, 41, 20), {41: (34462, 223, 1059)}),
    ("granite-4.0-h-tiny", (32768, 512, True, 20, 40), {20: (972, 154, 205)}),
    ("qwen3-30b-a3b", (32768, 512, True, 49, 16), {24: (10104, 1536, 504), 25: (29130, 1536, 301)}),
    ("deepseek-v2-lite", (131072, 2048, True, 23, 27), {13: (777, 1872, 2026), 10: (938, 1296, 848)}),
    ("gemma-3-27b", (32768, 512, True, 58, 0), {31: (24415, 1836, 225), 27: (23166, 1288, 523)}),
]


def rung_on(model, mebibytes, row):
    request = PlanRequest(
        cards=(Card(int(mebibytes * MIB), "GPU", "NVIDIA"),),
        ladder="ggml",
        context=int(row["context"]),
        ubatch=int(row["ubatch"]),
        flash_attention=row["flash_attention"] == "1",
    )
    return Serving(model, None, None, request).attempt("as-is").rung


def test_no_measured_load_is_falsely_passed_or_needlessly_refused(shared, tmp_path):
    models, rows = (
        shared_models(shared),
        list(csv.DictReader((shared / "gguf/buffers.csv").read_text().splitlines())),
    )
    assert len(rows) == 486
    for name, group in groupby(rows, lambda row: row["model"]):
        model = load_model(unpack(shared, models[name], tmp_path)[0])
        for row in group:
            weights, cache, compute = (
                float(row[f"gpu_{part}_mib"]) for part in ("model", "context", "compute")
            )
            slack = 0.3 * compute + 0.3 * int(row["ubatch"])
            rung = rung_on(model, weights + cache + compute + 1024 + slack, row)
            # It fits, and would not on a card that left the driver less than 1 GiB.
            assert rung.fits, row
            assert rung.spare_bytes / MIB < slack, row


@pytest.mark.parametrize(("name", "settings", "measured"), SPREAD, ids=[row[0] for row in SPREAD])
def test_each_cards_share_under_a_split_or_an_offload(shared, tmp_path, name, settings, measured):
    model = load_model(unpack(shared, shared_models(shared)[name], tmp_path)[0])
    context, ubatch, flash, on_cards, expert_layers = settings
    cards = (Card(1 << 40, "GPU", "NVIDIA"),) * len(measured)
    serving = Serving(model, None, None, PlanRequest(cards, "ggml", ubatch=ubatch, flash_attention=flash))
    offload = Offload(model.depth + 1 - on_cards, expert_layers)
    placement = serving.placer(serving.stored, context, offload).placement(list(measured))
    for card, (weights, cache, compute) in zip(placement.cards, measured.values(), strict=True):
        assert (card.weight_bytes / MIB, card.cache_bytes / MIB) == pytest.approx((weights, cache), abs=1)
        assert card.compute_bytes / MIB > compute


def test_a_mixture_of_experts_on_a_small_card(shared, tmp_path):
    """At Q4_K_M llama.cpp takes 11,180 MiB with --n-cpu-moe 28, and 27 would leave it too little."""
    (path,) = unpack(shared, shared_models(shared)["qwen3-30b-a3b"], tmp_path)
    rungs = {rung.name: rung for rung in plan_model(path, card="12GiB", context="32k", ram="32GiB").rungs}
    assert rungs["Q4_K_M"].offload in ("--n-cpu-moe 28", "--n-cpu-moe 29")
    assert not rungs["as-is"].fits


def test_copies_of_huge_experts_do_not_push_layers_off_the_card(shared, tmp_path):
    """At Q4_K_M the compute buffer is 3,122 MiB with the copies and 436 without, and a layer takes 145."""
    (path,) = unpack(shared, shared_models(shared)["deepseek-v3"], tmp_path)
    model, plans = load_model(path), []
    for gibibytes in (12, 24):
        card = Card(gibibytes << 30, "GPU", "NVIDIA")
        serving = Serving(model, None, None, PlanRequest((card,), "ggml", context=8192, ram_bytes=1 << 40))
        plans.append(serving.attempt("Q4_K_M"))
    assert [plan.rung.offload for plan in plans] == ["--n-cpu-moe 61 --no-op-offload", "--n-cpu-moe 60"]
    small, large = (plan.placement.cards[0].compute_bytes / MIB for plan in plans)
    assert 436 < small < 3122 < large


@pytest.mark.parametrize(
    ("name", "ubatch", "flash", "offload", "measured"),
    [
        ("llama-2-7b", 512, True, Offload(17), 2216),
        ("phi-3-mini-128k", 64, False, Offload(17), 2595),
        ("qwen3.5-27b", 512, True, Offload(33), 824),
        ("deepseek-v2-lite", 64, False, Offload(15, 27, copies_in=False), 679),
    ],
)
def test_a_copy_of_one_layers_cache_has_room(shared, tmp_path, name, ubatch, flash, offload, measured):
    """`measured` is the compute buffer of f5e6915c2 at 131,072 tokens, in MiB."""
    model = load_model(unpack(shared, shared_models(shared)[name], tmp_path)[0])
    serving = Serving(model, None, None, PlanRequest(ladder="ggml", ubatch=ubatch, flash_attention=flash))
    placer = serving.placer(serving.stored, 131072, offload)
    (card,) = placer.placement(placer.balanced_split()).cards
    assert measured < card.compute_bytes / MIB < 1.8 * measured


def test_copies_of_a_cache_may_leave_a_hole(tmp_path):
    """With these widths a layer has 1,024 MiB of cache, and f5e6915c2 takes a buffer of 1,578."""
    keys = SMALL | {"embedding_length": 8192, "attention.head_count": 64, "attention.head_count_kv": 8}
    model = load_model(write_model(tmp_path / "m.gguf", "command-r", keys))
    serving = Serving(model, None, None, PlanRequest(ladder="ggml", ubatch=64))
    (card,) = serving.placer(serving.stored, 262144, Offload(2)).placement([3]).cards
    assert card.compute_bytes > 1578 * MIB


def test_residual_streams_take_more_room_with_layers_on_the_host(tmp_path):
    """With these widths f5e6915c2 takes 352 MiB, and 1,103 once a layer is on the host."""
    keys = SMALL | {"embedding_length": 8192, "attention.head_count": 64, "hyper_connection.count": 4}
    model = load_model(write_model(tmp_path / "m.gguf", "xing4_0", keys))
    serving = Serving(model, None, None, PlanRequest(ladder="ggml"))
    whole, part = (
        serving.placer(serving.stored, 32768, Offload(moved, copies_in=False)).placement([5 - moved]).cards[0]
        for moved in (0, 2)
    )
    assert 352 < whole.compute_bytes / MIB < 1103 < part.compute_bytes / MIB


def test_prediction_layers_add_a_cache_and_copies_of_the_state(shared, tmp_path):
    (path,) = unpack(shared, shared_models(shared)["qwen3.5-27b-mtp"], tmp_path)
    plan = plan_model(path, card="h100", context="128k", sequences=4, kv_unified=True, ubatch=2048, mtp=True)
    # The sums of the model's context and the drafting one, in f5e6915c2.
    assert plan.kv_bytes + plan.recurrent_bytes == (10586 + 512) * MIB
    assert plan.compute_bytes > (2615 + 2468) * MIB
    assert plan.commands[-1].endswith("--spec-type draft-mtp --spec-draft-n-max 3")


def test_a_hybrids_logits_lie_above_the_copies_of_the_hosts_experts(shared, tmp_path):
    """At Q4_K_M with -ngl 20 --n-cpu-moe 40, b9222 takes 875 MiB, where the logits alone are 497."""
    model = load_model(unpack(shared, shared_models(shared)["qwen3.5-35b-a3b"], tmp_path)[0])
    serving = Serving(model, None, None, PlanRequest(ladder="ggml"))
    (card,) = serving.placer(serving.attempt("Q4_K_M").weights, 32768, Offload(21, 40)).placement([20]).cards
    assert card.compute_bytes > 875 * MIB


def test_pipelining_stays_on_only_where_its_buffers_have_room(shared, tmp_path):
    """With it, f5e6915c2 takes a compute buffer of 835 MiB on the second card."""
    (path,) = unpack(shared, shared_models(shared)["llama-3.1-8b"], tmp_path)
    roomy = plan_model(path, card="2x24GiB", context="128k")
    spare = 834 * MIB - roomy.cards[1].compute_bytes
    sizes = [card.memory_bytes - card.spare_bytes + spare for card in roomy.cards]
    tight = plan_model(path, card=[str(size) for size in sizes], context="128k")
    assert (tight.chosen, "-ot" in tight.commands[-1], "-ot" in roomy.commands[-1]) == ("as-is", True, False)
