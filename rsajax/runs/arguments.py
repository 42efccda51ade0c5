"""What people pass to a `Run`, checked and put in the agents' terms."""

import operator
import re
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from rsajax.agents.utterances import Utterances
from rsajax.data.rounds import Rounds, from_lists, with_target
from rsajax.errors import UserError

_MAX_LEVEL = 1000
_MAX_ALTERNATIVES = 10_000


def as_rounds(utterance: Any, colors: Any) -> tuple[Rounds, bool]:
    """Rounds from one or many utterances and one or many contexts, and whether both were one."""
    colors = _in_order(colors)
    many_contexts = _is_list(colors) and _is_colors(next(iter(colors), ""))
    contexts: Sequence = list(colors) if many_contexts else [colors]
    utterances = list(utterance) if _is_list(utterance) else [utterance] * len(contexts)
    rounds = from_lists(utterances, contexts if many_contexts else [colors] * len(utterances))
    return rounds, not (many_contexts or _is_list(utterance))


def aimed_rounds(utterance: Any, colors: Any, target: Any) -> tuple[Rounds, bool]:
    """As `as_rounds`, with the color at each `target` moved to the front."""
    rounds, single = as_rounds(utterance, colors)
    if single and _is_list(target) and np.shape(target) and len(target):
        rounds, single = rounds[np.zeros(len(target), int)], False
    try:
        targets = [operator.index(each) for each in np.broadcast_to(target, len(rounds))]
        if np.all((np.array(targets) >= 0) & (targets < rounds.present.sum(axis=1))):
            return with_target(rounds, np.array(targets)), single
    except (TypeError, ValueError):
        pass
    raise UserError("The target is a color's place in its list, from 0; give one, or one a round.")


def level(agent: str, role: str, choices: str) -> int:
    """Listeners above L1 have even levels, and speakers above S0 odd ones."""
    if match := re.fullmatch(rf"{role}(\d{{1,4}})", str(agent).lower()):
        level = int(match[1])
        if level < 2 or (level % 2 == (role == "s") and level <= _MAX_LEVEL):
            return level
    raise UserError(f"There is no agent {agent!r}; choose from {choices}.")


def as_alternatives(given: Any, rounds: int) -> Utterances:
    """One list of utterances for all the rounds, or a list for each."""
    lists = [given] * rounds if _is_texts(given) else given
    if not (_is_list(lists) and len(lists) == rounds and all(map(_is_texts, lists))):
        raise UserError(
            f"Give alternatives as a list of 1 to {_MAX_ALTERNATIVES:,} utterances, "
            "or as such a list for each round."
        )
    return Utterances.of_lists(lists)


def as_colors(colors: Any) -> tuple[np.ndarray, bool]:
    """RGB [N, 3] from one color or a list of them, and whether it was one."""
    many = _is_colors(colors)
    contexts = [[color, color] for color in (colors if many else [colors])]
    return from_lists([""] * len(contexts), contexts).colors[:, 0], not many


def _is_list(value: Any) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str)


def _is_texts(value: Any) -> bool:
    sized = _is_list(value) and 0 < len(value) <= _MAX_ALTERNATIVES
    return sized and all(isinstance(text, str) for text in value)


def _is_colors(value: Any) -> bool:
    """Whether this is a list of colors, and not one color given as three numbers."""
    first = next(iter(value), 0) if _is_list(value) else 0
    return isinstance(first, str) or _is_list(first)


def _in_order(colors: Any) -> Any:
    """Arrays and tables as lists. A table's row ends at its last color."""
    if isinstance(colors, Set | Mapping):
        raise UserError("Give the colors as a list, since results follow their order.")
    if hasattr(colors, "columns"):
        blank = (colors.isna() | colors.isin([""])).to_numpy()
        ends = blank.shape[1] - blank[:, ::-1].argmin(axis=1)
        return [row[:end] for row, end in zip(colors.to_numpy().tolist(), ends, strict=True)]
    return colors.tolist() if hasattr(colors, "tolist") else colors
