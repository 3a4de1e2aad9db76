import gguf
import pytest

from atlas_cli.api import plan_model
from atlas_cli.core.plan.ggml_types import BY_NUMBER
from atlas_cli.core.plan.ladders import ggml_tensor_bytes
from atlas_cli.core.plan.model import Model, Tensor
from atlas_cli.core.plan.tiles import Tile, tiled_bytes
from tests.support.models import SMALL, Entry, transformer, write_model

# What `llama-quantize --dry-run` (b9222) gives each model for Q8_0, Q6_K, Q5_K_M, Q4_K_M, Q4_0 and Q3_K_M.
QUANTIZED = [
    ("llama", 32, {}, [20664576, 15969440, 13776848, 11713232, 11037392, 9512448]),
    ("llama", 16, {"tied": True}, [10332800, 7985232, 6905936, 5890128, 5552208, 4810832]),
    ("llama", 16, {"width": 576, "tied": True}, [29515680, 28372896, 21239712, 19580832, 15949728, 16806816]),
    ("llama", 80, {}, [50843904, 39292064, 33861584, 28914384, 27060944, 23606784]),
    ("qwen2", 80, {}, [50843904, 39292064, 33861584, 28914384, 27060944, 23606784]),
    ("qwen3", 80, {}, [50843904, 39292064, 33861584, 28750544, 27060944, 23287296]),
    ("llama", 32, {"experts": 8}, [114381056, 88861856, 77129680, 66349776, 61762256, 53061120]),
    ("qwen3moe", 24, {"experts": 16}, [166236416, 128400544, 111080400, 94779088, 88189648, 74743296]),
    ("falcon", 32, {"fused": True}, [20664576, 16031440, 14047744, 11937024, 11099392, 9459760]),
    ("phi3", 32, {"fused": True}, [20664576, 15969440, 13985744, 12118736, 11037392, 9954816]),
]


def rungs_of(path, **options):
    return {rung.name: rung for rung in plan_model(path, **options).rungs}


@pytest.mark.parametrize(("architecture", "layers", "shape", "sizes"), QUANTIZED)
def test_ggml_rungs_are_what_llama_quantize_writes(tmp_path, architecture, layers, shape, sizes):
    keys = SMALL | {"block_count": layers, "expert_count": shape.get("experts")}
    # The file's order of tensors must not matter.
    path = write_model(tmp_path / "m.gguf", architecture, keys, transformer(layers, **shape)[::-1])
    assert [rung.artifact_bytes for rung in plan_model(path, ladder="ggml").rungs[1:]] == sizes


@pytest.mark.parametrize(
    ("architecture", "name", "size"),
    [
        ("minimax-m3", "indexer.q_proj", 512),
        ("zaya1", "cca_conv_grp", 512),
        ("kimi-k31", "indexer.attn_q_b", 512),
        ("glm-dsa", "indexer.attn_q_b", 144),
        ("glm5-next", "attn_k_b", 512),
        ("glm5-next", "attn_q_a", 272),
        ("muse-spark", "attn_gate", 272),
        ("afmoe", "attn_gate", 144),
    ],
)
def test_some_architectures_keep_a_matrix_at_f16_or_q8_0(architecture, name, size):
    """`size` is that of a row of 256 weights at Q4_K_M, in f5e6915c2."""
    tensor = Tensor(f"blk.0.{name}.weight", (256, 2), "F16", 1024)
    model = Model("m.gguf", {"general.architecture": architecture}, (tensor,))
    assert ggml_tensor_bytes(model, "Q4_K_M") == [2 * size]


def test_a_rung_no_smaller_than_the_file_is_never_chosen(tmp_path):
    path = write_model(tmp_path / "m.gguf", tensors=transformer(kind="Q5_K"))
    rungs = rungs_of(path, card="h100")
    assert [name for name, rung in rungs.items() if rung.candidate] == ["as-is", "Q4_K_M", "Q4_0", "Q3_K_M"]
    roomy = plan_model(path, ladder="ggml", card_bytes="2GB")
    assert (roomy.chosen, roomy.warnings) == ("as-is", ())
    tight = plan_model(path, ladder="ggml", card_bytes=rungs["as-is"].card_weight_bytes - 1, runtime_bytes=0)
    assert (tight.chosen, [warning.code for warning in tight.warnings]) == ("Q4_K_M", ["A0225"])


