"""The report's numbers, from the measures in the workdir."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from etils import epath

from rsajax import colors, metrics
from rsajax.agents.neural.perception import Perception
from rsajax.agents.utterances import Utterances
from rsajax.analysis import summary
from rsajax.config import Config
from rsajax.data.rounds import Rounds
from rsajax.papers import record
from rsajax.papers.newman_gong import conventions, plan, tables
from rsajax.papers.newman_gong.work import Measures, Work, token_counts
from rsajax.referents import css
from rsajax.referents.colors import Colors
from rsajax.runs import loading
from rsajax.runs.job import Job
from rsajax.training import progress

_HUES, _SATURATIONS = 90, 16
_ROUNDS_SHOWN = 9
_LENGTHS = ("greedy_tokens", "sampled_tokens")


def measure(job: Job, models: dict[str, Config], *, quick: bool) -> dict[str, Any]:
    work = Work(job, models)
    repeated = conventions.measure(job, models["base"], quick=quick)  # first: it may download
    work.finish()
    with progress.timed("Findings"):
        return _collect(work) | {"conventions": repeated}


def basis(job: Job, models: dict[str, Config]) -> list[epath.Path]:
    work = Work(job, models)
    weights = (x for name in (*models, "joint") for n in work.seeds for x in work.basis(name, n))
    return [*weights, conventions.folder(job) / "results.json"]


def _collect(work: Work) -> dict[str, Any]:
    rounds = work.rounds
    measures = {name: work.measures(name) for name in (*work.models, "joint")}
    game = measures.pop("game")
    groups = {"all": np.ones(len(rounds), bool)}
    conditions = list(summary.conditions(rounds).items())
    groups |= dict(conditions[: summary.MOST_CONDITIONS])
    human = token_counts(Utterances.of(rounds.utterances))

    def gain(better: str, worse: str, key: str) -> dict[str, Any]:
        return tables.gain(measures[better][key] - measures[worse][key], rounds.game)

    shares = [s for s in plan.SHARES if plan.name("base", s) in measures]
    without, with_memory = plan.WITH_SHARES
    return {
        "split": work.split,
        "configs": {name: config.to_json() for name, config in work.models.items()},
        "people": summary.people(rounds),
        "conditions": len(conditions),
        "people_tokens": {name: float(human[within].mean()) for name, within in groups.items()},
        "models": {name: _means(each, groups) for name, each in measures.items()},
        "shares": [
            {"share": share}
            | gain(plan.name(with_memory, share), plan.name(without, share), "listener")
            for share in shares
        ]
        + [{"share": 1} | gain(with_memory, without, "listener")],
        "game": _game(game, rounds),
        "joint_gain": gain("joint", "base", "stranger"),
        "maps": {
            name: _map(loading.perception(work.job.workdir, work.models[name].listeners[0]))
            for name in plan.MEMORIES
        },
        "rounds": _examples(measures, rounds, groups),
    }


def _means(measures: Measures, groups: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Each measure's mean over the rounds, an entry a seed. Lengths go by condition."""

    def mean(values: np.ndarray) -> list[float]:
        return values.reshape(len(values), -1).mean(axis=1, dtype=float).tolist()

    return {
        key: {name: mean(values[:, within]) for name, within in groups.items()}
        if key in _LENGTHS
        else mean(values)
        for key, values in measures.items()
        if key != "said"
    }


def _game(log_probs: Measures, rounds: Rounds) -> dict[str, Any]:
    credit = {name: np.asarray(metrics.credit(each)) for name, each in log_probs.items()}
    return {
        name: {
            "accuracy": credit[name].mean(axis=1, dtype=float).tolist(),
            "perplexity": [float(metrics.perplexity(seed)) for seed in each],
            **tables.gain(credit[name] - credit["none"], rounds.game),
        }
        for name, each in log_probs.items()
    }


def _map(perceive: Perception) -> dict[str, Any]:
    """What the memory makes of the corpus's plane of colors: a row a saturation, rising."""
    hue, saturation = np.meshgrid(*((np.arange(n) + 0.5) / n for n in (_HUES, _SATURATIONS)))
    hsl = np.stack([hue, saturation, np.full_like(hue, 0.5)], axis=-1)
    rgb = colors.hsl_to_rgb(hsl).reshape(-1, 3)
    assert perceive.memory
    features = Colors(perceive.view).features(rgb.tolist())
    rebuilt = perceive.memory.rebuilt(features)
    return {
        "shape": hue.shape,
        "slots": len(perceive.memory.contents.keys),
        "error": float(np.sqrt(np.mean((rebuilt - rgb) ** 2))),
        "asked": " ".join(map(css.to_hex, rgb.tolist())),
        "rebuilt": " ".join(map(css.to_hex, rebuilt.tolist())),
        "names": perceive.memory.names(features),
    }


def _examples(
    measures: Mapping[str, Measures], rounds: Rounds, groups: Mapping[str, np.ndarray]
) -> list[dict[str, Any]]:
    """Random rounds of each condition, with what each first speaker says."""
    conditions = list(groups.values())[1:] or [groups["all"]]
    random, count = np.random.default_rng(0), _ROUNDS_SHOWN // len(conditions)
    return [
        {
            **record.context(rounds, int(row)),
            "person": rounds.utterances[row],
            "said": {name: str(m["said"][0, row]) for name, m in measures.items() if "said" in m},
        }
        for within in conditions
        for row in random.permutation(np.flatnonzero(within))[:count]
    ]
