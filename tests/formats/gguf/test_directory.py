import random
import struct
from itertools import chain

import gguf
import numpy as np
import pytest

from atlas_cli.api import AtlasError, Kind, plan_model
from atlas_cli.core.plan.ggml_types import BY_NUMBER
from atlas_cli.core.plan.model import Tensor
from atlas_cli.formats.gguf.directory import read_directory
from tests.support.models import ARRAY, SMALL, STRING, Entry, Raw, encode, metadata_of, transformer
from tests.support.mutation import byte_mutants

UINT8 = 0
TENSORS = [Entry("token_embd.weight", (64, 10))]


def read(content, chunk=1 << 16):
    return read_directory((content[at : at + chunk] for at in range(0, len(content), chunk)), "m.gguf")


def with_value(value):
    return encode({"key": value}, TENSORS)[0]


def array(kind, count, payload=b""):
    return Raw(ARRAY, struct.pack("<IQ", kind, count) + payload)


@pytest.mark.parametrize("endian", gguf.GGUFEndian)
@pytest.mark.parametrize("chunk", [1, 7, 1 << 16])
def test_it_reads_what_the_gguf_package_reads(tmp_path, endian, chunk):
    writer = gguf.GGUFWriter(tmp_path / "m.gguf", "llama", endianess=endian)
    writer.add_custom_alignment(128)
    for kind in (
        "uint8",
        "int8",
        "uint16",
        "int16",
        "uint32",
        "int32",
        "uint64",
        "int64",
        "float32",
        "float64",
    ):
        getattr(writer, f"add_{kind}")(kind, 100 if kind.startswith("u") else -100)
    writer.add_bool("flag", True)
    writer.add_name("Modèle 模型")
    writer.add_token_list(["", "é", "long" * 20])
    writer.add_token_scores([0.5, 1.5, 2.5])
    writer.add_array("heads", [8, 0, 4])
    writer.add_tensor("a.weight", np.zeros((3, 5, 64), np.float16))
    writer.add_tensor("b.weight", np.zeros(7, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    ours, theirs = read((tmp_path / "m.gguf").read_bytes(), chunk), gguf.GGUFReader(tmp_path / "m.gguf")
    fields = {key: field.contents() for key, field in theirs.fields.items() if not key.startswith("GGUF.")}
    passed_over = {"tokenizer.ggml.tokens": None, "tokenizer.ggml.scores": None}
    assert ours.metadata == fields | passed_over | {"heads": (8, 0, 4)}
    assert [
        (tensor.name, tensor.shape, tensor.stored_bytes, ours.data_start + offset)
        for tensor, offset in zip(ours.tensors, ours.offsets, strict=True)
    ] == [(tensor.name, tuple(tensor.shape), tensor.n_bytes, tensor.data_offset) for tensor in theirs.tensors]


@pytest.mark.parametrize("order", "<>")
def test_version_2(order):
    assert read(encode({"key": 5}, TENSORS, version=2, order=order)[0]).tensors[0].shape == (64, 10)


def test_a_name_cannot_break_a_line():
    assert read(encode({"name": "é\nok"}, TENSORS)[0]).metadata == {"name": "é\\nok"}


def test_a_type_that_only_the_gguf_package_knows_is_sized_by_it(monkeypatch):
    content = encode({}, [Entry("x", (64, 2), "MXFP4")])[0]
    monkeypatch.delitem(BY_NUMBER, 39)
    assert read(content).tensors == (Tensor("x", (64, 2), "MXFP4", 4 * 17),)


def test_nested_arrays_and_long_strings_are_passed_over():
    metadata = {"nested": [[["a"], ["b", "c"]], [[1, 2]]], "template": "x" * 100_000, "last": 3}
    assert read(encode(metadata, TENSORS)[0]).metadata == {"nested": None, "template": None, "last": 3}


@pytest.mark.parametrize(
    ("content", "what"),
    [
        (b"", "it is empty"),
        (struct.pack("<Q", 80) + b'{"__metadata__":{}}', "a safetensors file"),
        (struct.pack("<Q", 0x8B1F) + b'{"a":{}}', "a safetensors file"),
        (b"version https://git-lfs.github.com/spec/v1\r\noid sha256:0\r\n", "a Git LFS pointer"),
        (b"PK\x03\x04....", "PyTorch checkpoint"),
        (b"tjgg\x03\0\0\0", "GGML formats"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (b"\n<!DOCTYPE html>", "a web page"),
        (b"\x7fELF", r"starts with b'\\x7fELF'"),
        (encode({}, version=1)[0], "version 1"),
        (encode({}, version=4, order=">")[0], "version 4"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_gguf_is_named(content, what):
    with pytest.raises(AtlasError, match=what) as refusal:
        read(content)
    assert refusal.value.code == "A0203"


ABSURD = {
    "tensors": b"GGUF" + struct.pack("<IQQ", 3, 2**40, 0),
    "metadata keys": b"GGUF" + struct.pack("<IQQ", 3, 0, 2**40),
    "bytes in a key": b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 2**62),
    "bytes in a string": with_value(Raw(STRING, struct.pack("<Q", 2**63))),
    "bytes in a string,": with_value(array(STRING, 2, struct.pack("<QQ", 0, 2**64 - 1))),
    "items in an array": with_value(array(UINT8, 2**40)),
    "nested arrays": with_value(array(ARRAY, 2**20)),
    "levels of arrays": with_value(Raw(ARRAY, struct.pack("<IQ", ARRAY, 1) * 10_000)),
    "bytes in a tensor name": encode({}, [Entry("x" * 300, (1,))])[0],
    "dimensions in x": encode({}, [Entry("x", (1,) * 5)])[0],
    "elements in x": encode({}, [Entry("x", (2**32, 2**32), "F16", 0)])[0],
    "elements in y": encode({}, [Entry("y", (0, 2**63))])[0],
}


@pytest.mark.parametrize("what", ABSURD)
def test_an_absurd_count_is_refused_before_anything_is_read_for_it(what):
    def chunks():
        yield ABSURD[what] + bytes(64)
        pytest.fail("the reader asked for more")

    with pytest.raises(AtlasError, match=f"m.gguf, near byte .* {what}.* limit is") as refusal:
        read_directory(chunks(), "m.gguf")
    assert refusal.value.code == "A0003"


@pytest.mark.parametrize(
    ("value", "what"),
    [
        (array(STRING, 1_024_000), "items in arrays"),
        (Raw(STRING, struct.pack("<Q", 60 << 20)), "bytes of directory"),
    ],
    ids=["items", "bytes"],
)
def test_values_that_are_each_allowed_cannot_add_up_without_end(value, what):
    zeros = 8 * 1_024_000 if value.kind == ARRAY else 60 << 20

    def chunks():
        yield b"GGUF" + struct.pack("<IQQ", 3, 0, 200)
        for key in range(200):
            yield struct.pack("<Q3sI", 3, b"%03d" % key, value.kind) + value.payload
            yield from [bytes(zeros // 256)] * 256

    with pytest.raises(AtlasError, match=what):
        read_directory(chunks(), "m.gguf")


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (with_value(Raw(13, b"")), "13 is not a type of value"),
        (encode({"a": 1, "b": 2})[0].replace(b"b", b"a"), "the key a comes twice"),
        (encode({}, TENSORS * 2)[0], "token_embd.weight comes twice"),
        (encode({"general.alignment": 0})[0], "not a power of two"),
        (encode({"general.alignment": 48})[0], "not a power of two"),
        (encode({}, [Entry("x", (100, 2), "Q4_K", 0)])[0], "no multiple of Q4_K's 256"),
        (encode({}, [Entry("x", (1,), 2**31, 0)])[0], "not a tensor type"),
        (b"GGUF" + struct.pack("<IQQ", 3, 9, 9) + bytes(1000), "a key is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_refused(content, fault):
    with pytest.raises(AtlasError, match=fault) as refusal:
        read(content)
    assert refusal.value.code == "A0204"


def test_a_directory_cut_anywhere_says_where_it_ends():
    content = encode({"tokens": ["a", "bc"], "scores": [0.5], "name": "x"}, TENSORS)[0]
    for end in range(4, content.index(b"token_embd") + len("token_embd.weight") + 32):
        with pytest.raises(AtlasError, match=f"ends at byte {end}, inside its directory"):
            read(content[:end], chunk=5)


def test_a_mutated_file_ends_in_a_plan_or_a_coded_error(tmp_path, rounds=200):
    rng, path, outcomes = random.Random(1), tmp_path / "m.gguf", set()
    keys = SMALL | {"block_count": 2, "attention.head_count_kv": [0, 2], "attention.sliding_window": 8}
    keys |= {
        "attention.sliding_window_pattern": [True, False],
        "full_attention_interval": 2,
        "expert_count": 8,
    }
    keys |= {"ssm.state_size": 4, "ssm.inner_size": 8, "ssm.conv_kernel": 2, "nextn_predict_layers": 0}
    extra = {"tokens": ["a", "b"], "nested": [[1]], "split.no": 0, "split.count": 1, "general.alignment": 32}
    tensors = [*transformer(1)[:6], Entry("blk.1.ssm_out.weight", (32, 32), 77, 99)]
    names = ["llama", "gemma4", "jamba", "qwen35", "novel"]
    seeds = [encode(metadata_of(name, keys) | extra, tensors)[0] + bytes(9) for name in names]
    for mutant in chain(*(byte_mutants(seed, rounds, seed, range(len(seed))) for seed in seeds)):
        path.write_bytes(mutant)
        try:
            outcomes.add(plan_model(path, card="n150", context=9, ladder=rng.choice(["tt", "ggml"])).chosen)
        except AtlasError as error:
            outcomes.add(error.kind)
    assert outcomes >= {"bfp8", Kind.INPUT_REJECTED, Kind.UNCLASSIFIED}
    assert Kind.INTERNAL not in outcomes
