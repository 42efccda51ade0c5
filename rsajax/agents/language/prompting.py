"""A speaker from any function that scores the continuations of prompts."""

import dataclasses
import reprlib
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from rsajax.agents.protocols import Listener
from rsajax.agents.tables import in_own_order
from rsajax.agents.utterances import Utterances
from rsajax.data.batches import NONE, distinct
from rsajax.data.rounds import Rounds, from_lists
from rsajax.errors import UserError
from rsajax.referents.kind import Referent
from rsajax.referents.names import Names

type Score = Callable[[list[str], list[str]], ArrayLike]  # a log for each prompt and continuation
type Draw = Callable[[list[str], int], Sequence[str]]  # from prompts and a seed, continuations

_ROUNDING = 1e-3  # by which a certain continuation's log may pass 0


@dataclasses.dataclass(frozen=True, eq=False)
class Prompted:
    """A `Speaker` and a `Sampler`, who says what a model would write after a prompt."""

    score: Score
    prompt: Callable[[list[Referent]], str]
    draw: Draw | None
    batch_size: int
    scores: MutableMapping[tuple[str, str], float] = dataclasses.field(repr=False)
    # A listener asks for the same alternatives again with each utterance that it hears.
    _samples: dict[tuple[tuple[str, ...], int], list[str]] = dataclasses.field(
        default_factory=dict, init=False, repr=False
    )

    def contexts(self, rounds: Rounds) -> np.ndarray:
        """Each round's prompt, object [N]."""
        prompts = [self.prompt(context) for context in in_own_order(rounds).contexts]
        for prompt in prompts:
            if not isinstance(prompt, str):
                raise UserError(f"The prompt function gave {reprlib.repr(prompt)}; return text.")
        return np.array(prompts, object)

    def log_likelihood(self, utterances: Utterances, rounds: Rounds) -> np.ndarray:
        prompts, prompt = distinct(self.contexts(rounds))
        said, texts = utterances.flat().index, utterances.texts
        exists = said != NONE
        keys = prompt[:, None] * np.int64(len(texts)) + said
        keys, pair = np.unique(keys[exists], return_inverse=True)
        pairs = [(prompts[key // len(texts)], texts[key % len(texts)]) for key in keys.tolist()]
        # In order, so that what begins alike is in one batch.
        for batch in self._batches(sorted({p for p in pairs if p not in self.scores}), "Scoring"):
            self.scores.update(zip(batch, self._scored(batch), strict=True))
        results = np.full(said.shape, -np.inf, np.float32)
        results[exists] = np.array([self.scores[each] for each in pairs])[pair]
        return results.reshape(utterances.index.shape)

    def sample(self, rounds: Rounds, count: int, random: np.random.Generator) -> Utterances:
        """[N, count], in which an empty sample is absent."""
        if self.draw is None:
            raise UserError("This speaker only scores; give prompted a sample=, or use fixed.")
        drawn: list[str] = []
        for batch in self._batches(np.repeat(self.contexts(rounds), count).tolist(), "Sampling"):
            if (request := (tuple(batch), int(random.integers(2**31)))) not in self._samples:
                self._samples[request] = _texts(self.draw(batch, request[1]), len(batch))
            drawn += self._samples[request]
        said = Utterances.of(drawn)
        index = np.where([bool(text) for text in drawn], said.index, np.int32(NONE))
        return Utterances(said.texts, index.reshape(len(rounds), count)).compact()

    @property
    def decoder(self) -> NoReturn:
        raise UserError(
            "A prompted speaker has no decoder, which beams and incremental need; "
            "take alternatives from samples or fixed."
        )

    def text(self, tokens: Sequence[int]) -> str:
        return self.decoder

    def _batches[T](self, items: list[T], title: str) -> Iterator[list[T]]:
        with tqdm(total=len(items), desc=title, unit="text", delay=2, leave=False) as bar:
            for start in range(0, len(items), self.batch_size):
                yield (batch := items[start : start + self.batch_size])
                bar.update(len(batch))

    def _scored(self, pairs: list[tuple[str, str]]) -> list[float]:
        found = self.score([pair[0] for pair in pairs], [pair[1] for pair in pairs])
        values = np.asarray(found, float)
        if values.shape != (len(pairs),):
            raise UserError(
                f"The scoring function gave the shape {list(values.shape)} for {len(pairs)} "
                "prompts and continuations; return one log-probability for each pair."
            )
        for place in np.flatnonzero(~(values <= _ROUNDING)):
            raise UserError(
                f"The scoring function gave {values[place]:g} for {reprlib.repr(pairs[place][1])}; "
                "return a log-probability, which is at most 0."
            )
        return values.tolist()


def _texts(found: Sequence[str], count: int) -> list[str]:
    if isinstance(found, str) or len(found) != count or not all(isinstance(t, str) for t in found):
        raise UserError(
            f"The sampling function gave {reprlib.repr(found)} for {count} prompts; "
            "return one string for each."
        )
    return [text.strip() for text in found]


def prompted(
    score: Score,
    prompt: Callable[[list[Referent]], str],
    *,
    sample: Draw | None = None,
    batch_size: int = 1000,
    scores: MutableMapping[tuple[str, str], float] | None = None,
) -> Prompted:
    """The speaker whose S0(utterance | context) is a model's P(utterance | prompt(context)).

    Args:
        score: From a list of prompts and as many continuations to their log-probabilities, such
            as a `causal_lm`. It is asked about each pair once.
        prompt: From a context's referents to text. The target comes first, and the rest in an order
            that says nothing of which was the round's own target.
        sample: From a list of prompts and a seed to a continuation for each, drawn independently
            even where a prompt repeats. By default it is `score.sample`, if there is one.
        batch_size: The most that either function is given at once.
        scores: Where this model's scores are kept, by prompt and continuation.
    """
    if not (callable(score) and callable(prompt)):
        raise UserError("Give prompted two functions, such as causal_lm(NAME) and your prompt's.")
    if batch_size < 1:
        raise UserError(f"batch_size is {batch_size}; give 1 or more.")
    draw = sample or getattr(score, "sample", None)
    return Prompted(score, prompt, draw, batch_size, {} if scores is None else scores)


def ask(listener: Listener, utterance: str | Sequence[str], referents: Sequence[str]) -> np.ndarray:
    """A listener's probabilities [S] for referents in words; [U, S] for a list of utterances.

    >>> from rsajax.agents import literal
    >>> ask(literal(lambda said, thing: said in thing), "red", ["red hat", "blue hat"]).tolist()
    [1.0, 0.0]
    """
    said = [utterance] if isinstance(utterance, str) else list(utterance)
    rounds = from_lists(said, [referents] * len(said), Names())
    beliefs = np.exp(listener(Utterances.of_lists([said]), rounds[:1])[0])
    return beliefs[0] if isinstance(utterance, str) else beliefs
