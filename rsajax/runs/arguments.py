"""What people pass to a `Run`, checked and put in the agents' terms."""

import numbers
import operator
import re
from collections.abc import Callable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from rsajax.agents.protocols import Alternatives
from rsajax.agents.utterances import Utterances
from rsajax.config import Config
from rsajax.data.rounds import Rounds, from_lists, with_target
from rsajax.data.tokens import tokenize
from rsajax.errors import UserError
from rsajax.referents import Catalog, Kind
from rsajax.referents.kind import parsed

# Each is one round's, or holds one for each round.
type Texts = str | Sequence[str] | np.ndarray | pd.Series
type Contexts = Sequence[object] | np.ndarray | pd.DataFrame
type Targets = int | Sequence[int] | np.ndarray | pd.Series
type Options = Sequence[str] | Sequence[Sequence[str]] | Alternatives | None
type Prior = ArrayLike | Mapping[Any, float] | None
type Costs = Callable[[str], float] | Mapping[str, float] | None

_MAX_LEVEL = 1000
_MAX_ALTERNATIVES = 10_000


def as_rounds(kind: Kind, utterance: Any, context: Any) -> tuple[Rounds, bool]:
    """Rounds from one or many utterances and one or many contexts, and whether both were one."""
    context = _in_order(kind, context)
    many = _is_list(context) and _is_context(kind, next(iter(context), ""))
    contexts: Sequence = list(context) if many else [context]
    utterances = list(utterance) if _is_list(utterance) else [utterance] * len(contexts)
    rounds = from_lists(utterances, contexts if many else [context] * len(utterances), kind)
    return rounds, not (many or _is_list(utterance))


def aimed_rounds(kind: Kind, utterance: Any, context: Any, target: Any) -> tuple[Rounds, bool]:
    """As `as_rounds`, with the referent at each `target` moved to the front."""
    rounds, single = as_rounds(kind, utterance, context)
    if single and _is_list(target) and np.shape(target) and len(target):
        rounds, single = rounds[np.zeros(len(target), int)], False
    try:
        targets = [operator.index(each) for each in np.broadcast_to(target, len(rounds))]
        if np.all((np.array(targets) >= 0) & (targets < rounds.present.sum(axis=1))):
            return with_target(rounds, np.array(targets)), single
    except TypeError, ValueError:
        pass
    raise UserError(
        f"The target is a {kind.noun}'s place in its list, from 0; give one, or one a round."
    )


def as_catalog(kind: Kind, given: Any) -> tuple[Catalog, bool]:
    """From one referent or a list of them, and whether it was one."""
    given = given.tolist() if hasattr(given, "tolist") else given
    many = _is_context(kind, given)
    return Catalog(kind, [parsed(kind, cell) for cell in (given if many else [given])]), not many


def level(agent: str, role: str, choices: str) -> int:
    """Listeners above L1 have even levels, and speakers above S0 odd ones."""
    if match := re.fullmatch(rf"{role}(\d{{1,4}})", str(agent).lower()):
        level = int(match[1])
        if level < 2 or (level % 2 == (role == "s") and level <= _MAX_LEVEL):
            return level
    raise UserError(f"There is no agent {agent!r}; choose from {choices}.")


def as_alternatives(given: Any, rounds: int) -> Alternatives:
    """A source of them, one list of utterances for all the rounds, or a list for each."""
    if callable(given):
        return given
    if _is_texts(given):
        table = Utterances.of_lists([given])[np.zeros(rounds, int)]
    elif _is_list(given) and len(given) == rounds and all(map(_is_texts, given)):
        table = Utterances.of_lists(given)
    else:
        raise UserError(
            f"Give alternatives as a list of 1 to {_MAX_ALTERNATIVES:,} utterances, "
            "or as such a list for each round."
        )
    return lambda _: table


def as_alpha(alpha: object) -> float:
    return Config.settings()["alpha"].check("alpha", alpha)


