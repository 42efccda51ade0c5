"""The named models."""

from collections.abc import Callable

from rsajax.config.registry import register
from rsajax.config.schema import Config, ListenerConfig, SpeakerConfig

type Suit = Callable[[Config], Config]

_BASE = ListenerConfig(epochs=40, optimizer="adamw", dropout=0.5, averaging=0.995)
_PURE = _BASE.replace(semantics="pure", learning_rate=4e-4, epochs=60)
_APPLIED = _PURE.replace(
    semantics="applied", epochs=90, weight_decay=0, sigma_start=0.02, embedding_start=0.4
)

_MEMBER = ListenerConfig(
    optimizer="adamw", schedule="linear", averaging=0.995, labels="agreed", recombination=0.15
)
_RELATING = _MEMBER.replace(
    head="relational",
    ngrams=True,
    echoes=3.0,
    width=128,
    epochs=7,
    batch_size=256,
    learning_rate=8e-3,
    dropout=0.3,
    weight_decay=0.1,
)
# It judges each color alone, which keeps the ensemble from assuming what contexts are like.
_PRETRAINED = _MEMBER.replace(
    encoder="bert", epochs=2, learning_rate=2e-3, dropout=0.1, batch_size=64, features="lab"
)


def _with(listener: ListenerConfig) -> Callable[[Suit], Config]:
    return lambda suit: suit(Config(listeners=(listener,), speaker=SpeakerConfig(epochs=10)))


register("model", "base")(_with(_BASE))
register("model", "base_clamped")(_with(_BASE.replace(semantics="clamped")))
register("model", "pure_indep")(_with(_PURE))
register("model", "pure_max")(_with(_PURE.replace(correlation="max")))
register("model", "applied_indep")(_with(_APPLIED))
register("model", "applied_max")(_with(_APPLIED.replace(correlation="max")))
register("model", "applied_correlated")(_with(_APPLIED.replace(correlation="similarity")))


@register("model", "untuned")
def _untuned() -> Config:
    """The paper's settings, whatever the corpus."""
    listener = ListenerConfig(epochs=40, optimizer="adadelta", learning_rate=0.2)
    return Config(listeners=(listener,), speaker=SpeakerConfig(epochs=10))


@register("model", "speaker_listener")
def _speaker_listener(suit: Suit) -> Config:
    speaker = SpeakerConfig(epochs=30, color_encoder="lstm")
    return suit(Config(listeners=(ListenerConfig(epochs=5),), speaker=speaker))


@register("model", "best")
def _best(suit: Suit) -> Config:
    listeners = (
        _RELATING,
        _RELATING.replace(features="lab"),
        _RELATING.replace(features="lab", width=160, dropout=0.4),
        _PRETRAINED,
    )
    speaker = SpeakerConfig(
        width=200,
        epochs=24,
        optimizer="adamw",
        learning_rate=7e-3,
        schedule="linear",
        dropout=0.5,
        weight_decay=0.3,
    )
    # As a set, like colors' alternatives would be fewer than a lone one's, which L2 would slight.
    dyad = {"seeds": 1, "copies": 2, "blend": True, "repeats": True}
    return suit(Config(listeners=listeners, speaker=speaker).replace(**dyad))


@register("model", "everyday")
def _everyday(suit: Suit) -> Config:
    """Its corpus is large, so a few epochs are many steps."""
    pace = {"learning_rate": 6e-3, "schedule": "linear", "batch_size": 256}
    listener = ListenerConfig(
        head="relational",
        ngrams=True,
        labels="agreed",
        width=128,
        epochs=6,
        optimizer="adamw",
        weight_decay=0.05,
        dropout=0.2,
    ).replace(**pace)
    speaker = SpeakerConfig(epochs=4).replace(**pace)
    return suit(Config(listeners=(listener,), speaker=speaker, seeds=1, beam_size=10))
