"""Pairs who name the same twelve tangrams six times over (Hawkins, Frank and Goodman 2020)."""

import dataclasses
import hashlib

import numpy as np

from rsajax.data import download, refbank
from rsajax.data.rounds import Reading
from rsajax.referents.names import Names
from rsajax.storage import folders

NAME = "hawkins2020_characterizing_cued"
URL = (
    "https://raw.githubusercontent.com/refbank/refbank-import/"
    f"b55cb0da954f77e5314d12e6137671ef170cdae6/harmonized_data/{NAME}/"
)
# Of the rounds and their splits.
DIGEST = "a6e8c7bceeb2638db40e36136439db823d5d68723b26569f56ecb4123fdda17a"

_TURNS = ("train", "train", "train", "dev", "test")


def load() -> Reading:
    """The corpus as refbank has it. No split is published: three games in five train."""
    folder = folders.data_dir() / "refbank" / NAME
    urls = {folder / name: URL + name for name in refbank.COLUMNS}
    download.fetch_missing(urls, lambda draft: b"trial_id" in draft.read_bytes()[:1000])
    with download.verifying(folder):
        reading = refbank.read(folder, Names())
    games = sorted(
        set(reading.rounds.game), key=lambda game: hashlib.sha256(game.encode()).digest()
    )
    turn = {game: _TURNS[place % len(_TURNS)] for place, game in enumerate(games)}
    split = np.array([turn[game] for game in reading.rounds.game], object)
    return download.verified(dataclasses.replace(reading, split=split), DIGEST, folder)
