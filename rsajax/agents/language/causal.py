"""Scores and samples from a causal language model of `transformers`.

PyTorch and `transformers` take seconds to import, and are an extra, so they are imported on use.
"""

import copy
import dataclasses
import functools
import os
import reprlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
lazy import torch
lazy from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    Cache,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
lazy from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from rsajax import signatures
from rsajax.agents.language import prefixes
from rsajax.agents.language.framing import Framing
from rsajax.errors import UserError, require_extra

# In a dataclass, the classes themselves would be imported.
type Model = PreTrainedModel
type Past = Cache | None


@dataclasses.dataclass(frozen=True)
class CausalLM:
    """A scoring function for `prompted`, which can also sample."""

    model: Model = dataclasses.field(repr=False)
    framing: Framing = dataclasses.field(repr=False)
    max_tokens: int
    batch_size: int

    def __call__(self, prompts: Sequence[str], continuations: Sequence[str]) -> np.ndarray:
        """The log-probability [N] that each prompt is followed by its continuation and the end."""
        if str in (type(prompts), type(continuations)) or len(prompts) != len(continuations):
            raise UserError("Give a list of prompts and a list of as many continuations.")
        frame, totals = functools.cache(self.framing.frame), np.zeros(len(prompts))

        def reading(row: int) -> prefixes.Reading:
            tokens, given = self.framing.tokens(frame(prompts[row]), continuations[row])
            self._check_length(len(tokens) - 1, prompts[row])

            def add(place: int, log_probs: np.ndarray) -> None:
                totals[row] += log_probs[tokens[place]]

            return prefixes.Reading(tokens[:-1], given, add)

        prefixes.read(_Memory(self.model), [*map(reading, range(len(prompts)))], self.batch_size)
        return totals

    def sample(self, prompts: Sequence[str], seed: int = 0) -> list[str]:
        """An independent continuation of each prompt, from the model's whole distribution.

        The model's own settings for generation, such as top-k, do not apply: it does not score
        by them.
        """
        if isinstance(prompts, str):
            raise UserError("Give a list of prompts; repeat one to sample it several times.")
        frame_of, texts = functools.cache(self.framing.frame), [""] * len(prompts)
        shares = np.random.default_rng(seed).random((len(prompts), self.max_tokens))

        def reading(row: int) -> prefixes.Reading:
            frame = frame_of(prompts[row])
            tokens, given = list(frame.stem), len(frame.stem)
            self._check_length(given + self.max_tokens, prompts[row])

            def draw(place: int, log_probs: np.ndarray) -> None:
                sums = np.exp(log_probs).cumsum(dtype=float)
                token = int(np.searchsorted(sums, shares[row, place - given] * sums[-1], "right"))
                texts[row], has_ended = self.framing.written(frame, [*tokens[given:], token])
                if not has_ended and place + 1 < given + self.max_tokens:
                    tokens.append(token)

            return prefixes.Reading(tokens, given, draw)

        prefixes.read(_Memory(self.model), [*map(reading, range(len(prompts)))], self.batch_size)
        return texts

    def _check_length(self, length: int, prompt: str) -> None:
        most = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        if most and 0 < most < length:
            raise UserError(
                f"The prompt {reprlib.repr(prompt)} and its utterance take {length:,} tokens, "
                f"but the model reads at most {most:,}; shorten them."
            )


