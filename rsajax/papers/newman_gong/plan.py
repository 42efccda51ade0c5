"""What is trained."""

from collections.abc import Sequence
from typing import Any

from rsajax.config import FLUENT_SPEAKER, Config, configure
from rsajax.errors import UserError

MEMORIES = ("dnc_rgb", "dnc_fourier")
MAIN = ("speaker_listener", "base", *MEMORIES)
SHARES = (0.01, 0.05, 0.25)
WITH_SHARES = ("base", "dnc_fourier")

# Chosen on dev: at this rate the listener is as accurate in half of the preset's epochs.
_TUNED: dict[str, Any] = FLUENT_SPEAKER | {"listener_epochs": 18, "listener_learning_rate": 4e-3}
_LITTLE_DATA = {"listener_epochs": 24}  # whose epochs have few steps
_QUICK: dict[str, Any] = {"seeds": 2, "listener_epochs": 4, "speaker_epochs": 20}
_QUICK |= {"listener_width": 32, "speaker_width": 32, "listener_learning_rate": 1e-2}
_VARIANTS: dict[str, dict[str, Any]] = {
    "base": {},
    "dnc_rgb": {"memory": "survey", "features": "rgb"},
    "dnc_fourier": {"memory": "survey", "features": "fourier"},
    "game": {"memory": "game"},
}


def models(*, quick: bool, also: Sequence[str] = (), **settings: Any) -> dict[str, Config]:
    """GloVe serves the Speaker-Listener model alone, as in the paper."""
    if also:
        raise UserError("This paper's report has no place for other models; leave out --models.")
    settings = _QUICK | settings if quick else settings
    given = {key: value for key, value in settings.items() if key != "glove"}
    variants = _VARIANTS | {
        name(model, share): _VARIANTS[model] | _LITTLE_DATA | {"listener_share": share}
        for share in (SHARES[1:2] if quick else SHARES)
        for model in WITH_SHARES
    }
    return {
        "speaker_listener": configure("speaker_listener", **settings),
        **{key: configure("base", **_TUNED | each | given) for key, each in variants.items()},
    }


def name(model: str, share: float) -> str:
    return f"{model}.{share:.0%}"
