"""The settings of an experiment. A workdir stores them whole, so any default may change."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from rsajax.config import registry
from rsajax.config.setting import Setting, Value, setting
from rsajax.errors import UserError


def _field(default: Value, help: str, *choices: str, within: Any = None) -> Any:
    metadata = {"setting": setting(default, help, *choices, within=within)}
    return dataclasses.field(default=default, metadata=metadata)


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Settings:
    def __post_init__(self) -> None:
        for name, each in _fields(type(self)).items():
            object.__setattr__(self, name, each.check(name, getattr(self, name)))

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        return _fields(cls)

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _fields(type(self))}

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.to_json())

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


def _fields(cls: type[_Settings]) -> dict[str, Setting]:
    return {f.name: f.metadata["setting"] for f in dataclasses.fields(cls) if f.metadata}


def fingerprint(content: Mapping[str, object]) -> str:
    """A short name for settings."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:12]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Training(_Settings):
    """How any network is trained."""

    epochs: int = _field(10, "Passes over the data; the best on dev is kept.", within=(1, 10000))
    optimizer: str = _field(
        "adam", "The update rule.", "adam", "adamw", "nadam", "adadelta", "adagrad"
    )
    learning_rate: float = _field(1e-3, "The optimizer's step size.", within=(0, 1000))
    schedule: str = _field(
        "constant", "A fixed rate, or a short rise and a linear fall.", "constant", "linear"
    )
    weight_decay: float = _field(0.01, "Used by adamw alone.", within=(0, 100))
    dropout: float = _field(0.0, "The share of units dropped.", within=(0, 0.99))
    averaging: float = _field(
        0.0, "Decay of a running mean of the weights; 0 is none.", within=(0, 0.99999)
    )
    batch_size: int = _field(128, "Rounds a step; fewer in a small corpus.", within=(1, 8192))


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkConfig(Training):
    """What a listener and a speaker have in common."""

    width: int = _field(100, "Size of the embeddings and the states.", within=(1, 2048))
    features: str = _field("fourier", "How a color is given.", "fourier", "rgb", "lab")
    memory: str = _field(
        "none",
        "Replace the features by a memory of the color survey, or remember each game's rounds.",
        *("none", "survey", "game"),
    )
    share: float = _field(1.0, "The share of the training rounds to use.", within=(1e-6, 1))
    glove: str = _field("", "A file of GloVe vectors to start the embeddings from.")


