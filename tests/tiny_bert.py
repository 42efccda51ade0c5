"""A BERT checkpoint of a few hundred random numbers."""

import json

import numpy as np
import safetensors.numpy

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "dark", "##er", "blue", "the"]
CONFIG = {
    "model_type": "bert",
    "vocab_size": len(WORDS),
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 12,
    "max_position_embeddings": 10,
    "layer_norm_eps": 1e-3,
}
TOKENIZER = {
    "version": "1.0",
    "truncation": None,
    "padding": {
        "strategy": {"Fixed": 10},
        "direction": "Right",
        "pad_to_multiple_of": None,
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    },
    "added_tokens": [],
    "normalizer": {"type": "Lowercase"},
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
    "decoder": None,
    "model": {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {word: index for index, word in enumerate(WORDS)},
    },
}


def random_tensors():
    shapes = {
        "embeddings.word_embeddings": (len(WORDS), 8),
        "embeddings.position_embeddings": (10, 8),
        "embeddings.token_type_embeddings": (2, 8),
        "embeddings.LayerNorm": (8,),
    }
    layer = {
        **{f"attention.self.{part}": (8, 8) for part in ("query", "key", "value")},
        "attention.output.dense": (8, 8),
        "attention.output.LayerNorm": (8,),
        "intermediate.dense": (12, 8),
        "output.dense": (8, 12),
        "output.LayerNorm": (8,),
    }
    shapes |= {f"encoder.layer.{i}.{name}": layer[name] for i in range(2) for name in layer}
    rng, tensors = np.random.default_rng(0), {}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = rng.normal(size=shape).astype(np.float32) / len(shape)
        if not name.endswith("_embeddings"):
            tensors[f"{name}.bias"] = rng.normal(size=shape[0]).astype(np.float32)
    return tensors


def write(folder):
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    safetensors.numpy.save_file(random_tensors(), folder / "model.safetensors")
    return folder
