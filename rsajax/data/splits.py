"""Dividing rounds among train, dev and test."""

import dataclasses

import numpy as np

from rsajax.data import copies
from rsajax.data.rounds import SPLITS, Reading, Rounds
from rsajax.errors import UserError

HELD_OUT = 0.1  # of the rounds, for each of dev and test
MIN_ROUNDS = 10  # in a split that is made here

# A tenth of a small corpus is too few. It gives up to this share to reach this many rounds.
_WANTED = {"dev": (1 / 4, 40), "test": (1 / 5, 30)}
_LEFT_OUT = "copy"
_SYNONYMS = {
    **{name: name for name in ("", *SPLITS)},
    **dict.fromkeys(("development", "val", "valid", "validation"), "dev"),
    "training": "train",
    "testing": "test",
}


def parse(text: str) -> str:
    """One of SPLITS, or "" for a blank cell."""
    if text.lower() not in _SYNONYMS:
        raise UserError(f"{text[:30]!r} is not a split; write train, dev or test.")
    return _SYNONYMS[text.lower()]


def complete(reading: Reading, source: str) -> Reading:
    """The reading with rounds in every split: those that it lacks are held out of train."""
    if (blank := reading.split == "").any() and not blank.all():
        raise UserError(
            f"{source} gives no split for {blank.sum():,} of its rounds (the first says "
            f"{reading.rounds.utterances[blank][0][:30]!r}); fill in or delete the split column."
        )
    reading = without_leaks(reading, source)
    split = np.where(blank, "train", reading.split).astype(object)
    missing = [name for name in SPLITS[1:] if not (split == name).any()]
    train = np.flatnonzero(split == "train")
    if len(train) < (needed := MIN_ROUNDS * (1 + len(missing)) if missing else 1):
        raise UserError(
            f"{source} has too few rounds to train on ({len(train)}, where it takes {needed}); "
            "add rounds or correct the split column."
        )
    if not missing:
        return reading

    unit, lots = _lots(reading.rounds[train])
    split[train] = _hold_out(lots, missing)
    counts = ", ".join(f"{(split == name).sum():,} {name}" for name in SPLITS)
    smallest = min((split == name).sum() for name in ("train", *missing))
    if smallest < MIN_ROUNDS or (split == "train").sum() < len(train) / 5:
        raise UserError(
            f"{source} has too few different {unit}s to split: with each kept whole, and with its "
            f"copies, it gives {counts}; add {unit}s, or a split column."
        )
    action = f"No {' or '.join(missing)} rounds were given, so some were held out of train"
    if blank.all():
        action = "No split was given, so the rounds were split"
    note = f"{action} by {unit}, the same way every time: {counts}."
    return dataclasses.replace(reading, split=split, notes=(*reading.notes, note))


def without_leaks(reading: Reading, source: str) -> Reading:
    """The reading with no split for the copies, in dev or test, of an earlier split's rounds."""
    if len(set(reading.split)) < 2:
        return reading
    original = copies.originals(copies.Prints.of(reading.rounds))
    split, notes = reading.split.astype(object), list(reading.notes)
    for place, name in enumerate(SPLITS[1:], 1):
        earlier = " or ".join(SPLITS[:place])
        given = split == name
        leaks = given & np.isin(original, original[np.isin(split, SPLITS[:place])])
        if not leaks.any():
            continue
        count = f"{leaks.sum():,} of {given.sum():,} {name} rounds"
        if (given & ~leaks).sum() < min(MIN_ROUNDS, leaks.sum()):
            raise UserError(
                f"In {source}, {count} are copies of {earlier} rounds, which leaves too few to "
                "score; delete the copies or the split column."
            )
        split[leaks] = _LEFT_OUT
        notes.append(f"Left out {count} for being copies of {earlier} rounds.")
    return dataclasses.replace(reading, split=split, notes=tuple(notes))


def _lots(rounds: Rounds) -> tuple[str, np.ndarray]:
    """The unit of splitting, and a hash [N] that rounds share if they must stay together."""
    # Rounds that are equal but no copies are numbered, in an order that the file's does not affect.
    order = np.lexsort((rounds.choice, rounds.condition.astype(str)))
    prints = copies.Prints.of(rounds[order])
    if by_round := len(np.unique(prints.game)) < len(SPLITS):
        prints = prints._replace(game=np.zeros_like(prints.game))
    lots = np.empty(len(rounds), np.uint64)
    original = copies.originals(prints)
    lots[order] = original if by_round else _linked(prints.game, original)
    return "round" if by_round else "game", lots


def _linked(games: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """For each round, the least of all the games that copies tie to its own."""
    names, game = np.unique(games, return_inverse=True)
    _, first, original = np.unique(originals, return_index=True, return_inverse=True)
    leader = list(range(len(names)))

    def find(each: int) -> int:
        while leader[each] != each:
            leader[each] = leader[leader[each]]
            each = leader[each]
        return each

    pairs = np.stack([game, game[first][original]], 1)
    for pair in pairs[pairs[:, 0] != pairs[:, 1]].tolist():
        low, high = sorted(map(find, pair))
        leader[high] = low
    return names[list(map(find, range(len(names))))][game]


def _hold_out(lots: np.ndarray, missing: list[str]) -> np.ndarray:
    """A split for each round. Its lot's hash decides it, save where a split needs more or fewer.

    Dev and test draw from opposite ends of the hashes' range, so neither disturbs the other.
    """
    hashes, lot, sizes = np.unique(copies.mix(lots, lots), return_inverse=True, return_counts=True)
    split = np.full(len(hashes), "train", object)
    for name in reversed(missing):
        share, enough = _WANTED[name]
        wanted = np.clip(int(share * len(lots)), MIN_ROUNDS, enough)
        place = hashes / 2.0**64 if name == "test" else 1 - hashes / 2.0**64
        free = np.flatnonzero((split == "train") & (sizes <= 0.45 * len(lots)))
        free = free[np.argsort(place[free])]
        after = sizes[free].cumsum()
        before = after - sizes[free]
        short = (before + after < 2 * wanted) | (before < 0.75 * wanted)
        # The luck of the draw is bounded by a count of lots, which losing a row does not change.
        rank = np.arange(1, len(free) + 1) / len(hashes)
        drawn = (rank < 0.7 * HELD_OUT) | ((place[free] < HELD_OUT) & (rank < 1.5 * HELD_OUT))
        room = after < 0.39 * len(lots)
        split[free[(before < MIN_ROUNDS) | ((short | drawn) & room)]] = name
    return split[lot]
