"""The migration from format 1. It changes a workdir only when a command goes on training in it.

Format 1 stored the settings that differed from its defaults, and named folders by those. It kept
a listener's head and semantics among its top-level weights, and split a corpus by row numbers.
"""

import dataclasses
import hashlib
import itertools
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from rsajax.config.schema import fingerprint
from rsajax.data.rounds import SPLITS, Corpus, Reading, own_games

type Json = dict[str, Any]

_NETWORK: Json = {"epochs": 10, "optimizer": "adam", "learning_rate": 1e-3, "schedule": "constant"}
_NETWORK |= {"weight_decay": 0.01, "dropout": 0.0, "averaging": 0.0, "batch_size": 128}
_NETWORK |= {"width": 100, "features": "fourier", "memory": "none", "share": 1.0, "glove": ""}
_LISTENER: Json = {"semantics": "fuzzy", "correlation": "independent", "sigma_start": 1.0}
_LISTENER |= {"embedding_start": 0.1, "labels": "target", "ngrams": False, "comparison": False}
_LISTENER |= {"recombination": 0.0, "recursion": 0.0, "echoes": 0.0, "pretrained": ""}
_DEFAULTS = {"listener": _NETWORK | _LISTENER, "speaker": _NETWORK | {"color_encoder": "set"}}
_DYADS: Json = {"seeds": 10, "test": True, "beam_size": 15, "alpha": 1.0, "copies": 1}
_DYADS |= {"blend": False, "answer": "target", "game_memory": "content", "joint": False}
_DYADS |= {"repeats": False}
_OWNERS = {"mu": "head", "sigma": "head"}
_OWNERS |= {"log_strength": "semantics", "log_length_scale": "semantics"}
_TOP_LEVEL = re.compile(rf"(?<!'\])\['({'|'.join(_OWNERS)})'\]")


def manifest(old: Json) -> Json:
    stored, data = dict(old["experiment"]), old["data"]
    experiment = {key: stored.pop(key) for key in list(stored) if key.endswith("_digest")}
    experiment |= {"command": stored.pop("command"), "code": {}}
    experiment["referents"] = {"kind": "colors", "settings": {}}
    models, networks = {}, []
    if "grid" in stored:
        role, grid = "listener" if "listener" in stored else "speaker", stored["grid"]
        points = (dict(zip(grid, each, strict=True)) for each in itertools.product(*grid.values()))
        networks = [(role, stored[role] | point) for point in points]
        experiment |= stored | {role: _network(role, stored[role])}
    elif models := stored.get("models", {}):
        experiment |= stored | {"models": {name: _config(each) for name, each in models.items()}}
    else:
        models, experiment["config"] = {"game": stored}, _config(stored)
    for model in models.values():
        networks += [("listener", each) for each in model["listeners"]]
        networks.append(("speaker", model["speaker"]))
    stages = {"game_memories": "game", "joint": "base"}
    return {
        "format": 2,
        "first_format": 1,
        "experiment": experiment,
        "networks": dict(itertools.starmap(_filed, networks)),
        "stages": {s: f"{s}/{fingerprint(models[m])}" for s, m in stages.items() if m in models},
        "data": {
            "origin": data["source"] and {"source": data["source"]},
            "simulated": data["source"] == "demo",
            "rounds": data["rounds"],
            "notes": data["notes"],
            "features": {"parts": 1, "feature_size": 54},
            "has_state": False,
        },
        "versions": old["versions"],
    }


def listener_weights(params: Mapping[str, Any]) -> Json:
    moved = {name: value for name, value in params.items() if name not in _OWNERS}
    for name in params.keys() & _OWNERS.keys():
        moved.setdefault(_OWNERS[name], {})[name] = params[name]
    return moved


def listener_in_training(state: Mapping[str, np.ndarray]) -> Json:
    """The same for a save in progress, whose keys are paths such as `.params['mu']['bias']`."""

    def moved(path: str) -> str:
        return _TOP_LEVEL.sub(lambda name: f"['{_OWNERS[name[1]]}']{name[0]}", path)

    return {moved(path): array for path, array in state.items()}


def corpus(name: str, reading: Reading, digest: str) -> Corpus | None:
    """The corpus as format 1 split it, if that gives the digest. It read fewer columns as games."""
    unnamed = dataclasses.replace(reading.rounds, game=own_games(len(reading.rounds)))
    for rounds in (reading.rounds, unnamed):
        split = _split(reading.split, rounds.game)
        train, dev, test = (rounds[split == each] for each in SPLITS)
        found = Corpus(name, train, dev, test, reading.notes, reading.simulated)
        if found.digest == digest:
            return found
    return None


def _config(changed: Json) -> Json:
    listeners = [_network("listener", each) for each in changed["listeners"]]
    networks = {"listeners": listeners, "speaker": _network("speaker", changed["speaker"])}
    return _DYADS | changed | networks


def _network(role: str, changed: Json) -> Json:
    """Whole settings, less those of parts that the network does not have."""
    whole = _DEFAULTS[role] | changed
    if role == "speaker":
        return whole
    unused = {"embedding_start", "ngrams"} if whole["pretrained"] else {"pretrained"}
    unused |= {"correlation"} if whole["semantics"] in ("fuzzy", "clamped") else set()
    parts = {"encoder": "bert" if whole["pretrained"] else "lstm", "head": "auto"}
    return {name: value for name, value in whole.items() if name not in unused} | parts


def _filed(role: str, settings: Json) -> tuple[str, Json]:
    plain = settings | ({"memory": "none"} if settings.get("memory") == "game" else {})
    changed = {name: value for name, value in plain.items() if value != _DEFAULTS[role][name]}
    typed = {name: type(_DEFAULTS[role][name])(value) for name, value in changed.items()}
    return f"{role}s/{fingerprint(typed)}", _network(role, typed)


def _split(given: np.ndarray, games: np.ndarray) -> np.ndarray:
    split = np.where(given == "", "train", given).astype(object)
    missing = [name for name in SPLITS[1:] if not (split == name).any()]
    train = np.flatnonzero(split == "train")
    if not 0 < len(missing) < len(train):
        return split
    names, group = np.unique([game.lower() for game in games[train]], return_inverse=True)
    if len(names) <= len(missing):
        names, group = np.arange(len(train)).astype(str), np.arange(len(train))
    sizes = np.bincount(group)
    order = np.argsort([hashlib.sha256(name.encode()).hexdigest() for name in names])
    order = np.delete(order, sizes[order].argmax())
    for start, name in enumerate(missing):
        pool = order[start :: len(missing)]
        count = 1 + np.abs(sizes[pool].cumsum() - 0.1 * len(train)).argmin()
        split[train[np.isin(group, pool[:count])]] = name
    return split
