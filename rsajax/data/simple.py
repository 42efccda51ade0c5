"""The simple format: a row a round, with an utterance, a target and distractors."""

import math
import re

import numpy as np

from rsajax.data import splits, tokens
from rsajax.data.rounds import ABSENT, MAX_REFERENTS, NO_CHOICE, Reading, Rounds, own_games
from rsajax.data.table import Table, plain
from rsajax.errors import UserError
from rsajax.referents import css
from rsajax.referents.colors import catalog

_DISTRACTOR = re.compile(r"distract[oe]r(\d{0,9})")
_NAMED = ("utterance", "target", "game", "condition", "split", "choice")
# How spreadsheets, R, pandas and people mark a value that is not there.
_MISSING = {"", "-", "na", "n/a", "#n/a", "<na>", "nan", "null"}
_ABSENT = (math.nan,) * 3


def is_column(name: str) -> bool:
    return name in _NAMED or bool(_DISTRACTOR.fullmatch(name))


def read(table: Table) -> Reading:
    numbered = {n: int(match[1] or 0) for n in table.names if (match := _DISTRACTOR.fullmatch(n))}
    slots = ["target", *(sorted(numbered, key=numbered.__getitem__) or ["distractor1"])]
    table.require("utterance", *slots)
    if len(slots) > MAX_REFERENTS:
        raise UserError(
            f"{table.source} is past the limit of {MAX_REFERENTS} colors a round; drop distractors."
        )
    table, notes = _only_rounds(table, slots)

    colors = np.stack([table.column(slot, _color, np.float32) for slot in slots], 1)
    present = ~np.isnan(colors[..., 0])
    if not present[:, 0].all():
        raise table.error(~present[:, 0], "no target; give its color, or delete the row.")
    if (alone := present.sum(1) < 2).any():
        raise table.error(alone, "no distractor; give at least one, or delete the row.")
    picked = _picked(table, slots, colors)

    # Close the gaps that blank distractors leave.
    order = np.argsort(~present, axis=1, kind="stable")[:, : present.sum(1).max()]
    index = np.arange(len(table))[:, None], order
    choice = np.where(picked.any(1), picked[index].argmax(1), NO_CHOICE)
    referents = np.full(order.shape, ABSENT, np.int32)
    distinct, referents[present[index]] = catalog(colors[index][present[index]])
    rounds = Rounds(
        utterances=table.column("utterance", utterance),
        referents=referents,
        catalog=distinct,
        game=_games(table),
        condition=table.column("condition", condition),
        choice=choice.astype(np.int32),
    )
    return Reading(rounds, table.column("split", splits.parse), notes)


def utterance(text: str) -> str:
    """The text of a cell, refused now if it is too long, while its row can still be named."""
    if len(text) > tokens.MAX_TOKENS // 4:
        tokens.tokenize(text)
    return text


def condition(text: str) -> str:
    return "" if text.lower() in _MISSING else text.lower()


def _only_rounds(table: Table, slots: list[str]) -> tuple[Table, tuple[str, ...]]:
    """The rows that are rounds, and notes on all else that the table holds."""
    unused = [
        name or f"column {place + 1}"
        for place, name in enumerate(table.names)
        if not is_column(name) and any(map(str.strip, table.cells[:, place]))
    ]
    notes = [f"Columns that are not used: {', '.join(unused)}."] if unused else []
    spoken = table.column("utterance", bool, bool)
    colored = np.any([table.column(slot, bool, bool) for slot in slots], 0)
    if not (spoken & colored).any():
        raise UserError(f"{table.source} has no utterances with colors; fill in both columns.")
    footer = np.arange(len(table)) > np.flatnonzero(colored)[-1]
    for rows, lack in ((~spoken & ~footer, "utterance"), (footer, "colors")):
        if rows.any():
            notes.append(
                f"Left out {rows.sum():,} of {len(table):,} rows for having no {lack} "
                f"(the first is row {table.rows[rows][0]})."
            )
    return table[spoken & ~footer], tuple(notes)


def _color(text: str) -> css.RGB:
    return _ABSENT if text.lower() in _MISSING | {"none"} else css.parse(text)


def _picked(table: Table, slots: list[str], colors: np.ndarray) -> np.ndarray:
    """bool [N, S]: the colors that the choice names, by column or by value; none if it is blank."""

    def as_slot(text: str) -> int:
        return slots.index(plain(text)) if plain(text) in slots else NO_CHOICE

    def as_color(text: str) -> css.RGB:
        if text.isdecimal() and len(text) < 3:  # positions may count from 0 or 1, in any order
            raise UserError(f"{text} is ambiguous; write the color, or target, distractor1, ...")
        return _ABSENT if plain(text) in slots else _color(text)

    slot, color = table.column("choice", as_slot, int), table.column("choice", as_color, np.float32)
    distance = np.abs(colors - color[:, None]).max(-1)
    # Hex for a color that was given as hsl() is off by up to half a level.
    picked = (distance < 0.6 / 255) & (distance == np.fmin.reduce(distance, 1, keepdims=True))
    picked |= (np.arange(len(slots)) == slot[:, None]) & ~np.isnan(colors[..., 0])
    given = (slot != NO_CHOICE) | ~np.isnan(color[:, 0])
    if (stray := given & ~picked.any(1)).any():
        raise table.error(stray, "the choice is none of the round's colors; correct or clear it.")
    return picked


def _games(table: Table) -> np.ndarray:
    games = table.column("game", lambda text: "" if text.lower() in _MISSING else text)
    if (blank := games == "").all():
        return own_games(len(table))
    if blank.any():
        # A blank may mean "as above" or "no game", and the wrong guess leaks a game across splits.
        raise table.error(blank, "no game, though other rows have one; name it in every row.")
    return games
