"""The literal listener: an encoder, a head and a semantics, each a registered part."""

import inspect
from collections.abc import Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from rsajax.config import ListenerConfig, registry
from rsajax.data.batches import Array, Layout
from rsajax.data.tokens import Vocabulary
from rsajax.errors import UserError
from rsajax.networks.encoders import Encoded, PaddingReader, Reader
from rsajax.networks.layers import dense, drop, dropout_for, pooled
from rsajax.networks.semantics import Plain, Semantics
from rsajax.referents import Features


class Judgment(NamedTuple):
    scores: Array  # [..., S]: the head's
    log_probs: Array  # [..., S]: L0


class Listener(nn.Module):
    """L0(referent | utterance)."""

    encoder: nn.Module
    head: nn.Module
    semantics: Semantics
    compares: bool = False

    @nn.compact
    def __call__(
        self,
        tokens: jax.Array,
        layout: Layout,
        referents: Features,
        *,
        dropout: ArrayLike | None = None,
    ) -> Judgment:
        """Hears each of B utterances in G contexts, whose features are [B, G, S, P, F]."""
        summary, states = (drop(self, x, dropout) for x in self.encoder(tokens, layout, dropout))
        scores = self.head(
            Encoded(summary, states, layout), referents, **dropout_for(self.head, dropout)
        )
        present = referents.mask.any(axis=-1)
        if jnp.shape(scores) != present.shape:
            raise UserError(
                f"{type(self.head).__name__} gave the shape {list(jnp.shape(scores))}; a head "
                f"returns a score a referent, [B, G, S], here {list(present.shape)}."
            )
        if self.compares:
            scores += Comparison(name="comparison")(summary, pooled(referents), present)
        # What a head makes of an absent referent must reach neither values nor gradients.
        scores = jnp.where(present, scores, 0)
        return Judgment(scores, self.semantics(scores, present, referents))


class Comparison(nn.Module):
    """What an utterance says of a referent beside each of the others, as "the middle one" does."""

    width: int = 64

    @nn.compact
    def __call__(self, meaning: jax.Array, features: jax.Array, present: jax.Array) -> jax.Array:
        gain, shift, readout = jnp.split(dense(3 * self.width)(meaning)[:, None, None], 3, axis=-1)
        own, other = jnp.split(dense(2 * self.width)(features), 2, axis=-1)
        own, other = own * (1 + gain) + shift, other * (1 + gain)
        pairs = nn.relu(own[..., :, None, :] - other[..., None, :, :])
        rivals = present[..., None, :] & ~jnp.eye(present.shape[-1], dtype=bool)
        return jnp.sum(pairs.mean(axis=-2, where=rivals[..., None]) * readout, axis=-1)


def reader_of(
    config: ListenerConfig, vocabulary: Vocabulary, assets: Mapping[str, Any] | None = None
) -> Reader:
    facts = {"vocabulary": vocabulary, "vocabulary_size": len(vocabulary), "assets": assets}
    encoder = _build(config, "encoder", (Reader, nn.Module), width=config.width, **facts)
    return encoder if isinstance(encoder, Reader) else PaddingReader(vocabulary, encoder)


def semantics_of(config: ListenerConfig) -> Semantics:
    part = config.parts["semantics"]
    if not inspect.isclass(part.code):
        return Plain(part.code, tuple(_settings(config, part).items()))
    built = _build(config, "semantics", nn.Module)
    return built if isinstance(built, Semantics) else Plain(built)


def assemble(
    config: ListenerConfig,
    reader: Reader,
    *,
    parts: int,
    feature_size: int,
    are_colors: bool = True,
) -> Listener:
    """`parts` and `feature_size` are the P and F of the referents that it trains on."""
    facts = {"parts": parts, "feature_size": feature_size, "are_colors": are_colors}
    head = _build(config, "head", nn.Module, width=config.width, **facts)
    return Listener(reader.network, head, semantics_of(config), config.comparison)


def _settings(config: ListenerConfig, part: registry.Part) -> dict[str, Any]:
    return {name: getattr(config, name) for name in part.settings}


def _build(config: ListenerConfig, role: str, kinds: type | tuple[type, ...], **facts: Any) -> Any:
    """Calls a part with its settings, and those of the facts that it names."""
    part = config.parts[role]
    try:
        built = part.code(**part.arguments(**_settings(config, part), **facts))
    except TypeError as error:
        unless = f", unless it is one of {', '.join(facts)}" if facts else ""
        raise UserError(
            f"Cannot make the {role} {part.name!r} ({error}); give each of its parameters a "
            f"default{unless}."
        ) from error
    if not isinstance(built, kinds):
        raise UserError(f"The {role} {part.name!r} must be a Flax Linen module, or make one.")
    return built