def test_rows_that_fit_no_block_are_counted_as_f16_with_a_warning(tmp_path):
    path = write_model(tmp_path / "m.gguf", tensors=[Entry("blk.0.ssm_dt.weight", (48, 100), "F32")])
    answer = plan_model(path, ladder="ggml", card_bytes=9600, runtime_bytes=0)
    assert (answer.chosen, answer.spare_bytes, answer.warnings[0].code) == ("Q8_0", 0, "A0229")


@pytest.mark.parametrize(
    ("shape", "tile", "size"),
    [
        ((32, 32), Tile.BFP4, 576),
        ((33, 1), Tile.BFP8, 2 * 1088),
        ((64, 65, 3, 2), Tile.BF16, 2 * 3 * 3 * 2 * 2048),
        ((17,), Tile.BFP4, 128),
        ((), Tile.BFP8, 64),
    ],
)
def test_tile_arithmetic(shape, tile, size):
    assert tiled_bytes(shape, tile) == size


@pytest.mark.parametrize(("architecture", "attention"), [("llama", 1088), ("qwen3moe", 2048)])
def test_each_tile_rung_gives_each_role_its_format(tmp_path, architecture, attention):
    names = ["attn_q.weight", "ffn_gate_inp.weight", "ffn_up.weight", "ffn_gate_up_exps.weight"]
    names += ["ffn_down_exps.weight", "ffn_up_exps.bias", "ssm_norm.weight"]
    tensors = [Entry(f"blk.0.{name}", (32, 32)) for name in names]
    rungs = rungs_of(write_model(tmp_path / "m.gguf", architecture, SMALL, tensors), all_rungs=True)
    roles = ["attention", "router", "ffn-up", "expert-up", "expert-down", "bias", "norm"]
    assert {name: [rung.bytes_by_role[role] for role in roles] for name, rung in rungs.items()} == {
        "production": [attention, 2048, 1088, 1088, 1088, 4096, 4096],
        "bfp8": [1088, 1088, 1088, 1088, 1088, 4096, 4096],
        "mixed": [1088, 1088, 576, 576, 1088, 4096, 4096],
        "bfp4": [576, 576, 576, 576, 576, 4096, 4096],
    }
    facts = [(r.matmul_tensor_count, r.matmul_tile_bytes, r.loadable, r.candidate) for r in rungs.values()]
    assert facts == [(5, 0, False, False), (5, 1088, True, True), (5, 0, True, False), (5, 576, True, True)]


@pytest.mark.parametrize(("architecture", "copies"), [("llama", 2), ("t5", 2), ("bert", 1), ("t5encoder", 1)])
def test_a_tied_embedding_counts_twice_in_tiles_and_once_in_a_file(tmp_path, architecture, copies):
    path = write_model(tmp_path / "m.gguf", architecture, SMALL, [Entry("token_embd.weight", (32, 32))])
    assert rungs_of(path)["bfp8"].artifact_bytes == copies * 1088
    assert rungs_of(path, ladder="ggml")["as-is"].artifact_bytes == 32 * 32 * 2


def test_the_type_table_is_the_gguf_packages():
    theirs = {kind.value: (kind.name, *sizes) for kind, sizes in gguf.GGML_QUANT_SIZES.items()}
    # The package still has Q8_1's two scales as floats. ggml has them as halves (block_q8_1).
    theirs[9] = ("Q8_1", 32, 32 + 2 * 2)
    # These are newer than the package (block_q2_0 and ggml_fp8_e4m3_t).
    theirs |= {42: ("Q2_0", 64, 2 + 64 // 4), 43: ("F8_E4M3", 1, 1)}
    ours = {number: (kind.name, kind.block_elements, kind.block_bytes) for number, kind in BY_NUMBER.items()}
    assert ours.items() <= theirs.items()
    assert set(ours) >= {number for number in theirs if number <= 43}
