"""What is trained, and on how many seeds."""

from collections.abc import Sequence
from typing import Any

from rsajax.config import MODELS, Config, configure
from rsajax.data.rounds import NO_CHOICE, Corpus
from rsajax.runs.suitability import has_too_large_rounds

SIX = ("base", "base_clamped", "pure_indep", "pure_max", "applied_indep", "applied_max")
WITH_STRATEGIES = ("base", "applied_indep", "applied_max")
WITH_BEAMS = ("base", "applied_indep")
WITH_SAMPLES = ("untuned", "base")

BEAM_SIZES = (*range(1, 21), *range(25, 51, 5))
QUICK_BEAM_SIZES = (1, 15, 25)

# A speaker's searches at every size, or its samples, cost as much as training several listeners.
SEARCHING_SEEDS, SAMPLING_SEEDS = 3, 2
_SIDE_MODEL_SEEDS = 4
_QUICK: dict[str, Any] = {"seeds": 2, "listener_epochs": 3, "speaker_epochs": 2}
_QUICK |= {"listener_width": 32, "speaker_width": 32}


def models(*, quick: bool, also: Sequence[str] = (), **settings: Any) -> dict[str, Config]:
    """L-L is not among them: it is L-S's predictions, scored against the listeners' choices."""
    settings = _QUICK | settings if quick else settings
    configs = {model: configure(model, **settings) for model in (*SIX, "untuned")}
    for model in ("applied_indep",) if quick else WITH_STRATEGIES:
        for strategy in ("l-s", "drop"):
            configs[name(model, strategy)] = configure(model, **settings, disagreements=strategy)
    few: dict[str, Any] = settings | {"seeds": min(_SIDE_MODEL_SEEDS, configs["base"].seeds)}
    identity = MODELS["base"].listeners[0].sigma_start
    configs |= {
        "applied_identity": configure("applied_indep", **few, listener_sigma_start=identity),
        "applied_correlated": configure("applied_correlated", **few),
    }
    # A row of the tables is scored as the others are.
    alike: dict[str, Any] = settings | {
        "test": configs["base"].test,
        "answer": configs["base"].answer,
    }
    return configs | {model: configure(model, **alike) for model in also if model not in configs}


def is_papers(name: str) -> bool:
    return name.partition(".")[0] in (*SIX, "untuned", "applied_identity", "applied_correlated")


def name(model: str, strategy: str) -> str:
    return model if strategy == "s-s" else f"{model}.{strategy}"


def feasible(configs: dict[str, Config], corpus: Corpus) -> dict[str, Config]:
    """The models that this corpus can train and score."""
    splits = ("train", *configs["base"].splits)
    has_choices = all((getattr(corpus, split).choice != NO_CHOICE).any() for split in splits)
    return {
        key: config
        for key, config in configs.items()
        if has_choices or config.listeners[0].labels == "target" or not is_papers(key)
        if not has_too_large_rounds(config.listeners[0], corpus)
    }
