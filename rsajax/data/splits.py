"""Dividing rounds among train, dev and test."""

import dataclasses
import hashlib

import numpy as np

from rsajax.data.rounds import SPLITS, Reading
from rsajax.errors import UserError

HELD_OUT = 0.1  # of the rounds, for each of dev and test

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
    split = np.where(blank, "train", reading.split).astype(object)
    missing = [name for name in SPLITS[1:] if not (split == name).any()]
    train = np.flatnonzero(split == "train")
    if len(train) <= len(missing):
        raise UserError(
            f"{source} has too few rounds to train on ({len(train)}); training needs at least one "
            "each for train, dev and test, so add rounds or correct the split column."
        )
    if not missing:
        return reading

    names, group = np.unique([g.lower() for g in reading.rounds.game[train]], return_inverse=True)
    unit = "game" if len(missing) < len(names) < len(train) else "round"
    if len(names) <= len(missing):
        names, group = np.arange(len(train)).astype(str), np.arange(len(train))
    sizes = np.bincount(group)
    # Hashes shuffle alike on every machine and in every version of NumPy.
    order = np.argsort([hashlib.sha256(name.encode()).hexdigest() for name in names])
    order = np.delete(order, sizes[order].argmax())  # the largest game always trains
    for start, name in enumerate(missing):
        pool = order[start :: len(missing)]
        count = 1 + np.abs(sizes[pool].cumsum() - HELD_OUT * len(train)).argmin()
        split[train[np.isin(group, pool[:count])]] = name

    action = f"No {' or '.join(missing)} rounds were given, so some were held out of train"
    if blank.all():
        action = "No split was given, so the rounds were split"
    counts = ", ".join(f"{(split == name).sum():,} {name}" for name in SPLITS)
    note = f"{action} by {unit}, the same way every time: {counts}."
    return dataclasses.replace(reading, split=split, notes=(*reading.notes, note))
