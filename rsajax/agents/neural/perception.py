"""What a network is given of the referents."""

import dataclasses
from typing import Any, Self

import jax
import jax.numpy as jnp
import numpy as np

from rsajax.compiling import in_chunks, inference
from rsajax.data.batches import Array, Enlarge
from rsajax.data.rounds import ABSENT, Rounds
from rsajax.data.tokens import Vocabulary
from rsajax.networks.color_memory import ColorMemory, Filled
from rsajax.referents import Features, Kind


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Scenes:
    """N contexts, with each referent's features kept once."""

    features: Features  # [M, P, F]; the last has no parts, and so is what ABSENT picks
    referents: Array  # int [N, S]

    def __len__(self) -> int:
        return len(self.referents)

    def __getitem__(self, rounds: Array) -> Features:
        """[..., S, P, F]."""
        return self.of(self.referents[rounds])

    def of(self, referents: Array) -> Features:
        return Features(self.features.values[referents], self.features.mask[referents])


@dataclasses.dataclass(frozen=True)
class Recollection:
    """A trained memory of the color survey, with its contents."""

    network: ColorMemory
    vocabulary: Vocabulary  # of the survey's names
    params: Any
    contents: Filled

    def read(self, features: np.ndarray) -> np.ndarray:
        """[M, F] to [M, V]."""
        return self._ask("read", features)

    def names(self, features: np.ndarray) -> list[str]:
        """What it calls the colors of these features."""
        return [self.vocabulary.decode(ids) for ids in self._ask("describe", features).tolist()]

    def rebuilt(self, features: np.ndarray) -> np.ndarray:
        """RGB [M, 3], as it rebuilds the colors from the names that it recalls."""
        return self._ask("rebuild", features)

    def wiped(self) -> Self:
        return self._holding(jnp.zeros_like(self.contents.values))

    def shuffled(self, seed: int) -> Self:
        """The same keys and values, paired at random."""
        return self._holding(np.random.default_rng(seed).permutation(self.contents.values))

    def _holding(self, values: Array) -> Self:
        return dataclasses.replace(self, contents=self.contents.replace(values=values))

    def _ask(self, method: str, features: np.ndarray) -> np.ndarray:
        def recall(chunk: np.ndarray) -> jax.Array:
            return _recall((self.network, method), self.params, self.contents, chunk)

        return in_chunks(recall, features, least=16, most=1024)


@dataclasses.dataclass(frozen=True)
class Perception:
    """A referent's features or, in their place, what a memory returns when keyed by them."""

    view: str
    memory: Recollection | None = None
    kind: Kind | None = None  # whose features to use, where the rounds' own may differ

    def __call__(self, rounds: Rounds, enlarge: Enlarge = int) -> Scenes:
        rounds = rounds.seen_by(self.kind) if self.kind else rounds
        shown = np.bincount(rounds.referents[rounds.present], minlength=len(rounds.catalog)) > 0
        values, mask = (each[shown] for each in rounds.catalog.features(self.view))
        if self.memory:
            values = self.memory.read(values[:, 0])[:, None]
        spare = enlarge(len(values) + 1) - len(values)
        values, mask = (
            np.concatenate([each, np.zeros((spare, *each.shape[1:]), each.dtype)])
            for each in (values, mask)
        )
        number = np.append(shown.cumsum(dtype=np.int32) - 1, np.int32(ABSENT))
        referents = np.full((enlarge(len(rounds)), rounds.present.shape[1]), ABSENT, np.int32)
        referents[: len(rounds)] = number[rounds.referents]
        return Scenes(Features(values, mask), referents)


@inference
def _recall(call: tuple[ColorMemory, str], params: Any, contents: Filled, features: Array) -> Any:
    network, method = call
    return network.apply({"params": params}, contents, features, method=method)
