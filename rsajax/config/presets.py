"""The named models, and the flat settings that adjust them."""

import difflib
from typing import Any

from rsajax.config.schema import Config, ListenerConfig, Setting, SpeakerConfig
from rsajax.errors import UserError

_SPEAKER = SpeakerConfig(epochs=10)
_BASE = ListenerConfig(epochs=40, optimizer="adamw", dropout=0.5, averaging=0.995)
# From the identity every marginal starts near zero, where the pure rule has no gradient.
_PURE = _BASE.replace(semantics="pure", learning_rate=4e-4, sigma_start=0.02, epochs=60)
_APPLIED = _PURE.replace(semantics="applied", epochs=90, weight_decay=0, embedding_start=0.4)

_COMPARING = ListenerConfig(optimizer="adamw", labels="agreed", comparison=True, recombination=0.1)
_RECURRENT = _COMPARING.replace(
    ngrams=True, epochs=28, learning_rate=3e-3, dropout=0.35, weight_decay=0.1, averaging=0.998
)
_PRETRAINED = _COMPARING.replace(
    pretrained="sentence-transformers/all-MiniLM-L6-v2",
    epochs=8,
    learning_rate=2e-3,
    schedule="linear",
    dropout=0.1,
    batch_size=64,
    averaging=0.995,
    features="lab",
)


def _model(name: str, *listeners: ListenerConfig, **settings: Any) -> Config:
    return Config(model=name, listeners=listeners, speaker=_SPEAKER).replace(**settings)


MODELS = {
    config.model: config
    for config in (
        _model("base", _BASE),
        _model("base_clamped", _BASE.replace(semantics="clamped")),
        _model("pure_indep", _PURE),
        _model("pure_max", _PURE.replace(correlation="max")),
        _model("applied_indep", _APPLIED),
        _model("applied_max", _APPLIED.replace(correlation="max")),
        _model("applied_correlated", _APPLIED.replace(correlation="similarity")),
        _model("untuned", ListenerConfig(epochs=40, optimizer="adadelta", learning_rate=0.2)),
        _model(
            "speaker_listener",
            ListenerConfig(epochs=5),
            speaker=SpeakerConfig(epochs=30, color_encoder="lstm"),
        ),
        _model(
            "best",
            _RECURRENT,
            _RECURRENT.replace(features="lab"),
            _RECURRENT.replace(dropout=0.5, schedule="linear", learning_rate=5e-3),
            _PRETRAINED,
            speaker=SpeakerConfig(epochs=24, averaging=0.99),
            seeds=1,
            copies=2,
            blend=True,
        ),
    )
}

# A memory is judged by joint accuracy, which needs a better speaker than L2 does.
FLUENT_SPEAKER = {
    "speaker_epochs": 26,
    "speaker_learning_rate": 5e-3,
    "speaker_schedule": "linear",
    "speaker_dropout": 0.2,
}
_OF_BOTH = ("features", "memory", "glove")
_DISAGREEMENTS = {
    "s-s": {"listener_labels": "target", "answer": "target"},
    "l-s": {"listener_labels": "choice", "answer": "target"},
    "l-l": {"listener_labels": "choice", "answer": "choice"},
    "drop": {"listener_labels": "agreed", "answer": "target"},
}


def _prefixed(prefix: str, settings: dict[str, Setting]) -> dict[str, Setting]:
    return {prefix + name: setting for name, setting in settings.items() if name not in _OF_BOTH}


SETTINGS = {
    **Config.settings(),
    **{name: SpeakerConfig.settings()[name] for name in _OF_BOTH},
    "disagreements": Setting(
        str,
        "Train on and score against the speaker's target (s) or the listener's click (l), "
        "or drop the training rounds where they differ.",
        tuple(_DISAGREEMENTS),
    ),
    "pretrained": Setting(str, "Another name or folder for the pretrained members, or none."),
    **_prefixed("listener_", ListenerConfig.settings()),
    **_prefixed("speaker_", SpeakerConfig.settings()),
}


def configure(model: str, **settings: Any) -> Config:
    """A preset with some of its `SETTINGS` changed. A listener's applies to every listener.

    >>> configure("base", seeds=2, listener_epochs=5).listeners[0].epochs
    5
    """
    config = MODELS[Setting(str, "", tuple(MODELS)).check("model", model)]
    implied: dict[str, Any] = {}
    for name, value in settings.items():
        if name not in SETTINGS:
            nearest = difflib.get_close_matches(name, SETTINGS, n=1, cutoff=0)[0]
            raise UserError(f"There is no setting {name!r}; the nearest is {nearest!r}.")
        settings[name] = SETTINGS[name].check(name, value)
        implied |= _implications(name, settings[name])
    for name, value in (implied | settings).items():
        config = _apply(config, name, value)
    return config


def changed_settings(model: str, **settings: Any) -> dict[str, Any]:
    """Those of the settings that make a difference to the model."""
    config = configure(model, **settings)
    return {
        name: value
        for name, value in sorted(settings.items())
        if configure(model, **{k: v for k, v in settings.items() if k != name}) != config
        or configure(model, **{name: value}) != MODELS[model]
    }


def strategy(config: Config) -> str:
    """The value of `disagreements` that describes the config, or else the default."""
    own = {"listener_labels": config.listeners[0].labels, "answer": config.answer}
    return next((name for name, each in _DISAGREEMENTS.items() if each == own), "s-s")


def _implications(name: str, value: Any) -> dict[str, Any]:
    """The settings that go with this one, unless they are given too."""
    if name == "disagreements":
        return _DISAGREEMENTS[value]
    if name == "listener_recursion" and value:
        return {"alpha": value}
    return FLUENT_SPEAKER if (name, value) == ("memory", "survey") else {}


def _apply(config: Config, name: str, value: Any) -> Config:
    network, _, field = name.partition("_")
    if name == "disagreements":
        return config
    if name == "pretrained":
        return _with_encoder(config, value)
    if name in _OF_BOTH:
        return _apply(_apply(config, f"listener_{name}", value), f"speaker_{name}", value)
    if name == "listener_pretrained" and value.lower() == "none":
        value = ""
    if network == "listener":
        listeners = (listener.replace(**{field: value}) for listener in config.listeners)
        return config.replace(listeners=tuple(dict.fromkeys(listeners)))
    if network == "speaker":
        return config.replace(speaker=config.speaker.replace(**{field: value}))
    return config.replace(**{name: value})


def _with_encoder(config: Config, source: str) -> Config:
    recurrent = tuple(listener for listener in config.listeners if not listener.pretrained)
    if source.lower() == "none":
        if not recurrent:
            raise UserError("That leaves no listener; give --pretrained or --listener_pretrained.")
        return config.replace(listeners=recurrent)
    pretrained = tuple(listener for listener in config.listeners if listener.pretrained)
    if not pretrained:
        raise UserError(
            f"{config.model} has no pretrained member; use --model=best, "
            "or replace its LSTM with --listener_pretrained."
        )
    renamed = (listener.replace(pretrained=source) for listener in pretrained)
    return config.replace(listeners=(*recurrent, *renamed))