@dataclasses.dataclass(frozen=True, kw_only=True, init=False)
class ListenerConfig(NetworkConfig):
    """Its encoder, head and semantics are registered parts, whose own settings it takes too.

    >>> ListenerConfig(semantics="applied", correlation="max").correlation
    'max'
    """

    ROLES: ClassVar = ("encoder", "head", "semantics")

    encoder: str = _field("lstm", "What reads the utterance.")
    head: str = _field("auto", "What scores each referent.")
    semantics: str = _field("fuzzy", "How scores become a choice.")
    labels: str = _field(
        "target", "Learn the target, the click, or where they agree.", "target", "choice", "agreed"
    )
    comparison: bool = _field(False, "Let each referent's score depend on the others.")
    recombination: float = _field(0.0, "Weight of new distractors in training.", within=(0, 10))
    echoes: float = _field(
        0.0, "Generated rounds for each one of three colors, such as denials.", within=(0, 20)
    )
    recursion: float = _field(
        0.0, "Train through RSA with this alpha; 0 trains L0 alone.", within=(0, 100)
    )
    options: tuple[tuple[str, Value], ...] = ()  # all the settings of its parts

    def __init__(self, *, options: tuple[tuple[str, Value], ...] = (), **given: Any) -> None:
        fields = _fields(type(self))
        for name, each in fields.items():
            object.__setattr__(self, name, given.pop(name, each.default))
        self.__post_init__()
        given = dict(options) | given
        known = {k: v for part in self.parts.values() for k, v in part.needs.items()} | given
        values: dict[str, Value] = {}
        for part in self.parts.values():
            for name in part.settings.keys() & fields.keys():
                raise UserError(
                    f"The {part.role} {part.name!r} has a parameter {name}, and so has every "
                    "listener; rename the part's."
                )
            values |= part.values({name: known[name] for name in part.settings if name in known})
        for name in given.keys() - values.keys() - dict(options).keys():
            raise UserError(self._lacks(name))
        object.__setattr__(self, "options", tuple(sorted(values.items())))

    def __getattr__(self, name: str) -> Any:
        options = dict(vars(self).get("options", ()))
        if name not in options:
            raise AttributeError(f"Neither a listener nor any of its parts has {name!r}.")
        return options[name]

    def replace(self, **changes: Any) -> Self:
        """A new part keeps the old one's value for a setting only if both mean the same by it.

        What it needs of the other parts replaces their defaults, and not what was chosen.
        """
        old, kept = self.parts, dict(self.options)
        settings = [setting for part in old.values() for setting in part.settings.items()]
        chosen = {name for name, each in settings if kept[name] != each.default}
        for role in changes.keys() & self.ROLES:
            if (new := registry.lookup(role, changes[role])) is not old[role]:
                unlike = {x for x, each in new.settings.items() if (x, each) not in settings}
                for name in unlike | (new.needs.keys() - chosen):
                    kept.pop(name, None)
        return dataclasses.replace(self, **{"options": tuple(kept.items()), **changes})

    @property
    def parts(self) -> dict[str, registry.Part]:
        return {role: registry.lookup(role, getattr(self, role)) for role in self.ROLES}

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        """Its own, and those of every part that it could have."""
        found = _fields(cls)
        for role in cls.ROLES:
            choices = tuple(registry.parts(role))
            found[role] = dataclasses.replace(found[role], choices=choices, otherwise=registry.HINT)
        return found | {k: v for k, v in registry.settings(*cls.ROLES).items() if k not in found}

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | dict(self.options)

    def _lacks(self, name: str) -> str:
        for role in self.ROLES:
            if owners := [p.name for p in registry.parts(role).values() if name in p.settings]:
                return (
                    f"The {role} {getattr(self, role)!r} has no setting {name}; leave it out, or "
                    f"give listener_{role}={' or '.join(owners)}."
                )
        return f"A listener has no setting {name!r}; see rsajax train --help."


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpeakerConfig(NetworkConfig):
    color_encoder: str = _field(
        "set",
        "Sum the distractors, read the referents with an LSTM, or look at their parts.",
        *("set", "lstm", "parts"),
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config(_Settings):
    """An experiment. Each seed is a dyad: `copies` of each listener, and of the speaker."""

    model: str = "custom"
    listeners: tuple[ListenerConfig, ...]
    speaker: SpeakerConfig
    seeds: int = _field(10, "How many dyads to train.", within=(1, 10000))
    test: bool = _field(True, "Score the test split too; --notest gives dev figures only.")
    beam_size: int = _field(15, "Alternatives a referent, for L2.", within=(1, 200))
    alpha: float = _field(1.0, "The rationality of S1.", within=(0, 1000))
    repeats: bool = _field(False, "Count an alternative once for each referent that has it.")
    copies: int = _field(1, "Networks of each kind in a dyad's ensemble.", within=(1, 100))
    blend: bool = _field(False, "Also blend L0, L1 and L2, with weights fitted on dev.")
    answer: str = _field("target", "What counts as right.", "target", "choice")
    game_memory: str = _field(
        "content", "What remembers a game, under --memory=game.", "content", "nearest", "dnc"
    )
    joint: bool = _field(False, "Then train the speaker and the first listener on each other.")

    def __post_init__(self) -> None:
        super().__post_init__()
        listed = isinstance(self.listeners, list | tuple) and self.listeners
        if not (listed and all(isinstance(each, ListenerConfig) for each in self.listeners)):
            raise UserError("A Config's listeners are a list of one or more ListenerConfigs.")
        object.__setattr__(self, "listeners", tuple(self.listeners))

    @property
    def splits(self) -> tuple[str, ...]:
        return ("dev", "test") if self.test else ("dev",)

    @property
    def networks(self) -> tuple[NetworkConfig, ...]:
        return *self.listeners, self.speaker

    @property
    def remembers_games(self) -> bool:
        return any(listener.memory == "game" for listener in self.listeners)

    def network_seeds(self, seed: int) -> range:
        """The seeds of one dyad's copies."""
        return range(seed * self.copies, (seed + 1) * self.copies)

    def to_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "listeners": [listener.to_json() for listener in self.listeners],
            "speaker": self.speaker.to_json(),
            **super().to_json(),
        }

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        listeners = tuple(ListenerConfig(**listener) for listener in fields["listeners"])
        speaker = SpeakerConfig(**fields["speaker"])
        return cls(**{**fields, "listeners": listeners, "speaker": speaker})
