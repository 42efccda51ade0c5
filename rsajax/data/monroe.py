"""Colors in Context (Monroe, Hawkins, Goodman and Potts 2017), and other files in its format.

A row is a chat message. It repeats its round's three colors in HSL, the listener's pick first.
"""

import dataclasses
import functools
import hashlib
import math
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from rsajax import colors
from rsajax.data import download, monroe_split, simple, splits
from rsajax.data.rounds import Reading, Rounds
from rsajax.data.table import SEPARATOR, Table, from_file, plain
from rsajax.errors import UserError, printable
from rsajax.referents.colors import catalog
from rsajax.storage import folders

FILE_NAME = "filteredCorpus.csv"
URLS = (
    "https://raw.githubusercontent.com/futurulus/colors-in-context/"
    f"2e7b830668cd039830154e7e8f211c6d4415d30f/behavioralAnalysis/humanOutput/{FILE_NAME}",
    "https://raw.githubusercontent.com/forkunited/ltprg/"
    f"4e40d3571d229023df0f845c68643024e04bc202/examples/games/csv/color/{FILE_NAME}",
)
BLOB_ID = "871b11253963fbf2c7d38b90bee879737b5522e6"  # git's id for the authors' file
# What `content_digest` gives for any faithful copy.
CONTENT_DIGEST = "7c7e095342d185b3ab694e36c54d74e32eeaca19c9659f8a273dddf7e48526af"

_SLOTS = ("click", "alt1", "alt2")
_STATUSES = ("target", "distr1", "distr2")
_ROLES = ("speaker", "listener")
# As the Chinese corpus of Monroe, Hu, Jong and Potts (2018) has them, in a column named sender.
_CHINESE_ROLES = {"演说者": "speaker", "倾听者": "listener"}
_SCALES = {"ColH": 360, "ColS": 100, "ColL": 100}
_COLUMNS = (
    *("gameid", "roundNum", "role", "contents"),
    *(slot + field for slot in _SLOTS for field in ("Status", *_SCALES)),
)
_PLAIN_COLUMNS = frozenset(map(plain, (*_COLUMNS, "sender")))


def is_column(name: str) -> bool:
    return name in _PLAIN_COLUMNS


def load() -> Reading:
    """The published corpus, from the data folder, where it is downloaded if absent."""
    path = folders.data_dir() / FILE_NAME
    if not os.path.exists(path):
        download.fetch(URLS, path, is_intact=_is_the_authors_file)
    try:
        reading = read(from_file(path, is_column))
    except UserError as error:
        raise download.damaged(path) from error
    if content_digest(reading.rounds) != CONTENT_DIGEST and not _is_the_authors_file(path):
        raise download.damaged(path)
    return reading


