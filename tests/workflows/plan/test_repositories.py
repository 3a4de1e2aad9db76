"""Ranking the GGUF files of a folder, or of a repository on a loopback hub."""

import shlex
import signal
import subprocess
import time

import pytest

from atlas_cli.api import AtlasError, plan_model
from tests.support.command import COMMAND, atlas
from tests.support.models import SMALL, Entry, transformer, write_file, write_model, write_split

FILES = {"m-Q8_0": "Q8_0", "m.Q4_K_M": "Q4_K", "m-IQ4_XS": "IQ4_XS", "m-UD-IQ2_XXS": "IQ2_XXS"}
RANKED = ["F16", "Q8_0", "Q4_K_M", "IQ4_XS", "UD-IQ2_XXS"]
PARTS = [f"F16/small-0000{part}-of-00003.gguf" for part in (1, 2, 3)]


@pytest.fixture
def folder(tmp_path):
    for name, kind in FILES.items():
        write_model(tmp_path / f"{name}.gguf", tensors=transformer(kind=kind))
    (tmp_path / "F16").mkdir()
    write_split(tmp_path / "F16")
    write_file(tmp_path / "mmproj-F16.gguf", {"general.architecture": "clip"}, [Entry("mm.0.weight", (8, 8))])
    for name in ("README.md", "imatrix_unsloth.gguf"):
        (tmp_path / name).write_text("not a model")
    return tmp_path


@pytest.fixture(params=["folder", "hub"])
def place(request, folder, serve):
    serve()
    return str(folder) if request.param == "folder" else "hf://me/repo"


def card_for(place, name):
    """The options of a card that holds that file and not a byte more."""
    plan = plan_model(place, card="1GiB", runtime_bytes=0)
    (rung,) = (rung for rung in plan.rungs if rung.name == name)
    return {"card": "1GiB", "runtime_bytes": rung.spare_bytes}


def test_the_largest_file_that_fits_is_chosen(place):
    plan = plan_model(place, **card_for(place, "IQ4_XS"))
    assert [(rung.name, rung.fits) for rung in plan.rungs] == [(name, "IQ" in name) for name in RANKED]
    assert (plan.chosen, plan.spare_bytes, plan.warnings) == ("IQ4_XS", 0, ())
    assert plan.model.source == plan.rungs[3].file == f"{place}/m-IQ4_XS.gguf"
    assert not any("llama-quantize" in command for command in plan.commands)


def test_the_answer_says_what_to_download_and_serves_the_first_part(folder, serve):
    hub = serve()
    *_, download, server = atlas("plan", "hf://me/repo", "--card", "8GiB", "-c", "4k").stdout.splitlines()
    assert shlex.split(download) == ["hf", "download", "--local-dir", ".", "me/repo", *PARTS]
    assert server.startswith(f"llama-server -m {PARTS[0]} -c 4096 ")
    assert sum(path.startswith("/api/") for path, _ in hub.requests) == 4


@pytest.mark.parametrize(("tag", "file"), [("q4_k_m", "m.Q4_K_M"), ("IQ2_XXS", "m-UD-IQ2_XXS")])
def test_a_tag_picks_one_file(place, tag, file):
    plan = plan_model(f"{place}:{tag}", card="8GiB")
    assert (plan.model.source, plan.chosen) == (f"{place}/{file}.gguf", "as-is")


def test_a_tag_must_name_one_file(place, folder):
    with pytest.raises(AtlasError, match="holds no Q4_K file") as refusal:
        plan_model(f"{place}:Q4_K")
    assert all(name in refusal.value.hint for name in RANKED)
    write_model(folder / "other-Q8_0.gguf")
    with pytest.raises(AtlasError, match=r"could be m-Q8_0\.gguf and other-Q8_0\.gguf"):
        plan_model(f"{place}:Q8_0")


def test_a_folder_of_a_repository(place):
    assert [rung.file for rung in plan_model(f"{place}/F16").rungs] == [f"{place}/{PARTS[0]}"]


def test_a_damaged_file_and_another_model_are_pointed_out(place, folder):
    (folder / "m-Q6_K.gguf").write_text("not a model")
    write_model(folder / "wide-Q5_0.gguf", tensors=transformer(width=512))
    assert [warning.code for warning in plan_model(place).warnings] == ["A0231", "A0232"]


