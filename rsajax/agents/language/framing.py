"""The tokens that a model reads for a prompt and an utterance."""

import dataclasses
import functools
import re
import reprlib
from typing import NamedTuple

lazy from transformers import PreTrainedTokenizerBase

from rsajax.agents.language.prefixes import shared
from rsajax.errors import UserError

type Tokenizer = PreTrainedTokenizerBase  # in a dataclass, the class itself would be imported

_REPLY = "RSAJAXREPLY"  # marks the utterance's place in a chat
# No space follows a space, a new line, an opening quote, or a script that has no spaces.
_NEEDS_NO_SPACE = re.compile(r"""(?:(?:^|\s)["'“‘«(\[]*|[\u3000-\u9fff\uff00-\uffef])\Z""")


class Frame(NamedTuple):
    """What surrounds any utterance after one prompt."""

    before: str
    after: str
    opening: list[int]  # special tokens that come before the text
    stem: list[int]  # all the tokens before an utterance


@dataclasses.dataclass(frozen=True)
class Framing:
    tokenizer: Tokenizer
    chat: bool
    system: str | None
    end: str | None

    @functools.cached_property
    def special(self) -> dict[int, str]:
        """The tokens that are not text."""
        added = self.tokenizer.added_tokens_decoder
        return {number: token.content for number, token in added.items() if token.special}

    def frame(self, prompt: str) -> Frame:
        if self.chat:
            (before, after), opening = self._turn(prompt), []
        else:
            before = prompt if _NEEDS_NO_SPACE.search(prompt) else prompt + " "
            after, opening = "\n", self._opening
        # A prompt's last tokens depend on what follows: a space is part of the next word.
        stem = self._encode(before + "a")[:-1]
        if not (opening or stem):
            opening = [self._start()]
        return Frame(before, after if self.end is None else self.end, opening, opening + stem)

    def tokens(self, frame: Frame, utterance: str) -> tuple[list[int], int]:
        """The whole text's tokens, as in training, and how many of them are only the prompt's."""
        for token in self.special.values():
            if token in utterance:
                raise UserError(
                    f"{reprlib.repr(utterance)} holds {token!r}, which the model would not read as "
                    "text; take it out, or give it as end=."
                )
        tokens = frame.opening + self._encode(frame.before + utterance.strip() + frame.after)
        return tokens, max(1, shared([tokens, frame.stem]))

    def written(self, frame: Frame, tokens: list[int]) -> tuple[str, bool]:
        """The utterance in the tokens that follow the stem, and whether it has ended."""
        has_ended = tokens[-1] in self.special
        # Alone, the first token might lose its space, or be part of a character.
        lead = frame.stem[-4:]
        text = self._decode(lead + tokens[: len(tokens) - has_ended])[len(self._decode(lead)) :]
        text, end, _ = text.partition(frame.after) if frame.after else (text, "", "")
        return text.strip(), has_ended or bool(end)

    def _turn(self, prompt: str) -> tuple[str, str]:
        """The chat up to the reply, and from there to the token that ends the turn."""
        turns = {"system": self.system, "user": prompt, "assistant": _REPLY}
        chat = [{"role": role, "content": text} for role, text in turns.items() if text is not None]
        rendered = str(self.tokenizer.apply_chat_template(chat, tokenize=False))
        before, found, after = rendered.rpartition(_REPLY)
        if not found:
            raise UserError("The chat template leaves out the model's reply; use chat=False.")
        ends = [after.index(t) + len(t) for t in self.special.values() if t in after]
        return before, after[: min(ends, default=None)] or self.tokenizer.eos_token or "\n"

    @functools.cached_property
    def _opening(self) -> list[int]:
        """What the tokenizer puts before any text. What it puts after is not wanted."""
        whole = self.tokenizer.encode("a")
        return whole[: whole.index(self._encode("a")[0])]

    def _start(self) -> int:
        """Something to predict the first token from."""
        for token in (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id):
            if token is not None:
                return token
        raise UserError("This model has no start token, so it needs a prompt that is not empty.")

    def _encode(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, verbose=False)

    def _decode(self, tokens: list[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))
