"""Verdicts against what llama.cpp really allocates on a GPU."""

import csv
from itertools import groupby

from atlas_cli.core.plan.cards import Card
from atlas_cli.core.plan.request import Request
from atlas_cli.core.plan.serving import Serving
from atlas_cli.core.plan.sizes import MIB
from atlas_cli.workflows.plan.models import load_model
from tests.support.models import shared_models, unpack


def fits(model, mebibytes, row):
    request = Request(
        cards=(Card(int(mebibytes * MIB), "GPU", "NVIDIA"),),
        ladder="ggml",
        context=int(row["context"]),
        ubatch=int(row["ubatch"]),
        flash_attention=row["flash_attention"] == "1",
    )
    return Serving(model, None, None, request).trial("as-is").rung.fits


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
            used = weights + cache + compute
            assert not fits(model, used + 1024, row), row  # llama.cpp's own margin, and more than CUDA takes
            assert fits(model, used + 1024 + 0.3 * compute + 0.3 * int(row["ubatch"]), row), row
