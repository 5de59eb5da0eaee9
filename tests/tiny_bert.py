"""A BERT that is small enough to fine-tune in a test."""

import json

import numpy as np
from safetensors.numpy import save_file


def write_bert(folder, words, width=32):
    """One layer of random weights, in the hub's layout."""
    folder.mkdir()
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,?", *sorted(words)]
    (folder / "vocab.txt").write_text("\n".join(vocabulary))
    sizes = {"hidden_size": width, "intermediate_size": width, "vocab_size": len(vocabulary)}
    depth = {"num_hidden_layers": 1, "num_attention_heads": 2, "max_position_embeddings": 16}
    (folder / "config.json").write_text(json.dumps({"model_type": "bert"} | sizes | depth))
    normal, layer = np.random.default_rng(0).normal, "encoder.layer.0"
    tensors = {
        f"embeddings.{name}_embeddings.weight": normal(0, spread, (rows, width))
        for name, rows, spread in [
            ("word", len(vocabulary), 0.1),
            ("position", 16, 0.01),
            ("token_type", 2, 0.01),
        ]
    }
    for name in "embeddings", f"{layer}.attention.output", f"{layer}.output":
        tensors[f"{name}.LayerNorm.weight"] = np.ones(width)
        tensors[f"{name}.LayerNorm.bias"] = np.zeros(width)
    denses = [f"attention.self.{name}" for name in ("query", "key", "value")]
    for name in *denses, "attention.output.dense", "intermediate.dense", "output.dense":
        tensors[f"{layer}.{name}.weight"] = normal(0, 0.02, (width, width))
        tensors[f"{layer}.{name}.bias"] = np.zeros(width)
    save_file({k: it.astype(np.float32) for k, it in tensors.items()}, folder / "model.safetensors")
