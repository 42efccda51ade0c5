"""The flat settings, which are also flags, and how they adjust a model."""

import difflib
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rsajax.config import registry
from rsajax.config.schema import Config, ListenerConfig, SpeakerConfig
from rsajax.config.setting import Setting
from rsajax.config.suiting import Profile, suit
from rsajax.errors import UserError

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
_SHORTHANDS = {
    "disagreements": Setting(
        str,
        "Train on and score against the speaker's target (s) or the listener's click (l), "
        "or drop the training rounds where they differ.",
        tuple(_DISAGREEMENTS),
    ),
    "pretrained": Setting(str, "Another name or folder for the pretrained members, or none."),
}


class _Current[T](Mapping[str, T]):
    """A table that follows the registry."""

    def __init__(self, entries: Callable[[], Mapping[str, T]]) -> None:
        self._entries = entries

    def __getitem__(self, name: str) -> T:
        return self._entries()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries())

    def __len__(self) -> int:
        return len(self._entries())

    def __repr__(self) -> str:
        return repr(self._entries())


def _settings() -> dict[str, Setting]:
    listener, speaker = ListenerConfig.settings(), SpeakerConfig.settings()
    return {
        **Config.settings(),
        **{name: speaker[name] for name in _OF_BOTH},
        **_SHORTHANDS,
        **{f"listener_{name}": each for name, each in listener.items() if name not in _OF_BOTH},
        **{f"speaker_{name}": each for name, each in speaker.items() if name not in _OF_BOTH},
    }


def _preset(name: str, suit: Callable[[Config], Config] = lambda config: config) -> Config:
    part = registry.lookup("model", name)
    config = part.code(**part.arguments(suit=suit))
    if not isinstance(config, Config):
        raise UserError(f"The model {name!r} must return a Config, such as configure's.")
    return config.replace(model=name)


SETTINGS: Mapping[str, Setting] = _Current(_settings)
MODELS: Mapping[str, Config] = _Current(lambda: {n: _preset(n) for n in registry.parts("model")})


def configure(model: str | Config, *, suited_to: Profile | None = None, **settings: Any) -> Config:
    """A preset, or a `Config`, with some `SETTINGS` changed. A listener's applies to each listener.

    A preset that asks for it is first suited to the corpus that `suited_to` describes.

    >>> configure("base", seeds=2, listener_epochs=5).listeners[0].epochs
    5
    """
    config, known = model if isinstance(model, Config) else _preset(model), _settings()
    implied: dict[str, Any] = {}
    for name, value in settings.items():
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise UserError(f"There is no setting {name!r}; the nearest is {nearest!r}.")
        settings[name] = known[name].check(name, value)
        implied |= _implications(config, name, settings[name])
    changes = implied | settings
    if suited_to and isinstance(model, str):
        # What suits may depend on the parts that the settings choose, and the settings still win.
        config = _preset(model, lambda plain: suit(_changed(plain, changes), suited_to))
    config = _changed(config, changes)
    if "game_memory" in settings and not config.remembers_games:
        raise UserError(
            f"game_memory needs memory=game, not {changes['memory']}; leave out one of the two."
        )
    if settings.get("listener_echoes") and suited_to and not suited_to.are_colors:
        raise UserError("Only rounds of colors have echoes; leave out listener_echoes.")
    return config


def _changed(config: Config, changes: dict[str, Any]) -> Config:
    changes = dict(changes)
    if "pretrained" in changes:
        config = _with_pretrained(config, changes["pretrained"])
    if changes.get("listener_pretrained", "").lower() == "none":
        del changes["listener_pretrained"]

    def under(prefix: str) -> dict[str, Any]:
        wanted = (name for name in changes if name.startswith(prefix) or name in _OF_BOTH)
        return {name.removeprefix(prefix): changes[name] for name in wanted}

    return config.replace(
        listeners=_adjusted(config.listeners, under("listener_")),
        speaker=config.speaker.replace(**under("speaker_")),
        **{name: changes[name] for name in Config.settings() if name in changes},
    )


def changed_settings(
    model: str | Config, *, suited_to: Profile | None = None, **settings: Any
) -> dict[str, Any]:
    """Those of the settings that make a difference to the model."""

    configured = functools.partial(configure, model, suited_to=suited_to)

    def changes(before: dict[str, Any], after: dict[str, Any]) -> bool:
        try:
            return configured(**before) != configured(**after)
        except UserError:  # the one setting needs the other
            return True

    configured(**settings)
    return {
        name: value
        for name, value in sorted(settings.items())
        if changes({k: v for k, v in settings.items() if k != name}, settings)
        or changes({}, {name: value})
    }


def strategy(config: Config) -> str:
    """The value of `disagreements` that describes the config, or else the default."""
    own = {"listener_labels": config.listeners[0].labels, "answer": config.answer}
    return next((name for name, each in _DISAGREEMENTS.items() if each == own), "s-s")


def _implications(config: Config, name: str, value: Any) -> dict[str, Any]:
    """The settings that go with this one, unless they are given too."""
    if name == "disagreements":
        return _DISAGREEMENTS[value]
    if name == "game_memory":
        return {"memory": "game"}
    if name == "listener_recursion" and value:
        return {"alpha": value}
    if name == "listener_pretrained" and value.lower() == "none":
        return {"listener_encoder": "lstm"}
    if name == "listener_pretrained" and not all(
        hasattr(x, "pretrained") for x in config.listeners
    ):
        return {"listener_encoder": "bert"}
    return FLUENT_SPEAKER if (name, value) == ("memory", "survey") else {}


def _adjusted(
    listeners: tuple[ListenerConfig, ...], changes: dict[str, Any]
) -> tuple[ListenerConfig, ...]:
    """A part's setting goes to the listeners that have the part, and some listener must."""
    parts = {role: changes[role] for role in ListenerConfig.ROLES if role in changes}
    listeners = tuple(listener.replace(**parts) for listener in listeners)
    taken = [listener.to_json().keys() for listener in listeners]
    strays = changes.keys() - set().union(*taken)
    adjusted = (
        listener.replace(**{name: changes[name] for name in changes.keys() & (names | strays)})
        for listener, names in zip(listeners, taken, strict=True)
    )
    return tuple(dict.fromkeys(adjusted))


def _with_pretrained(config: Config, source: str) -> Config:
    pretrained = [listener for listener in config.listeners if hasattr(listener, "pretrained")]
    others = [listener for listener in config.listeners if listener not in pretrained]
    if source.lower() == "none":
        if not others:
            raise UserError("That leaves no listener; give --pretrained or --listener_pretrained.")
        return config.replace(listeners=others)
    if not pretrained:
        raise UserError(
            f"{config.model} has no pretrained member; use --model=best, "
            "or replace its LSTM with --listener_pretrained."
        )
    return config.replace(listeners=others + [x.replace(pretrained=source) for x in pretrained])
