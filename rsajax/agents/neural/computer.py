"""A trained DNC as the memory of a game."""

import dataclasses
import functools
import hashlib
from typing import Any

import jax
import numpy as np

from rsajax.agents.remembering.history import Turn
from rsajax.agents.remembering.keys import Keys
from rsajax.compiling import in_float32, inference
from rsajax.networks import game_computer
from rsajax.networks.dnc import State
from rsajax.networks.game_computer import KEY_SIZE, NAME_SIZE, GameComputer, Step


@dataclasses.dataclass(frozen=True)
class Computer:
    keys: Keys
    params: Any = None
    usual_weights = (1.0,)

    def empty(self) -> _Notes:
        return _Notes(self, _initial_state())

    def key(self, text: str) -> np.ndarray:
        """[KEY_SIZE]: a random projection of the text's pieces."""
        key = np.zeros(KEY_SIZE, np.float32)
        for piece, weight in self.keys(text).items():
            key += weight**0.5 * _signs(piece.encode(errors="replace"), KEY_SIZE)
        return key / max(float(np.linalg.norm(key)), 1e-6)

    def referents(self, turn: Turn) -> np.ndarray:
        """[S, NAME_SIZE + F + 1]. The last number is there because names have no features."""
        names = np.array([_signs(identity, NAME_SIZE) for identity in turn.referents])
        return np.hstack([names, turn.features, np.zeros((len(names), 1))], dtype=np.float32)


@dataclasses.dataclass
class _Notes:
    """A round reaches the memory in the next round's step, when its target is known."""

    computer: Computer
    state: State
    last: tuple[np.ndarray, np.ndarray] | None = None  # a key and a target
    tried: tuple[str, State, jax.Array] | None = None  # so that a write repeats no read's step

    def read(self, turn: Turn) -> np.ndarray:
        return (self.computer.referents(turn) @ np.asarray(self._step(turn)[1]))[None]

    def write(self, turn: Turn) -> None:
        self.state, self.tried = self._step(turn)[0], None
        self.last = self.computer.key(turn.text), self.computer.referents(turn)[0]

    def _step(self, turn: Turn) -> tuple[State, jax.Array]:
        if self.tried is None or self.tried[0] != turn.text:
            key = self.computer.key(turn.text)
            last = self.last or (0 * key, 0 * self.computer.referents(turn)[0])
            state, query = _step(GameComputer(), self.computer.params, self.state, Step(key, *last))
            self.tried = turn.text, state, query
        return self.tried[1:]


_initial_state = functools.cache(in_float32(game_computer.initial_state))


@functools.lru_cache(2**15)
def _signs(name: bytes, size: int) -> np.ndarray:
    """A unit vector that is the same on any machine."""
    bits = np.unpackbits(np.frombuffer(hashlib.sha256(name).digest(), np.uint8))[:size]
    return (2 * bits.astype(np.float32) - 1) / size**0.5


@inference
def _step(network: GameComputer, params: Any, state: State, step: Step) -> Any:
    return network.apply({"params": params}, state, step)
