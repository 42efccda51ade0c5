"""What reasoning and decoding need of an agent. Anything that does this will serve."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import jax
import numpy as np
from jax.typing import ArrayLike

from rsajax.agents.utterances import Utterances
from rsajax.data.rounds import Rounds

type Tree = Any  # arrays in any nesting, each with a row a context or a hypothesis


class Listener(Protocol):
    def __call__(self, utterances: Utterances, rounds: Rounds, /) -> np.ndarray:
        """Log-probabilities [N, U, S] for utterances [N, U]; -inf for what is absent."""


class Alternatives(Protocol):
    def __call__(self, rounds: Rounds, /) -> Utterances:
        """What else might be said in each round, [N, ...]. It must not look at the target."""


class Reasoner(Protocol):
    def __call__(self, table: ArrayLike, /, *args: Any, **options: Any) -> ArrayLike:
        """A listener [N, U, S] from another, as `rsa.recurse` gives.

        The options are `cost` [N, U] and `log_prior` [N, S], each only if there is one.
        """


class Alphabet(NamedTuple):
    """A decoder's tokens."""

    size: int
    start: int
    end: int
    forbidden: tuple[int, ...] = ()  # they may have probability, but are never said


class Decoder(Protocol):
    """A model of the next token. It is a pytree, and its methods run under `jit`."""

    @property
    def alphabet(self) -> Alphabet: ...

    @property
    def tile(self) -> int:
        """How many hypotheses it is quickest to extend at once."""

    def open(self, contexts: Tree) -> tuple[Tree, Tree]:
        """What each context contributes to every step, and its first state."""

    def prepare(self, context: Tree, state: Tree) -> Tree:
        """The part of a step that is the same whatever the token."""

    def step(self, prepared: Tree, token: jax.Array) -> tuple[Tree, jax.Array]:
        """The new states, and the logits [M, size] of the tokens that follow."""


class Contexts(Protocol):
    """Arrays with a row a round, or anything that makes them on demand."""

    def __len__(self) -> int: ...

    def __getitem__(self, rounds: np.ndarray, /) -> Tree: ...


class Speaker(Protocol):
    """It speaks of each round's first referent. Only `beams` and `samples` need it to decode."""

    def log_likelihood(self, utterances: Utterances, rounds: Rounds, /) -> np.ndarray:
        """[N, U] for utterances [N, U]; -inf for what is absent."""

    @property
    def decoder(self) -> Decoder: ...

    def contexts(self, rounds: Rounds, /) -> Contexts:
        """What its decoder opens."""

    def text(self, tokens: Sequence[int], /) -> str:
        """The utterance of these tokens, up to the first end."""


class Speller(Speaker, Protocol):
    """A speaker that can turn text back into its decoder's tokens, as `incremental` needs."""

    def tokens(self, text: str, /) -> tuple[Sequence[int], float]:
        """The tokens after the start, with the end; and the log of this text's share in them."""


@runtime_checkable
class Sampler(Protocol):
    """A speaker that draws its own samples, and so needs no decoder for `samples`."""

    def sample(self, rounds: Rounds, count: int, random: np.random.Generator, /) -> Utterances:
        """Independent samples [N, count] for each round's target."""