def as_random(seed: int | None) -> np.random.Generator:
    if not (seed is None or (isinstance(seed, numbers.Integral) and seed >= 0)):
        raise UserError(f"The seed cannot be {seed!r}; give a whole number from 0 up, or None.")
    return np.random.default_rng(seed)


def as_log_prior(prior: Any, rounds: Rounds) -> np.ndarray:
    """[N, S] from weights by place, a list of those for each round, or weights by referent."""
    kind, weights = rounds.catalog.kind, np.zeros(rounds.present.shape)
    remedy = f"Give the prior as a weight of 0 or more for each {kind.noun}"
    try:
        if isinstance(prior, Mapping) or _has_labels(prior):
            named = kind.identify([parsed(kind, cell) for cell in dict(prior)])
            by_identity = dict(zip(named, dict(prior).values(), strict=True))
            each = np.array([by_identity.get(x, np.nan) for x in rounds.catalog.identities], float)
            weights = np.where(rounds.present, each[rounds.referents], 0)
        else:
            rows = prior.tolist() if hasattr(prior, "tolist") else list(prior)
            rows = rows if _is_list(rows[0]) else [rows] * len(rounds)
            for row, own, present in zip(weights, rows, rounds.present, strict=True):
                if len(own) not in (len(row), present.sum()):
                    raise ValueError
                row[: len(own)] = own * present[: len(own)]
    except UserError:
        raise
    except TypeError, ValueError, IndexError:
        raise UserError(f"{remedy}: a list in their order, a list a round, or a dict.") from None
    if not (np.all((weights >= 0) & (weights < np.inf)) and weights.any(axis=1).all()):
        raise UserError(f"{remedy}, with some above 0 in each round; these are not logs.")
    with np.errstate(divide="ignore"):
        return np.log(weights)


def as_cost(cost: Any) -> Callable[[str], float]:
    """From a function of an utterance, or from costs by utterance, where the rest cost 0."""
    remedy = "Give the cost as a function from an utterance to a number, or as a dict of numbers."
    if not (callable(cost) or hasattr(cost, "items")):
        raise UserError(remedy)
    listed = {} if callable(cost) else {tuple(tokenize(str(u))): c for u, c in cost.items()}

    def checked(text: str) -> float:
        value = cost(text) if callable(cost) else listed.get(tuple(tokenize(text)), 0)
        if not (isinstance(value, numbers.Real) and float(value) > -np.inf):
            raise UserError(f"The cost of {text!r} is {value!r}. {remedy}")
        return float(value)

    return checked


def _is_list(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | Mapping)


def _has_labels(value: Any) -> bool:
    """Whether it is a Series that names its referents."""
    return hasattr(value, "items") and any(isinstance(key, str) for key in dict(value))


def _is_texts(value: Any) -> bool:
    sized = _is_list(value) and 0 < len(value) <= _MAX_ALTERNATIVES
    return sized and all(isinstance(text, str) for text in value)


def _is_context(kind: Kind, value: Any) -> bool:
    """Whether this is a list of referents, and not one, such as a color's three numbers."""
    if not _is_list(value):
        return False
    first = next(iter(value), "")
    if _is_list(first) or (isinstance(first, str) and not isinstance(value, tuple)):
        return True
    try:
        kind.parse(value)
    except AttributeError, LookupError, TypeError, ValueError:
        return True
    return False


def _in_order(kind: Kind, context: Any) -> Any:
    """Arrays and tables as lists. A table's row ends at its last referent."""
    if isinstance(context, Set | Mapping):
        raise UserError(f"Give the {kind.noun}s as a list, since results follow their order.")
    if hasattr(context, "columns"):
        blank = (context.isna() | context.isin([""])).to_numpy()
        ends = blank.shape[1] - blank[:, ::-1].argmin(axis=1)
        return [row[:end] for row, end in zip(context.to_numpy().tolist(), ends, strict=True)]
    return context.tolist() if hasattr(context, "tolist") else context
