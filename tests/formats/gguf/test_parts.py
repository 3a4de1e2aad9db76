import os

import pytest

from atlas_cli.api import AtlasError, plan_model
from tests.support.models import (
    SMALL,
    Entry,
    encode,
    metadata_of,
    transformer,
    write_file,
    write_model,
    write_split,
)


def codes(plan):
    return [warning.code for warning in plan.warnings]


def stored_bytes(path):
    return plan_model(path, ladder="ggml").rungs[0].artifact_bytes


def test_any_part_gives_the_plan_of_the_whole(tmp_path):
    whole = plan_model(write_model(tmp_path / "whole.gguf"), context=512)
    for path in write_split(tmp_path):
        plan = plan_model(path, context=512)
        assert (plan.rungs, plan.kv_bytes, plan.warnings) == (whole.rungs, whole.kv_bytes, ())


def test_parts_are_found_beside_a_link_and_beside_an_unfinished_download(tmp_path):
    paths = write_split(tmp_path)
    whole = stored_bytes(paths[0])
    paths[1].symlink_to(paths[1].rename(tmp_path / "blob"))
    assert stored_bytes(paths[1]) == whole
    assert stored_bytes(paths[2].rename(f"{paths[2]}.part")) == whole


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda paths: paths[1].unlink(), r"part 2 of 3: .*small-00002-of-00003.gguf: No such file"),
        (lambda paths: paths[2].replace(paths[1]), "does not say that it is part 2 of 3"),
        (
            lambda paths: write_file(paths[1], {"split.no": 1, "split.count": 3}, transformer()),
            "earlier part too",
        ),
        (lambda paths: write_file(paths[1], {"split.no": 1, "split.count": 3}, []), "the first declares 39"),
        (lambda paths: write_file(paths[0], {"split.count": 2**31}, []), "at most 4,096 parts"),
    ],
)
def test_parts_that_do_not_belong_together(tmp_path, spoil, fault):
    paths = write_split(tmp_path)
    spoil(paths)
    with pytest.raises(AtlasError, match=fault):
        plan_model(paths[0])


def test_a_renamed_part_is_not_taken_for_the_model(tmp_path):
    with pytest.raises(AtlasError, match="one of 3 parts"):
        plan_model(write_split(tmp_path)[0].rename(tmp_path / "model.gguf"))


def test_files_without_all_their_data_plan_with_a_note(tmp_path):
    path = write_model(tmp_path / "m.gguf")
    whole = plan_model(path)
    head, data_bytes = encode(metadata_of("llama", SMALL), transformer())
    for size, note in ((len(head) + data_bytes - 1, "partly downloaded"), (len(head), "header only")):
        os.truncate(path, size)
        plan = plan_model(path)
        assert (plan.rungs, codes(plan)) == (whole.rungs, ["A0220"])
        assert note in plan.warnings[0].message


def test_a_newer_type_is_measured_from_offsets_and_the_last_from_its_like(tmp_path):
    tensors = [
        Entry("blk.0.ffn_up.weight", (256, 8), 99, 640),
        Entry("blk.0.ffn_down.weight", (256, 16), 99, 1280),
    ]
    path = write_model(tmp_path / "m.gguf", tensors=tensors)
    assert (stored_bytes(path), codes(plan_model(path))) == (1920, ["A0221"])
    os.truncate(path, path.stat().st_size - 1920)
    assert stored_bytes(path) == 1920


def test_a_lone_newer_type_needs_its_data_only_for_the_ggml_ladder(tmp_path):
    path = write_model(tmp_path / "m.gguf", tensors=[Entry("blk.0.ffn_up.weight", (32, 32), 99, 640)])
    assert stored_bytes(path) == 640
    os.truncate(path, path.stat().st_size - 640)
    assert plan_model(path).rungs[0].artifact_bytes == 1088
    with pytest.raises(AtlasError, match="unknown type 99"):
        stored_bytes(path)


@pytest.mark.parametrize(
    ("extra", "tensors", "fault"),
    [({}, [], "no tensors"), ({"general.type": "adapter"}, transformer(), "adapter")],
)
def test_a_gguf_that_is_not_a_model(tmp_path, extra, tensors, fault):
    with pytest.raises(AtlasError, match=f"not a model: .*{fault}"):
        plan_model(write_file(tmp_path / "m.gguf", metadata_of("llama", SMALL) | extra, tensors))
