import gguf
import pytest

from atlas_cli.core.plan.model import Model, Tensor
from atlas_cli.core.plan.roles import TensorRole, classify


def roles_of(*names, overrides=None, shape=(64, 64)):
    return classify(Model("m", {}, tuple(Tensor(name, shape, "F16", 0) for name in names)), overrides or {})


@pytest.mark.parametrize(
    ("name", "role"),
    {
        "token_embd.weight": "embedding",
        "output.weight": "head",
        "output_norm.weight": "norm",
        "blk.3.attn_output.weight": "attention",
        "blk.3.attn_output_norm.weight": "norm",
        "blk.3.attn_k_b.weight": "attention",
        "dec.blk.0.cross_attn_o.weight": "attention",
        "enc.blk.0.attn_rel_b.weight": "bias",
        "blk.3.ffn_gate.weight": "ffn-up",
        "blk.3.ffn_gate_shexp.weight": "ffn-up",
        "blk.3.ffn_gate_inp.weight": "router",
        "blk.3.ffn_gate_inp_shexp.weight": "router",
        "blk.3.ffn_gate_up_exps.weight": "expert-up",
        "blk.3.ffn_down.7.weight": "expert-down",
        "blk.3.ffn_down_exps.bias": "bias",
        "blk.3.ffn_norm_exps.weight": "norm",
        "blk.3.ssm_in.weight": "state-space",
        "blk.3.ssm_a": "elementwise",
        "blk.3.ssm_norm.weight": "norm",
        "blk.3.nextn.eh_proj.weight": "projection",
        "v.blk.3.ffn_up.weight": "projector",
        "blk.3.abnormal.weight": "unclassified",
        "blk.3.ffn_sideways.weight": "unclassified",
    }.items(),
)
def test_roles_come_from_names(name, role):
    assert roles_of(name) == (role,)


def test_every_name_in_the_gguf_package_has_a_role():
    names = [name.format(bid=0) + ".weight" for name in gguf.TENSOR_NAMES.values()]
    unknown = [
        name for name, role in zip(names, roles_of(*names), strict=True) if role == TensorRole.UNCLASSIFIED
    ]
    assert unknown == []


def test_a_vector_needs_no_role():
    assert roles_of("mystery", shape=(64,)) == (TensorRole.ELEMENTWISE,)


def test_attn_qkv_is_state_space_only_in_a_layer_that_does_not_attend():
    names = ["0.attn_qkv", "0.ssm_out", "1.attn_qkv", "1.ssm_out", "1.attn_output"]
    roles = roles_of(*(f"blk.{name}.weight" for name in names))
    assert (roles[0], roles[2]) == (TensorRole.STATE_SPACE, TensorRole.ATTENTION)


def test_a_pattern_covers_whole_words_and_the_last_wins():
    overrides = {"mixer": TensorRole.ATTENTION, "blk.1.*": TensorRole.NORM}
    names = ["blk.0.mixer.weight", "blk.1.mixer.weight", "blk.10.remixer.weight"]
    assert roles_of(*names, overrides=overrides) == (
        TensorRole.ATTENTION,
        TensorRole.NORM,
        TensorRole.UNCLASSIFIED,
    )
