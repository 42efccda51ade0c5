"""What is trained, and on how many seeds."""

from collections.abc import Mapping, Sequence
from typing import Any

from rsajax.config import MODELS, Config, configure
from rsajax.data.rounds import NO_CHOICE, Corpus
from rsajax.runs.suitability import has_too_large_rounds

PARTS = ("table1",)
SIX = ("base", "base_clamped", "pure_indep", "pure_max", "applied_indep", "applied_max")
THROUGH_RSA = "base_rsa"
STARTS = {  # of Applied Indep's Σ
    "applied_identity": MODELS["base"].listeners[0].sigma_start,
    "applied_small": MODELS["applied_indep"].listeners[0].sigma_start,
}
WITH_STRATEGIES = ("base", "applied_indep", "applied_max")
WITH_BEAMS = ("base", "applied_indep")
WITH_SAMPLES = ("untuned", "base")
JUDGED = (*SIX, "untuned", "applied_indep.drop")  # the models that the claims compare

BEAM_SIZES = (*range(1, 21), *range(25, 51, 5))
QUICK_BEAM_SIZES = (1, 15, 25)

# A speaker's searches at every size, or its samples, cost as much as training several listeners.
SEARCHING_SEEDS, SAMPLING_SEEDS = 3, 2
_JUDGED_SEEDS, _RSA_SEEDS, _OTHER_SEEDS = 6, 3, 2  # at most, of the models beside the six
_RSA_ALPHA = 4
_FUZZY_EPOCHS = 40
_QUICK: dict[str, Any] = {"seeds": 2, "listener_epochs": 3, "speaker_epochs": 2}
_QUICK |= {"listener_width": 32, "speaker_width": 32}


def models(
    *, quick: bool, also: Sequence[str] = (), only: str | None = None, **settings: Any
) -> dict[str, Config]:
    """L-L is not among them: it is L-S's predictions, scored against the listeners' choices."""
    settings = _QUICK | settings if quick else settings
    base = configure("base", **settings)
    are_colors = getattr(settings.get("suited_to"), "are_colors", True)

    def made(model: str, seeds: int = base.seeds, **changes: Any) -> Config:
        fair = _as_far_as_base(model) if are_colors and not only else {}
        return configure(model, **fair | settings | changes).replace(
            seeds=min(seeds, base.seeds), speaker=base.speaker, beam_size=base.beam_size
        )

    # The heads of other referents give no score above 0, which leaves nothing to clamp.
    configs = {model: made(model) for model in SIX if are_colors or model != "base_clamped"}
    seeds = base.seeds if only else _RSA_SEEDS
    configs[THROUGH_RSA] = made("base", seeds, listener_recursion=_RSA_ALPHA)
    if not only:
        configs["untuned"] = made("untuned", _JUDGED_SEEDS)
        for model in ("applied_indep",) if quick else WITH_STRATEGIES:
            for strategy in ("l-s", "drop"):
                seeds = _JUDGED_SEEDS if name(model, strategy) in JUDGED else _OTHER_SEEDS
                configs[name(model, strategy)] = made(model, seeds, disagreements=strategy)
        configs["applied_correlated"] = made("applied_correlated", _OTHER_SEEDS)
        for key, start in STARTS.items() if are_colors else ():
            configs[key] = made("applied_indep", _OTHER_SEEDS, listener_sigma_start=start)
    # A row of the tables is scored as the others are.
    alike: dict[str, Any] = settings | {"test": base.test, "answer": base.answer}
    for model in (model for model in also if model not in configs):
        configs[model] = made(model) if is_papers(model) else configure(model, **alike)
    return configs


def _as_far_as_base(model: str) -> dict[str, Any]:
    """A lower rate gets more epochs, so that the product of the two is Base's.

    Pure's saturated marginals pass little gradient, so it gets twice that.
    """
    own, base = (MODELS[each].listeners[0] for each in (model, "base"))
    slowness = base.learning_rate / own.learning_rate if own.optimizer == base.optimizer else 1
    epochs = round(_FUZZY_EPOCHS * slowness) * (2 if own.semantics == "pure" else 1)
    return {"listener_epochs": epochs, "listener_weight_decay": base.weight_decay}


def is_whole(configs: Mapping[str, object]) -> bool:
    """Whether these are the models of the whole paper, and not of Table 1 alone."""
    return name("applied_indep", "drop") in configs


def is_papers(name: str) -> bool:
    model = name.partition("@")[0].partition(".")[0]
    return model in (*SIX, *STARTS, THROUGH_RSA, "untuned", "applied_correlated")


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