def read(table: Table) -> Reading:
    if "role" not in table.names:
        names = tuple("role" if name == "sender" else name for name in table.names)
        table = dataclasses.replace(table, names=names)
    table.require(*_COLUMNS)
    filled = [table.column(name, bool, bool) for name in ("role", "contents", "clickStatus")]
    is_message = np.any(filled, 0)  # and not a row of totals or units, or a footer
    notes = []
    if is_message.any() and not is_message.all():
        notes.append(
            f"Left out {(~is_message).sum():,} of {len(table):,} rows for having no message "
            f"(the first is row {table.rows[~is_message][0]})."
        )
        table = table[is_message]
    games = table.column("gameid", _filled)
    numbers = table.column("roundNum", _number, float)
    # Rounds are numbered in order of first appearance.
    round_of = pd.DataFrame({0: games, 1: numbers}).groupby([0, 1], sort=False).ngroup().to_numpy()
    first = np.unique(round_of, return_index=True)[1]
    hsl, clicked = _colors(table)
    if (differs := (hsl != hsl[first][round_of]).any((1, 2))).any():
        raise table.error(
            differs, "an earlier row has this gameid and roundNum but other colors; renumber one."
        )

    messages = table.column("contents")
    role = table.column("role", lambda text: _one_of(_ROLES, _CHINESE_ROLES.get(text, text)), int)
    spoken = np.flatnonzero((role == _ROLES.index("speaker")) & (messages != ""))
    # A sorted file has its messages and rounds out of the order in which they were played.
    times = pd.to_numeric(table.column("msgTime")[spoken], errors="coerce")
    if not np.isnan(times).any():
        spoken = spoken[np.argsort(times, kind="stable")]
    said: dict[int, list[str]] = {}
    for index, message in zip(round_of[spoken].tolist(), messages[spoken], strict=True):
        said.setdefault(index, []).append(message)
    if not said:
        raise UserError(f"{table.source} has no speaker's message; check its role and contents.")
    kept = np.array(sorted(said))
    game = pd.factorize(games[first[kept]])[0]
    kept[np.argsort(game, kind="stable")] = kept[np.lexsort((numbers[first[kept]], game))]
    rows = first[kept]
    joined = np.array([[SEPARATOR.join(said[index])] for index in kept.tolist()], object)
    utterances = Table(table.source, ("contents",), joined, table.rows[rows])
    distinct, referents = catalog(colors.hsl_to_rgb(hsl[rows]))
    rounds = Rounds(
        utterances=utterances.column("contents", simple.utterance),
        referents=referents,
        catalog=distinct,
        game=games[rows],
        condition=table.column("condition", simple.condition)[rows],
        choice=clicked[rows],
    )
    split = table.column("split", splits.parse)[rows]
    if (split == "").all():
        split = monroe_split.published(rounds.game)
    if silent := len(first) - len(kept):
        notes.append(
            f"Left out {silent:,} of {len(first):,} rounds for having no message from the speaker."
        )
    return Reading(rounds, split, tuple(notes))


def content_digest(rounds: Rounds) -> str:
    """A digest that copies of a corpus share, however they quote or escape punctuation."""
    letters = re.sub(r"[^a-z\0]+", "", "\0".join(rounds.utterances).lower())
    return dataclasses.replace(rounds, utterances=np.array([letters], object)).digest


def _colors(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """HSL in 0-1 [N, 3, 3] with the target first, and the place there of the clicked color [N]."""
    status = functools.partial(_one_of, _STATUSES)
    places = np.stack([table.column(slot + "Status", status, np.int32) for slot in _SLOTS], 1)
    if (repeated := (np.sort(places) != np.arange(len(_SLOTS))).any(1)).any():
        raise table.error(
            repeated, "a status is repeated; give one each of target, distr1, distr2."
        )
    hsl = np.empty((len(table), len(_SLOTS), 3))
    for slot, place in zip(_SLOTS, places.T, strict=True):
        for channel, (field, scale) in enumerate(_SCALES.items()):
            values = table.column(slot + field, functools.partial(_number, most=scale), float)
            hsl[np.arange(len(table)), place, channel] = values / scale
    return hsl, places[:, 0]


def _is_the_authors_file(path: Path) -> bool:
    data = path.read_bytes()
    blob = hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False)
    return blob.hexdigest() == BLOB_ID


def _filled(text: str) -> str:
    if not text:
        raise UserError("the cell is empty; fill it in.")
    return printable(text)


def _one_of(options: tuple[str, ...], text: str) -> int:
    if plain(text) not in options:
        raise UserError(f"{text[:30]!r} is not known; write {' or '.join(options)}.")
    return options.index(plain(text))


def _number(text: str, *, most: float = math.inf) -> float:
    try:
        # No value here reaches a thousand, so a comma is a decimal one.
        if 0 <= (value := float(text.replace(",", "."))) <= most:
            return value
    except ValueError:
        pass
    limits = "0 or more" if most == math.inf else f"from 0 to {most}"
    raise UserError(f"{text[:30]!r} does not fit; write a number, {limits}.")
