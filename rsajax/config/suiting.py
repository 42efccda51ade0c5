"""The presets' settings were chosen on single colors. These suit them to any other corpus."""

import dataclasses
import math

from rsajax.config.schema import Config, ListenerConfig, NetworkConfig, SpeakerConfig

_USUAL_ROUNDS = 8000  # the settings below were chosen on corpora of about this size
_ALTERNATIVES = 45  # of a round, however many referents it has


@dataclasses.dataclass(frozen=True, kw_only=True)
class Profile:
    """What settings depend on, of a corpus's training rounds."""

    rounds: int
    referents: float  # in a round, on average
    parts: int  # the most that a referent has
    are_colors: bool


def suit(config: Config, profile: Profile) -> Config:
    """The same model, to be trained as the corpus needs. On single colors nothing changes."""
    if profile.are_colors:
        return config
    # Talk of parts is scarce for what it has to teach, so an ensemble's members take their time.
    is_patient = profile.parts > 1 and len(config.listeners) > 1
    return config.replace(
        listeners=tuple(_listener(each, profile, is_patient) for each in config.listeners),
        speaker=_speaker(config.speaker, profile),
        repeats=False,
        beam_size=min(config.beam_size, math.ceil(_ALTERNATIVES / profile.referents)),
    )


def _listener(listener: ListenerConfig, profile: Profile, is_patient: bool) -> ListenerConfig:
    size = _size(listener, profile)
    listener = listener.replace(
        optimizer="adamw",
        schedule="linear",
        batch_size=64,
        averaging=0.99,
        recombination=1.0,
        echoes=0,
    )
    if profile.parts > 1:  # it would compare the means of the parts, which nobody describes
        head = "auto" if listener.head == "relational" else listener.head
        listener = listener.replace(comparison=False, head=head)
    if hasattr(listener, "pretrained"):
        return listener.replace(
            epochs=_epochs(4, size), learning_rate=2e-3, dropout=0.1, weight_decay=0.01
        )
    saturates = getattr(listener.parts["semantics"].code, "saturates", False)
    epochs, rate, dropout, decay = (20, 4e-3, 0.5, 0.3) if is_patient else (12, 5e-3, 0.4, 0.5)
    epochs, rate = (20, 2e-3) if saturates else (epochs, rate)
    return listener.replace(
        epochs=_epochs(epochs, size),
        learning_rate=rate,
        dropout=dropout,
        weight_decay=round(decay / max(1, size), 3),
        **{"ngrams": True} if hasattr(listener, "ngrams") else {},
    )


def _speaker(speaker: SpeakerConfig, profile: Profile) -> SpeakerConfig:
    return speaker.replace(
        epochs=_epochs(12, _size(speaker, profile)),
        optimizer="adamw",
        weight_decay=0.1,
        learning_rate=5e-3,
        schedule="linear",
        dropout=max(0.3, speaker.dropout),
        color_encoder="parts" if speaker.color_encoder == "set" else speaker.color_encoder,
    )


def _size(network: NetworkConfig, profile: Profile) -> float:
    return profile.rounds * network.share / _USUAL_ROUNDS


def _epochs(usual: int, size: float) -> int:
    """Four times the rounds take half the passes, within limits."""
    return round(usual * min(max(size**-0.5, 1 / 3), 3))
