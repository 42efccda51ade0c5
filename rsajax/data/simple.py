"""The simple format: a row a round, with an utterance, a target and distractors."""

import re
import unicodedata
from collections.abc import Hashable

import numpy as np

from rsajax.data import splits, tokens
from rsajax.data.rounds import ABSENT, MAX_REFERENTS, NO_CHOICE, Reading, Rounds, own_games
from rsajax.data.table import Table, plain
from rsajax.errors import UserError, printable
from rsajax.referents import Catalog, Kind
from rsajax.referents.kind import GAPS, parsed

_DISTRACTOR = re.compile(r"distract[oe]r(\d{0,9})")
_NAMED = ("utterance", "target", "condition", "split", "choice")
# What experiments call a pair's rounds, or else one person's. The first that a table has counts.
_UNITS = ("game", "pair", "dyad", "room", "participant", "subject", "worker")
_GAME = tuple(unit + end for unit in _UNITS for end in ("", "id", "name", "number", "num", "no"))


def is_column(name: str) -> bool:
    return name in _NAMED or name in _GAME or bool(_DISTRACTOR.fullmatch(name))


def read(table: Table, kind: Kind) -> Reading:
    numbered = {n: int(match[1] or 0) for n in table.names if (match := _DISTRACTOR.fullmatch(n))}
    slots = ["target", *(sorted(numbered, key=numbered.__getitem__) or ["distractor1"])]
    table.require("utterance", *slots)
    if len(slots) > MAX_REFERENTS:
        raise UserError(
            f"{table.source} is past the limit of {MAX_REFERENTS} {kind.noun}s a round; "
            "drop distractors."
        )
    table, notes = _only_rounds(table, slots, kind.noun)
    seen: dict[Hashable, int] = {}

    def index(text: str) -> int:
        return ABSENT if kind.is_gap(text) else seen.setdefault(parsed(kind, text), len(seen))

    cells = np.stack([table.column(slot, index, np.int32) for slot in slots], 1)
    catalog, present = Catalog(kind, list(seen)), cells != ABSENT
    if not present[:, 0].all():
        raise table.error(~present[:, 0], f"no target; give its {kind.noun}, or delete the row.")
    if (alone := present.sum(1) < 2).any():
        raise table.error(alone, "no distractor; give at least one, or delete the row.")
    picked = _picked(table, slots, cells, catalog)

    # Close the gaps that blank distractors leave.
    order = np.argsort(~present, axis=1, kind="stable")[:, : present.sum(1).max()]
    picked, referents = (np.take_along_axis(each, order, 1) for each in (picked, cells))
    choice = np.where(picked.any(1), picked.argmax(1), NO_CHOICE)
    rounds = Rounds(
        utterances=table.column("utterance", utterance),
        referents=referents,
        catalog=catalog,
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
    return "" if text.lower() in GAPS else printable(unicodedata.normalize("NFC", text.lower()))


def _only_rounds(table: Table, slots: list[str], noun: str) -> tuple[Table, tuple[str, ...]]:
    """The rows that are rounds, and notes on all else that the table holds."""
    unused = [
        name or f"column {place + 1}"
        for place, name in enumerate(table.names)
        if (not is_column(name) or name in _GAME) and name != _game_column(table)
        if any(map(str.strip, table.cells[:, place]))
    ]
    notes = [f"Columns that are not used: {', '.join(unused)}."] if unused else []
    spoken = table.column("utterance", bool, bool)
    shown = np.any([table.column(slot, bool, bool) for slot in slots], 0)
    if not (spoken & shown).any():
        raise UserError(f"{table.source} has no utterances with {noun}s; fill in both columns.")
    footer = np.arange(len(table)) > np.flatnonzero(shown)[-1]
    for rows, lack in ((~spoken & ~footer, "utterance"), (footer, f"{noun}s")):
        if rows.any():
            notes.append(
                f"Left out {rows.sum():,} of {len(table):,} rows for having no {lack} "
                f"(the first is row {table.rows[rows][0]})."
            )
    return table[spoken & ~footer], tuple(notes)


def _picked(table: Table, slots: list[str], cells: np.ndarray, catalog: Catalog) -> np.ndarray:
    """Bool [N, S]: the referents that the choice names, by column or by value; none if blank."""
    kind, known = catalog.kind, catalog.referents
    places = {referent: place for place, referent in enumerate(known)}
    by_column = "target, distractor1, ..."

    def as_slot(text: str) -> int:
        return slots.index(plain(text)) if plain(text) in slots else NO_CHOICE

    def as_referent(text: str) -> int:
        if kind.is_gap(text) or plain(text) in slots:
            return ABSENT
        try:
            return places.setdefault(parsed(kind, text), len(places))
        except UserError:
            if not text.isdecimal():
                raise
        # Positions may count from 0 or 1, in any order.
        raise UserError(f"{text} is ambiguous; write the {kind.noun}, or {by_column}")

    slot, chosen = table.column("choice", as_slot, int), table.column("choice", as_referent, int)
    present, written = cells != ABSENT, list(places)
    picked = present & ((cells == chosen[:, None]) | (np.arange(len(slots)) == slot[:, None]))
    for row in np.flatnonzero(((slot != NO_CHOICE) | (chosen != ABSENT)) & ~picked.any(1)):
        context = [known[each] for each in cells[row, present[row]]]
        place = None if chosen[row] == ABSENT else kind.find(written[chosen[row]], context)
        if place is None:
            raise table.error(
                np.arange(len(table)) == row,
                f"the choice is none of the round's {kind.noun}s; write one, or {by_column}",
            )
        picked[row, np.flatnonzero(present[row])[place]] = True
    return picked


def _game_column(table: Table) -> str:
    return next((name for name in _GAME if name in table.names), "game")


def _games(table: Table) -> np.ndarray:
    games = table.column(
        _game_column(table), lambda text: "" if text.lower() in GAPS else printable(text)
    )
    if (blank := games == "").all():
        return own_games(len(table))
    if blank.any():
        # A blank may mean "as above" or "no game", and the wrong guess leaks a game across splits.
        raise table.error(blank, "no game, though other rows have one; name it in every row.")
    return games
