"""The report's numbers, from the predictions in the workdir."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from etils import epath

from rsajax import metrics, truth
from rsajax.analysis import summary
from rsajax.config import Config
from rsajax.data.rounds import NO_CHOICE, Rounds
from rsajax.networks.layers import pooled
from rsajax.papers import record
from rsajax.papers.cheung_emerson import contrasts, plan, search
from rsajax.papers.cheung_emerson.work import Work
from rsajax.referents.colors import Colors
from rsajax.runs import loading, scoring
from rsajax.runs.job import Job
from rsajax.storage.files import read_arrays, read_json
from rsajax.training import progress

AGENTS = ("l0", "l2")
_BINS = 20
_ROUNDS_SHOWN = 6

type Predictions = Mapping[str, np.ndarray]


def measure(job: Job, models: dict[str, Config], *, quick: bool) -> dict[str, Any]:
    if trials := search.trials(job, models):
        Work(job, trials).finish(quick=quick)
    sizes = plan.QUICK_BEAM_SIZES if quick else plan.BEAM_SIZES
    work = Work(job, search.settled(job, models), sizes if plan.is_whole(models) else ())
    work.finish(quick=quick)
    with progress.timed("Findings"):
        return _collect(work) | {"search": search.outcome(job, models)}


def basis(job: Job, models: dict[str, Config]) -> list[epath.Path]:
    every = (search.trials(job, models) | search.settled(job, models)).items()
    return [path for name, config in every for path in scoring.made_for(job, config, name)]


def _collect(work: Work) -> dict[str, Any]:
    job, split = work.job, work.base.splits[-1]
    rounds = getattr(job.corpus, split)
    models, credit, examples = {}, {}, {}
    for name, config in work.models.items():
        folder = job.workdir.model_folder(name)
        results = read_json(folder / "results.json")[split]
        each = list(scoring.stored(folder, config, split))
        curves, *_ = read_json(folder / "curves.json")["listeners"]
        models[name] = {agent: results[agent] for agent in AGENTS} | {
            "listener": config.listeners[0].to_json(),
            "best_epochs": [curve["best_epoch"] for curve in curves],
            "late_rise": late_rise(curves),
            "scores": scores([dyad["scores"] for dyad in each], rounds.present),
        }
        credit[name] = {a: np.array([metrics.credit(dyad[a]) for dyad in each]) for a in AGENTS}
        if name.endswith(".l-s"):
            listeners = [{agent: dyad[agent] for agent in AGENTS} for dyad in each]
            models[name.replace("l-s", "l-l")] = summary.summarize(listeners, rounds, "choice")
        if name == "base":
            examples = telling_rounds(each[0], rounds)
    found: dict[str, Any] = {
        "split": split,
        "are_colors": isinstance(job.corpus.kind, Colors),
        "are_published_grids": job.workdir.origin == {"source": "grids"},
        "beam_size": work.base.beam_size,
        "speaker": work.base.speaker.to_json(),
        "people": summary.people(rounds),
        "models": models,
        "tests": contrasts.between_models(credit, rounds.game),
        "rounds": examples,
    }
    if not work.beam_sizes:
        return found
    stored = [read_arrays(work.gains_path(seed)) for seed in work.searching_seeds]
    gains = {name: np.stack([seed[name] for seed in stored]) for name in plan.WITH_BEAMS}
    mean_gains = np.mean(list(gains.values()), axis=0)
    return found | {
        "beams": {
            "sizes": list(work.beam_sizes),
            "gains": {name: each.mean(-1, dtype=float).tolist() for name, each in gains.items()},
        },
        "monroe": {each: _monroe(work, each) for each in work.base.splits},
        "coupling": _coupling(work, rounds) if "applied_correlated" in models else None,
        "tests": found["tests"]
        + contrasts.between_beams(mean_gains, work.beam_sizes, job.corpus.dev.game),
    }


def late_rise(curves: Sequence[Mapping[str, Any]]) -> float:
    """How much the last fifth of the epochs added to the best of the dyads' mean dev accuracy.

    >>> late_rise([{"dev_merit": [0.25, 0.5, 0.25, 0.5, 0.75]}])
    0.25
    """
    mean = np.nan_to_num(np.array([each["dev_merit"] for each in curves], float)).mean(axis=0)
    return float(mean.max() - mean[: len(mean) * 4 // 5].max(initial=0))


def scores(each: list[np.ndarray], present: np.ndarray) -> dict[str, Any]:
    """What dyads' raw scores [N, S] are like: shares, a dyad each, and histograms of marginals."""
    raw = np.where(present, np.stack(each), np.nan)
    marginals = np.exp(np.minimum(raw, 0))

    def histogram(values: np.ndarray) -> list[float]:
        return (np.histogram(values, _BINS, (0, 1))[0] / values.size).tolist()

    return {
        "below": (marginals[..., 0] < 0.01).mean(axis=1).tolist(),
        "above": (marginals[..., 0] > 0.99).mean(axis=1).tolist(),
        "positive": (raw[:, present] > 0).mean(axis=1).tolist(),
        "positive_rounds": (raw > 0).any(axis=2).mean(axis=1).tolist(),
        "targets": histogram(marginals[..., 0]),
        "distractors": histogram(marginals[..., 1:][:, present[:, 1:]]),
    }


