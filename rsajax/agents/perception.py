"""What a network is given of a color."""

import dataclasses
from collections.abc import Callable
from typing import Any, Self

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

    def wiped(self) -> Self:
        return self._holding(jnp.zeros_like(self.contents.values))

    def shuffled(self, seed: int) -> Self:
        """The same keys and values, paired at random."""
        return self._holding(np.random.default_rng(seed).permutation(self.contents.values))

    def _holding(self, values: Any) -> Self:
        return dataclasses.replace(self, contents=self.contents.replace(values=values))


@dataclasses.dataclass(frozen=True)
class Perception:
    """A color's features or, in their place, what a memory returns when keyed by them."""

    features: str
    memory: Recollection | None = None

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """[..., 3] in 0-1 -> [..., F]."""
        if self.memory:
            return self._ask("read", rgb)
        rows = _in_chunks(lambda chunk: _features(self.features, chunk), rgb.reshape(-1, 3))
        return rows.reshape(*rgb.shape[:-1], -1)

    def names(self, rgb: np.ndarray) -> list[str]:
        """What the memory calls colors [N, 3]."""
        assert self.memory
        return [self.memory.vocabulary.decode(ids) for ids in self._ask("describe", rgb).tolist()]

    def rebuilt(self, rgb: np.ndarray) -> np.ndarray:
        """The colors [..., 3] as the memory rebuilds them from the names that it recalls."""
        return self._ask("rebuild", rgb)

    def _ask(self, method: str, rgb: np.ndarray) -> np.ndarray:
        """A read weighs every slot, so each distinct color is read once."""
        assert self.memory
        call, stored = (self.memory.network, method), (self.memory.params, self.memory.contents)
        rows = np.ascontiguousarray(rgb, np.float32).reshape(-1, 3)
        _, first, index = np.unique(rows.view("V12"), return_index=True, return_inverse=True)
        answers = _in_chunks(
            lambda chunk: _recall(call, *stored, _features(self.features, chunk)), rows[first], 1024
        )
        return answers[index.reshape(rgb.shape[:-1])]


def _in_chunks(function: Callable[..., Any], rgb: np.ndarray, most: int = 16384) -> np.ndarray:
    return in_chunks(function, rgb, least=16, most=most)


@inference
def _features(name: str, rgb: jax.Array) -> jax.Array:
    return FEATURES[name](rgb)


@inference
def _recall(call: tuple[ColorMemory, str], params: Any, contents: Filled, features: Any) -> Any:
    network, method = call
    return network.apply({"params": params}, contents, features, method=method)