def test_a_model_made_with_an_importance_matrix_is_ranked(place, folder):
    (folder / "needs-mmproj").mkdir()
    write_model(folder / "needs-mmproj/m-Q5_0-imatrix.gguf", tensors=transformer(kind="Q5_0"))
    (folder / "m.imatrix.gguf").write_text("not a model")
    plan = plan_model(place)
    assert ({rung.name for rung in plan.rungs}, plan.warnings) == ({*RANKED, "Q5_0"}, ())


def test_a_draft_head_is_never_the_file_that_fits(folder):
    write_model(folder / "head.gguf", "eagle3", tensors=transformer(1, kind="Q4_0"))
    last = [entry for entry in transformer(kind="Q4_0") if entry.name.startswith("blk.3.")]
    write_model(folder / "m-MTP.gguf", keys=SMALL | {"nextn_predict_layers": 1}, tensors=last)
    assert [rung.name for rung in plan_model(folder, card="8GiB").rungs] == RANKED


def test_a_file_with_bad_metadata_is_left_out(folder):
    write_model(folder / "m-Q6_K.gguf", keys=SMALL | {"block_count": 0})
    plan = plan_model(folder, card="8GiB", context=256)
    assert ([rung.name for rung in plan.rungs], [each.code for each in plan.warnings]) == (RANKED, ["A0231"])


def test_a_repository_without_its_scheme_gets_a_hint(serve):
    hub = serve()
    with pytest.raises(AtlasError, match="No such file") as refusal:
        plan_model("me/repo:Q4_K_M")
    assert (refusal.value.hint, hub.requests) == ("for the hub, write hf://me/repo:Q4_K_M", [])


def test_with_ram_a_good_file_partly_on_the_host_beats_two_bits_on_the_card(folder):
    options = card_for(folder, "UD-IQ2_XXS")
    options["runtime_bytes"] -= 256 * 2048  # the smallest cache
    assert plan_model(folder, context=256, **options).chosen == "UD-IQ2_XXS"
    plan = plan_model(folder, context=256, ram="1GiB", **options)
    assert plan.chosen == "Q4_K_M"
    assert plan.rungs[2].offload in plan.commands[-1]


def test_a_file_that_cannot_be_fetched_stops_the_ranking(folder, serve):
    serve(statuses=[None] * 4 + [403])
    with pytest.raises(AtlasError, match="403"):
        plan_model("hf://me/repo")


def test_ctrl_c_ends_the_readers_that_wait_out_a_rate_limit(folder, serve):
    hub = serve(statuses=[None] * 4 + [429] * 5, error_headers={"Retry-After": 300})
    with subprocess.Popen([*COMMAND, "plan", "hf://me/repo"], stderr=subprocess.DEVNULL) as command:
        try:
            while hub.statuses and command.poll() is None:
                time.sleep(0.05)
            command.send_signal(signal.SIGINT)
            assert command.wait(60) == 130
        finally:
            command.kill()


@pytest.mark.parametrize(
    ("listing", "cause"), [(b"<html>", "not a list of files"), (b"[]", "holds no GGUF model")]
)
def test_a_listing_of_no_use(serve, listing, cause):
    serve(listing=listing)
    with pytest.raises(AtlasError, match=cause):
        plan_model("hf://me/repo")


def test_a_big_endian_file_is_warned_of_and_loses_a_ranking(folder):
    path = write_model(folder / "m-F32.gguf", tensors=transformer(kind="F32"), order=">")
    assert plan_model(path, ladder="ggml").warnings == ()
    for place, chosen in (path, "as-is"), (folder, "F16"):
        plan = plan_model(place, card="8GiB")
        assert (plan.chosen, [notice.code for notice in plan.warnings]) == (chosen, ["A0233"])


def test_each_file_of_a_ranking_shows_its_own_trained_context(tmp_path):
    for name, tokens in ("short", 1111), ("long", 2222):
        write_model(tmp_path / f"{name}.gguf", keys=SMALL | {"context_length": tokens})
    lines = atlas("plan", tmp_path, "--card", "8GiB").stdout.splitlines()
    rows = {line.split()[0]: line.split()[-2] for line in lines if line.endswith(("  fits", "  chosen"))}
    assert rows == {"short": "1,111", "long": "2,222"}