def telling_rounds(dyad: Predictions, rounds: Rounds) -> dict[str, Any]:
    """For each kind of disagreement, its count of rounds and a random few of them."""
    l0, l2 = (np.asarray(metrics.credit(dyad[agent])) for agent in AGENTS)
    kinds = {"mended": (l0 == 0) & (l2 == 1), "spoiled": (l0 == 1) & (l2 == 0)}
    if (rounds.choice != NO_CHOICE).any():
        kinds["person_right"] = (rounds.choice == 0) & (l2 == 0)
        kinds["model_right"] = (rounds.choice > 0) & (l2 == 1)

    def shown(row: int) -> dict[str, Any]:
        present = rounds.present[row]
        return {
            "utterance": rounds.utterances[row],
            **record.context(rounds, row),
            "choice": None if rounds.choice[row] == NO_CHOICE else int(rounds.choice[row]),
        } | {agent: np.exp(dyad[agent][row, present]).tolist() for agent in AGENTS}

    def few(within: np.ndarray) -> list[dict[str, Any]]:
        rows = np.random.default_rng(0).permutation(np.flatnonzero(within))
        return [shown(row) for row in rows[:_ROUNDS_SHOWN].tolist()]

    return {kind: {"count": int(rows.sum()), "shown": few(rows)} for kind, rows in kinds.items()}


def _monroe(work: Work, split: str) -> dict[str, Any]:
    stored = [read_arrays(work.monroe_path(split, seed)) for seed in work.sampling_seeds]
    figures: dict[str, Any] = {name: {} for name in plan.WITH_SAMPLES}
    for key in stored[0]:
        name, agent = key.split("/")
        figures[name][agent] = {
            "accuracy": [float(metrics.accuracy(seed[key])) for seed in stored],
            "perplexity": [float(metrics.perplexity(seed[key])) for seed in stored],
        }
    return figures


def _coupling(work: Work, rounds: Rounds) -> dict[str, Any]:
    """Each dyad's kernel, and the mean coupling that it gives a target and a distractor."""
    config = work.models["applied_correlated"]
    listener = loading.listener(work.job.workdir, config.listeners[0], range(config.seeds))
    strength, length_scale = (
        np.exp([float(params["semantics"][name]) for params in listener.copies])
        for name in ("log_strength", "log_length_scale")
    )
    features = np.asarray(pooled(listener.perceive(rounds)[:]), np.float32)
    points = features / np.sqrt(np.float32(features.shape[-1]))
    couplings = np.array(
        [
            truth.similarity_coupling(points, strength=height, length_scale=width)[:, 0, 1:]
            for height, width in zip(strength, length_scale, strict=True)
        ]
    )
    distances = np.linalg.norm(points[:, 1:] - points[:, :1], axis=-1)
    groups = [("all", np.ones(len(rounds), bool)), *summary.conditions(rounds).items()]
    pairs = [(name, within[:, None] & rounds.present[:, 1:]) for name, within in groups]
    return {
        "strength": strength.tolist(),
        "length_scale": length_scale.tolist(),
        "pairs": [
            {
                "condition": name,
                "distance": float(distances[within].mean()),
                "coupling": couplings[:, within].mean(axis=1).tolist(),
            }
            for name, within in pairs
        ],
    }
