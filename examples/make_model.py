"""Write the directory of a made-up 9B language model, without weights: all that `atlas plan` reads.

python examples/make_model.py model.gguf
"""

import argparse
import math
from pathlib import Path

import gguf
import numpy as np

LAYERS, WIDTH, FEED_FORWARD, VOCABULARY = 36, 4096, 14336, 96000
HEADS, KV_HEADS, HEAD_SIZE = 32, 8, 128


def shapes() -> dict[str, tuple[int, ...]]:
    """Rows first, as in numpy."""
    block = {
        "attn_norm": (WIDTH,),
        "attn_q": (HEADS * HEAD_SIZE, WIDTH),
        "attn_k": (KV_HEADS * HEAD_SIZE, WIDTH),
        "attn_v": (KV_HEADS * HEAD_SIZE, WIDTH),
        "attn_output": (WIDTH, HEADS * HEAD_SIZE),
        "ffn_norm": (WIDTH,),
        "ffn_gate": (FEED_FORWARD, WIDTH),
        "ffn_up": (FEED_FORWARD, WIDTH),
        "ffn_down": (WIDTH, FEED_FORWARD),
    }
    blocks = {f"blk.{layer}.{name}": shape for layer in range(LAYERS) for name, shape in block.items()}
    return {
        "token_embd": (VOCABULARY, WIDTH),
        **blocks,
        "output_norm": (WIDTH,),
        "output": (VOCABULARY, WIDTH),
    }


def write_model(path: Path) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name("Example 9B")
    writer.add_block_count(LAYERS)
    writer.add_context_length(131072)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(FEED_FORWARD)
    writer.add_head_count(HEADS)
    writer.add_head_count_kv(KV_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_vocab_size(VOCABULARY)
    writer.add_tokenizer_model("none")
    for name, shape in shapes().items():
        dtype = np.dtype(np.float16 if len(shape) > 1 else np.float32)
        writer.add_tensor_info(f"{name}.weight", shape, dtype, math.prod(shape) * dtype.itemsize)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    path = parser.parse_args().path
    path.parent.mkdir(parents=True, exist_ok=True)
    write_model(path)
