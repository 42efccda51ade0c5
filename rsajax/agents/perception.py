"""What a network is given of a color."""

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from rsajax import colors
from rsajax.agents.shapes import in_chunks, inference
from rsajax.data.tokens import Vocabulary
from rsajax.networks.color_memory import ColorMemory, Filled


def _lab_waves(rgb: jax.Array) -> jax.Array:
    """Fourier features of CIELAB, with the sRGB gamut scaled to about 0-1."""
    return colors.fourier(
        (colors.rgb_to_lab(rgb) + jnp.array([0, 87, 108])) / jnp.array([100, 186, 203])
    )


FEATURES: dict[str, Callable[[jax.Array], jax.Array]] = {
    "fourier": colors.fourier,
    "rgb": lambda rgb: rgb,
    "lab": _lab_waves,
}


@dataclasses.dataclass(frozen=True)
class Recollection:
    """A trained memory of the color survey, with its contents."""

    network: ColorMemory
    vocabulary: Vocabulary  # of the survey's names
    params: Any
    contents: Filled


@dataclasses.dataclass(frozen=True)
class Perception:
    """A color's features or, in their place, what a memory returns when keyed by them."""

    features: str
    memory: Recollection | None = None

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """[..., 3] in 0-1 -> [..., F]."""
        rows = in_chunks(self._perceive, rgb.reshape(-1, 3), least=16, most=16384)
        return rows.reshape(*rgb.shape[:-1], -1)

    def _perceive(self, rgb: np.ndarray) -> jax.Array:
        features = _features(self.features, rgb)
        if self.memory is None:
            return features
        return _recall(self.memory.network, self.memory.params, self.memory.contents, features)


@inference
def _features(name: str, rgb: jax.Array) -> jax.Array:
    return FEATURES[name](rgb)


@inference
def _recall(network: ColorMemory, params: Any, contents: Filled, features: jax.Array) -> Any:
    return network.apply({"params": params}, contents, features, method="read")
