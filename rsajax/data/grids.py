"""Color grids (McDowell and Goodman 2019): three grids a round, of nine colors each."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rsajax import colors
from rsajax.data import download
from rsajax.data.rounds import SPLITS, Reading, Rounds
from rsajax.data.table import SEPARATOR
from rsajax.referents import Catalog
from rsajax.referents.attributes import Attributes
from rsajax.referents.columns import Column, Holds
from rsajax.referents.sheet import Sheet
from rsajax.storage import folders

FOLDER = "color_grids"
URL = (
    "https://raw.githubusercontent.com/forkunited/ltprg/"
    "4e40d3571d229023df0f845c68643024e04bc202/examples/games/"
)
# Of the rounds and their splits.
DIGEST = "8bfa190b0470e52d9571219305351662721ff5f5cf8c3ca31304146795a0425f"

_SIDE = 3


def load() -> Reading:
    """The published corpus and split, from the data folder, where it is downloaded if absent."""
    folder = folders.data_dir() / FOLDER
    raw, split_file = URL + "json/colorGrids/raw/", folder / "colorGrids_merged"
    download.fetch_missing({split_file: URL + "splits/colorGrids_merged"}, download.is_json)
    cleaning = folder / "raw" / "cleaning.txt"
    download.fetch_missing({cleaning: raw + cleaning.name}, lambda path: path.stat().st_size > 0)
    with download.verifying(folder):
        parts = json.loads(split_file.read_bytes())["parts"]
        lines = [line.split() for line in cleaning.read_text("utf-8").splitlines() if line.strip()]
        batch = {game: int(number) for number, game, *_ in lines}
        dropped = {game: rest[0].split(",") for _, game, *rest in lines if rest}
        # The split also lists the games of Colors in Context, whose names are short.
        split = {g: name for name in SPLITS for g in sorted(parts[name]) if g.count("-") == 5}
        # The one game that the cleaning notes omit is in the first batch.
        files = {game: f"{batch.get(game, 1)}/{Path(game).name}" for game in split}
    missing = {folder / "raw" / name: raw + name for name in files.values()}
    download.fetch_missing(missing, download.is_json)
    played: list[tuple[Any, ...]] = []
    for game, name in files.items():
        with download.verifying(folder / "raw" / name):
            records = json.loads((folder / "raw" / name).read_bytes())["records"]
            played += _rounds(game, records, dropped.get(game, []))
    with download.verifying(folder):
        rounds = _assembled(played)
    reading = Reading(rounds, np.array([split[game] for game in rounds.game], object))
    return download.verified(reading, DIGEST, folder)


def _rounds(game: str, records: list[Any], dropped: list[str]) -> Iterator[tuple[Any, ...]]:
    """The rounds in which the speaker said something before the listener clicked."""
    for record in records:
        events = record["events"]
        last = {event["eventType"]: event for event in events}
        if {"*", str(record["roundNum"])} & {*dropped} or not {"state", "action"} <= last.keys():
            continue
        before = events[: events.index(last["action"])]
        if last["state"] not in before:  # the paper's counts leave out a click logged too early
            continue
        said = [each["contents"].strip() for each in before if each.get("sender") == "speaker"]
        if not any(said):
            continue
        state, clicked = last["state"]["state"], last["action"]["action"]["lClicked"]
        order = sorted(range(len(state["objs"])), key=lambda each: each != state["target"])
        yield (
            SEPARATOR.join(filter(None, said)),
            game,
            state["condition"]["name"].lower(),
            order.index(state["listenerOrder"][clicked]),
            [f"{game[:7]}-{record['roundNum']}{'abc'[each]}" for each in order],
            [[cell["color"] for cell in state["objs"][each]["shapes"]] for each in order],
        )


def _assembled(played: list[tuple[Any, ...]]) -> Rounds:
    utterances, games, conditions, choices, names, hsl = zip(*played, strict=True)
    ids = [name for three in names for name in three]
    rgb = colors.hsl_to_rgb(np.reshape(hsl, (-1, 3)) / (360, 100, 100)).astype(np.float32)
    owner, cell = np.divmod(np.arange(len(rgb)), _SIDE**2)
    row, column = (np.float32(1) + each.astype(np.float32) for each in np.divmod(cell, _SIDE))
    cells = {
        "row": Column(Holds.NUMBERS, row),
        "column": Column(Holds.NUMBERS, column),
        "color": Column(Holds.COLORS, rgb),
    }
    sheet = Sheet.of_rows(ids, owner, cells)
    return Rounds(
        utterances=np.array(utterances, object),
        referents=np.arange(len(ids), dtype=np.int32).reshape(len(played), -1),
        catalog=Catalog(Attributes(sheet, source="the grids"), list(sheet.things.values())),
        game=np.array(games, object),
        condition=np.array(conditions, object),
        choice=np.array(choices, np.int32),
    )
