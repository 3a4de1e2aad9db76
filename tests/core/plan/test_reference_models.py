"""Against llama.cpp's own figures for real models."""

from atlas_cli.api import plan_model
from atlas_cli.core.plan.cache_layout import cache_layout
from atlas_cli.core.plan.context_cost import CacheOptions, derived_cost
from atlas_cli.workflows.plan.models import load_model
from tests.support.command import atlas_json
from tests.support.models import shared_models, unpack

TILE_BYTES = {
    "llama-3.1-8b": [8_532_934_912, 4_517_937_408],
    "llama-3.2-1b": [1_592_336_512, 843_128_960],
    "qwen3.5-27b-mtp": [29_053_292_544, 15_382_482_944],
}


def test_every_model_plans_to_the_byte(shared, tmp_path):
    for name, entry in shared_models(shared).items():
        path = unpack(shared, entry, tmp_path)[-1]
        plan = atlas_json("plan", path, "--ladder", "ggml", "--card-bytes", "2TB")
        expected = {"as-is": entry["tensor_bytes"], **entry.get("quantized_bytes", {})}
        sizes = {rung["name"]: rung["artifact_bytes"] for rung in plan["rungs"] if rung["name"] in expected}
        assert sizes == expected, name
        for key in ("architecture", "tensor_count", "parameter_count"):
            assert plan["model"][key] == entry[key], name
        assert (plan["chosen"], plan["unclassified"]) == ("as-is", []), name
        big_endian = ["A0233"] if name.endswith("-be") else []
        assert [warning["code"] for warning in plan["warnings"]] == big_endian, name


def test_every_cache_row_is_matched(shared, tmp_path):
    rows = 0
    for name, entry in shared_models(shared).items():
        layout = cache_layout(load_model(unpack(shared, entry, tmp_path)[0]))
        for row in entry["cache"]:
            cost = derived_cost(layout, CacheOptions(row["n_seq"], row["kv_type"], row["swa_full"]))
            sizes = cost.kv_bytes(row["n_ctx"]), cost.recurrent_bytes
            assert sizes == (row["kv_bytes"], row["recurrent_bytes"]), (name, row)
            rows += 1
    assert rows > 200


def test_the_command_takes_each_cache_option(shared, tmp_path):
    entry = shared_models(shared)["gemma-3-27b"]
    (path,) = unpack(shared, entry, tmp_path)
    for row in entry["cache"][2:5]:
        options = ["--context", row["n_ctx"], "--sequences", row["n_seq"], "--kv-type", row["kv_type"]]
        plan = atlas_json("plan", path, *options, *["--swa-full"] * row["swa_full"])
        assert plan["kv_bytes"] == row["kv_bytes"]


def test_tile_check_values(shared, tmp_path):
    models = shared_models(shared)
    for name, sizes in TILE_BYTES.items():
        (path,) = unpack(shared, models[name], tmp_path)
        assert [rung.artifact_bytes for rung in plan_model(path).rungs] == sizes
