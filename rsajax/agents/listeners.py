"""Listeners made from a meaning, from a speaker and from other listeners."""

import dataclasses
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from rsajax import rsa
from rsajax.agents.protocols import Listener, Speaker
from rsajax.agents.tables import by_referent, each_as_target
from rsajax.agents.utterances import Utterances
from rsajax.compiling import in_chunks, in_float32
from rsajax.data.batches import NONE, Array
from rsajax.data.rounds import Rounds
from rsajax.errors import UserError
from rsajax.referents.kind import Referent


def literal(meaning: Callable[[str, Referent], float]) -> Listener:
    """L0 ∝ meaning(utterance, referent), which is a bool or a truth value of 0 or more.

    >>> from rsajax.data.rounds import from_lists
    >>> listener = literal(lambda utterance, rgb: rgb[0] > 0.5 and utterance == "warm")
    >>> rounds = from_lists(["warm"], [["red", "blue", "orange"]])
    >>> np.exp(listener(Utterances.of(rounds.utterances), rounds)).tolist()
    [[0.5, 0.0, 0.5]]
    """

    def listen(utterances: Utterances, rounds: Rounds) -> np.ndarray:
        known = rounds.catalog.referents
        said, shown = utterances.flat().index[..., None], rounds.referents[:, None]
        exists = (said != NONE) & rounds.present[:, None]
        pairs, pair = np.unique((said * np.int64(len(known)) + shown)[exists], return_inverse=True)
        values = np.array(
            [meaning(utterances.texts[u], known[s]) for u, s in np.c_[divmod(pairs, len(known))]],
            float,
        )
        if not np.all((values >= 0) & (values < np.inf)):
            raise UserError("A meaning gave a value under 0, or none; return truth, not its log.")
        truth = np.zeros(exists.shape)
        truth[exists] = values[pair]
        with np.errstate(divide="ignore"):
            return normalized(np.log(truth)).reshape(*utterances.index.shape, -1)

    return listen


def inverted(speaker: Speaker) -> Listener:
    """Monroe et al.'s (2017) L1, which inverts a speaker by Bayes' rule."""

    def listen(utterances: Utterances, rounds: Rounds) -> np.ndarray:
        said = utterances[np.nonzero(rounds.present)[0]]
        likelihoods = by_referent(rounds, speaker.log_likelihood(said, each_as_target(rounds)))
        return normalized(np.moveaxis(likelihoods, 1, -1))

    return listen


def ensemble(listeners: Sequence[Listener], *, sharpness: float = 1.0) -> Listener:
    """The normalized geometric mean of listeners, to the power `sharpness`."""
    return _Ensemble(listeners, sharpness)


@dataclasses.dataclass(frozen=True, eq=False)
class _Ensemble:
    members: Sequence[Listener]
    sharpness: float

    def __call__(self, utterances: Utterances, rounds: Rounds) -> np.ndarray:
        return consensus([listen(utterances, rounds) for listen in self.members], self.sharpness)


def table_of(listener: Listener, said: Utterances, rounds: Rounds) -> Callable[[np.ndarray], Array]:
    """From some rounds' numbers to their rows [n, U, S]. A network's never leave the device."""
    if isinstance(listener, _Ensemble):
        tables = [table_of(member, said, rounds) for member in listener.members]
        if len(tables) == 1 and listener.sharpness == 1:
            return tables[0]
        return lambda rows: _pooled([table(rows) for table in tables], listener.sharpness)
    if hasattr(listener, "on_device"):
        return listener.on_device(said, rounds).rows
    table = np.asarray(listener(said, rounds), np.float32)
    if table.shape != (shape := (*said.index.shape, rounds.present.shape[1])):
        raise UserError(
            f"A listener gave the shape {list(table.shape)}; return log-probabilities by "
            f"round, utterance and referent, here {list(shape)}."
        )
    return table.__getitem__


def consensus(beliefs: Sequence[np.ndarray], sharpness: float = 1.0) -> np.ndarray:
    """What `ensemble` makes of its listeners' answers."""
    if len(beliefs) == 1 and sharpness == 1:
        return beliefs[0]
    return _by_row(lambda *rows: _pooled(rows, sharpness), *beliefs)


@jax.jit
def _pooled(beliefs: Sequence[Array], sharpness: float) -> jax.Array:
    return rsa.normalize(sharpness * jnp.stack(beliefs).mean(axis=0))


def normalized(scores: np.ndarray) -> np.ndarray:
    """`rsa.normalize`, on a few shapes for any input."""
    return _by_row(rsa.normalize, scores)


@in_float32
def _by_row(function: Callable[..., Array], *tables: np.ndarray) -> np.ndarray:
    rows = (np.asarray(each, np.float32).reshape(-1, each.shape[-1]) for each in tables)
    return in_chunks(function, *rows, least=64, most=2**16).reshape(tables[0].shape)
