"""Pretrained BERT encoders, from Hugging Face or from a folder."""

import dataclasses
import functools
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
lazy import huggingface_hub
lazy import safetensors.numpy
lazy import tokenizers
lazy from huggingface_hub import errors

from rsajax.config.built_in import TEXT_MODEL as DEFAULT
from rsajax.errors import UserError

# The published results rest on this commit. Any other model follows its main branch.
_REVISIONS = {DEFAULT: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"}

# Other values of these entries of config.json describe networks that rsajax does not implement.
_SUPPORTED = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}


@dataclasses.dataclass(frozen=True)
class EncoderConfig:
    """An encoder's sizes, named as in config.json. `dataclasses.asdict` of it is plain JSON."""

    vocab_size: int
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    intermediate_size: int
    max_position_embeddings: int
    layer_norm_eps: float = 1e-12


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """An encoder's own tokenizer. It needs only `definition`, the text of tokenizer.json."""

    definition: str = dataclasses.field(repr=False)

    def encode(self, texts: Iterable[str], *, max_length: int) -> list[np.ndarray]:
        """Each text's int32 ids, framed as the encoder expects, and cut to max_length in all."""
        encodings = _compile(self.definition, max_length).encode_batch(list(texts))
        return [np.array(encoding.ids, np.int32) for encoding in encodings]


@dataclasses.dataclass(frozen=True)
class Pretrained:
    """A checkpoint. The word table stands apart from the weights, since it is never trained."""

    config: EncoderConfig
    weights: dict[str, Any]  # float32: the "params" of networks.transformer.Encoder
    word_table: np.ndarray  # float32 [vocab_size, hidden_size]
    tokenizer: Tokenizer


def load(source: str | Path = DEFAULT) -> Pretrained:
    """Reads config.json, tokenizer.json and model.safetensors from a folder or a Hub model.

    Hugging Face's client caches what it downloads, so a name works offline the second time.
    """
    config = _read(source, "config.json", _parse_config)
    tokenizer = _read(source, "tokenizer.json", _parse_tokenizer)
    tensors = _read(source, "model.safetensors", safetensors.numpy.load_file)
    weights, word_table = _arrange(tensors, config, source)
    return Pretrained(config, weights, word_table, tokenizer)


@functools.lru_cache(maxsize=4)
def _compile(definition: str, max_length: int) -> tokenizers.Tokenizer:
    """One for each length, since changing a tokenizer's settings would disturb other threads."""
    tokenizer = tokenizers.Tokenizer.from_str(definition)
    tokenizer.encode_special_tokens = True  # a typed "[SEP]" stays text
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_length)
    return tokenizer


def _read[T](source: str | Path, name: str, parse: Callable[[Path], T]) -> T:
    folder = Path(source).expanduser()
    path = folder / name if folder.is_dir() else _download(str(source), name)
    if not path.is_file():
        raise UserError(f"{source} has no {name}; name a folder that save_pretrained wrote.")
    try:
        return parse(path)
    except Exception as error:  # tokenizers and safetensors raise nothing narrower
        raise UserError(
            f"Cannot use {name} of {source}: {error}. Name a BERT encoder, such as {DEFAULT}."
        ) from error


def _download(model: str, name: str) -> Path:
    try:
        return Path(huggingface_hub.hf_hub_download(model, name, revision=_REVISIONS.get(model)))
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise UserError(
            f"{model} is neither a folder nor a Hugging Face model that you can read; "
            f"check the spelling, or use {DEFAULT}."
        ) from error
    except errors.RemoteEntryNotFoundError as error:
        raise UserError(f"{model} has no {name}; name a model that has, like {DEFAULT}.") from error
    except (OSError, errors.HTTPError) as error:
        raise UserError(
            f"Cannot download {name} of {model} from Hugging Face ({type(error).__name__}); "
            "check the name and your connection, or name a folder that holds the model."
        ) from error


def _parse_config(path: Path) -> EncoderConfig:
    entries = json.loads(path.read_bytes())
    for key, supported in _SUPPORTED.items():
        if entries.get(key, supported) != supported:
            raise ValueError(f"its {key} is {entries[key]!r}, and only {supported!r} is supported")
    names = [field.name for field in dataclasses.fields(EncoderConfig)]
    return EncoderConfig(**{name: entries[name] for name in names if name in entries})


def _parse_tokenizer(path: Path) -> Tokenizer:
    tokenizer = Tokenizer(path.read_text(encoding="utf-8"))
    tokenizer.encode(["blue"], max_length=8)  # a broken file should fail here, by name
    return tokenizer


def _arrange(
    tensors: dict[str, np.ndarray], config: EncoderConfig, source: str | Path
) -> tuple[dict[str, Any], np.ndarray]:
    """PyTorch's tensors as the Flax encoder's weights and word table. Task heads are dropped."""
    # Checkpoints with a task head prefix their names, and the oldest say gamma and beta.
    tensors = {
        name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): tensor
        for name, tensor in tensors.items()
    }
    hidden, inner = config.hidden_size, config.intermediate_size

    def take(name: str, *shape: int) -> np.ndarray:
        if name not in tensors or tensors[name].shape[-len(shape) :] != shape:
            raise UserError(
                f"model.safetensors of {source} has no {name} of the size that config.json gives; "
                "take both files from the same BERT model."
            )
        return tensors[name].astype(np.float32)

    def dense(names: list[str], inputs: int, outputs: int) -> dict[str, np.ndarray]:
        return {
            "kernel": np.hstack([take(f"{name}.weight", outputs, inputs).T for name in names]),
            "bias": np.hstack([take(f"{name}.bias", outputs) for name in names]),
        }

    def norm(name: str) -> dict[str, np.ndarray]:
        return {"scale": take(f"{name}.weight", hidden), "bias": take(f"{name}.bias", hidden)}

    def layer(at: str) -> dict[str, Any]:
        projections = [f"{at}.attention.self.{part}" for part in ("query", "key", "value")]
        return {
            "query_key_value": dense(projections, hidden, hidden),
            "attention_output": dense([f"{at}.attention.output.dense"], hidden, hidden),
            "attention_norm": norm(f"{at}.attention.output.LayerNorm"),
            "expand": dense([f"{at}.intermediate.dense"], hidden, inner),
            "contract": dense([f"{at}.output.dense"], inner, hidden),
            "output_norm": norm(f"{at}.output.LayerNorm"),
        }

    positions = take(
        "embeddings.position_embeddings.weight", config.max_position_embeddings, hidden
    )
    # Every token is of the first type, so that type's embedding joins the positions'.
    first_type = take("embeddings.token_type_embeddings.weight", hidden)[0]
    weights = {
        "positions": {"embedding": positions + first_type},
        "input_norm": norm("embeddings.LayerNorm"),
        **{f"layer_{i}": layer(f"encoder.layer.{i}") for i in range(config.num_hidden_layers)},
    }
    return weights, take("embeddings.word_embeddings.weight", config.vocab_size, hidden)