@dataclasses.dataclass
class _Memory:
    """A model that keeps no keys and values, as a recurrent one, reads each prefix anew."""

    model: Model
    cache: Past = None
    length: int = 0  # of what the cache holds

    def __deepcopy__(self, _: object) -> Self:
        return dataclasses.replace(self, cache=copy.deepcopy(self.cache))

    def read(self, parents: list[int], tokens: np.ndarray, last: int) -> np.ndarray:
        takes, device = signatures.parameters(self.model.forward), self.model.device
        name = "cache" if "cache" in takes else "past_key_values"  # by the library's version
        options = {name: self.cache, "use_cache": True, "logits_to_keep": last}
        whole = torch.as_tensor(tokens, device=device)
        with torch.no_grad():
            if self.cache is not None:
                self.cache.reorder_cache(torch.LongTensor(parents))
            output = self.model(
                input_ids=whole[:, self.length :],
                attention_mask=torch.ones_like(whole),
                **{key: value for key, value in options.items() if key in takes},
            )
        holds = _holds(output.get(name), tokens.shape[1])
        self.cache, self.length = (output[name], tokens.shape[1]) if holds else (None, 0)
        return output.logits[:, -last:].float().log_softmax(-1).cpu().numpy()


def _holds(cache: Any, length: int) -> bool:
    """Whether every layer has kept keys and values, from which it can go on by any stride."""
    return type(cache) is DynamicCache and all(
        type(layer) in (DynamicLayer, DynamicSlidingWindowLayer)
        and cache.get_seq_length(number) == length
        for number, layer in enumerate(cache.layers)
    )


def causal_lm(
    model: str | os.PathLike[str] | PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase | None = None,
    *,
    chat: bool | None = None,
    system: str | None = None,
    end: str | None = None,
    max_tokens: int = 20,
    batch_size: int = 64,
) -> CausalLM:
    """A model of `transformers` as a function from prompts and continuations to log-probabilities.

    Args:
        model: A name on the Hugging Face hub or a folder, which is loaded on the CPU in float32,
            from safetensors, and with none of its own code. Or a model that you have loaded.
        tokenizer: By default, the one that is stored with the model.
        chat: Whether the prompt is a user's turn and the utterance the reply. By default it is,
            if the tokenizer has a chat template.
        system: A chat's system message.
        end: The text that ends an utterance, and is scored with it. By default it is the end of
            the turn in a chat, and otherwise a new line. With "", a prefix is scored.
        max_tokens: Where a sample that has not ended is cut.
        batch_size: How many sequences the model reads at once. Lower it to save memory.
    """
    if min(max_tokens, batch_size) < 1:
        raise UserError("max_tokens and batch_size must each be 1 or more.")
    network, tokenizer = _loaded(model, tokenizer)
    chat = bool(tokenizer.chat_template) if chat is None else chat
    if chat and not tokenizer.chat_template:
        raise UserError("This tokenizer has no chat template; leave out chat=True.")
    if system is not None and not chat:
        raise UserError("Only a chat has a system message; put that text in the prompt.")
    first, second = _Memory(network.eval()).read([0, 0], np.array([[3, 4], [3, 5]]), 2)[:, 0]
    if not np.allclose(first, second, atol=1e-2):
        raise UserError("This model looks ahead, as BERT does; give a causal one, such as GPT-2.")
    return CausalLM(network, Framing(tokenizer, chat, system, end), max_tokens, batch_size)


def _loaded(
    model: str | os.PathLike[str] | PreTrainedModel, tokenizer: PreTrainedTokenizerBase | None
) -> tuple[PreTrainedModel, PreTrainedTokenizerBase]:
    require_extra("transformers", "Language models", "torch", "transformers")
    source = "the model's tokenizer"
    network: Any  # what the library's loader returns is not typed as a model
    try:
        if isinstance(model, str | os.PathLike):
            source = os.path.expanduser(model)
            network = AutoModelForCausalLM.from_pretrained(
                source, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
            )
        else:
            network = model
        if tokenizer is None:
            tokenizer = AutoTokenizer.from_pretrained(network.name_or_path, trust_remote_code=False)
    except Exception as error:  # the hub, safetensors and torch each raise their own
        cause = " ".join(str(error).split())[:200]
        raise UserError(
            f"Cannot load {source} ({cause}); check your connection, name a "
            "causal language model with safetensors weights, or give a model and its tokenizer."
        ) from error
    return network, tokenizer
