"""The settings of an experiment, each with its meaning and its allowed values.

A workdir files each network under a fingerprint of the fields that differ from their defaults, so
that a new field leaves old runs readable. Defaults here never change; presets carry the tuning.
"""

import dataclasses
import hashlib
import json
from typing import Any, Self

from rsajax.config.setting import Setting


def _setting(default: Any, help: str, *choices: str, within: Any = None) -> Any:
    setting = Setting(type(default), help, choices, within)
    return dataclasses.field(default=default, metadata={"setting": setting})


@dataclasses.dataclass(frozen=True, kw_only=True)
class _Settings:
    def __post_init__(self) -> None:
        for name, setting in self.settings().items():
            object.__setattr__(self, name, setting.check(name, getattr(self, name)))

    @classmethod
    def settings(cls) -> dict[str, Setting]:
        return {f.name: f.metadata["setting"] for f in dataclasses.fields(cls) if f.metadata}

    def essentials(self) -> dict[str, Any]:
        """The fields that differ from their defaults, as JSON. This is what identifies settings."""
        fields = {f.name: f.default for f in dataclasses.fields(self)}
        changed = {name: value for name, value in vars(self).items() if value != fields[name]}
        return json.loads(json.dumps(changed, default=_Settings.essentials))

    @property
    def fingerprint(self) -> str:
        text = json.dumps(self.essentials(), sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Training(_Settings):
    """How any network is trained."""

    epochs: int = _setting(10, "Passes over the data; the best on dev is kept.", within=(1, 10000))
    optimizer: str = _setting(
        "adam", "The update rule.", "adam", "adamw", "nadam", "adadelta", "adagrad"
    )
    learning_rate: float = _setting(1e-3, "The optimizer's step size.", within=(0, 1000))
    schedule: str = _setting(
        "constant", "A fixed rate, or a short rise and a linear fall.", "constant", "linear"
    )
    weight_decay: float = _setting(0.01, "Used by adamw alone.", within=(0, 100))
    dropout: float = _setting(0.0, "The share of units dropped.", within=(0, 0.99))
    averaging: float = _setting(
        0.0, "Decay of a running mean of the weights; 0 is none.", within=(0, 0.99999)
    )
    batch_size: int = _setting(128, "Rounds a step; fewer in a small corpus.", within=(1, 8192))


@dataclasses.dataclass(frozen=True, kw_only=True)
class NetworkConfig(Training):
    """What a listener and a speaker have in common."""

    width: int = _setting(100, "Size of the embeddings and the LSTM.", within=(1, 2048))
    features: str = _setting("fourier", "How a color is given.", "fourier", "rgb", "lab")
    memory: str = _setting(
        "none",
        "Replace the features by a memory of the color survey, or remember each game's rounds.",
        *("none", "survey", "game"),
    )
    share: float = _setting(1.0, "The share of the training rounds to use.", within=(1e-6, 1))
    glove: str = _setting("", "A file of GloVe vectors to start the embeddings from.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class ListenerConfig(NetworkConfig):
    semantics: str = _setting(
        "fuzzy", "How scores become a choice.", "fuzzy", "clamped", "pure", "applied"
    )
    correlation: str = _setting(
        "independent", "Of truth values, if pure or applied.", "independent", "max", "similarity"
    )
    sigma_start: float = _setting(1.0, "Σ starts at this times the identity.", within=(0, 100))
    embedding_start: float = _setting(
        0.1, "The standard deviation of the first word embeddings.", within=(0.001, 100)
    )
    labels: str = _setting(
        "target", "Learn the target, the click, or where they agree.", "target", "choice", "agreed"
    )
    ngrams: bool = _setting(False, "Add character 3- and 4-grams to the word embeddings.")
    comparison: bool = _setting(False, "Let each color's score depend on the other colors.")
    recombination: float = _setting(0.0, "Weight of new distractors in training.", within=(0, 10))
    recursion: float = _setting(
        0.0, "Train through RSA with this alpha; 0 trains L0 alone.", within=(0, 100)
    )
    pretrained: str = _setting("", "A BERT encoder's name or folder, in place of the LSTM.")


@dataclasses.dataclass(frozen=True, kw_only=True)
class SpeakerConfig(NetworkConfig):
    color_encoder: str = _setting(
        "set", "Sum the distractors, or read the colors with an LSTM.", "set", "lstm"
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config(_Settings):
    """An experiment. Each seed is a dyad: `copies` of each listener, and of the speaker."""

    model: str
    listeners: tuple[ListenerConfig, ...]
    speaker: SpeakerConfig
    seeds: int = _setting(10, "How many dyads to train.", within=(1, 10000))
    test: bool = _setting(True, "Score the test split too; --notest gives dev figures only.")
    beam_size: int = _setting(15, "Alternatives a color, for L2.", within=(1, 200))
    alpha: float = _setting(1.0, "The rationality of S1.", within=(0, 1000))
    copies: int = _setting(1, "Networks of each kind in a dyad's ensemble.", within=(1, 100))
    blend: bool = _setting(False, "Also blend L0, L1 and L2, with weights fitted on dev.")
    answer: str = _setting("target", "What counts as right.", "target", "choice")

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
        return dataclasses.asdict(self)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        networks: dict[str, Any] = {
            "listeners": tuple(ListenerConfig(**listener) for listener in fields["listeners"]),
            "speaker": SpeakerConfig(**fields["speaker"]),
        }
        return cls(**(fields | networks))
