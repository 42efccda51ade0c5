"""Compiled programs on fixed shapes and in float32, so that a few serve any input."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np


def on_accelerator() -> bool:
    """A CPU wants work that fits its cache; a GPU or TPU wants few, large launches."""
    return jax.default_backend() != "cpu"


def in_float32[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Keeps a function's results the same where the caller has turned on `jax_enable_x64`."""

    @functools.wraps(function)
    def single(*args: P.args, **options: P.kwargs) -> R:
        with jax.enable_x64(False):
            return function(*args, **options)

    return single


def inference[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compiles a function whose first argument is static, with products in full float32.

    GPUs and TPUs otherwise round them, which flips about 0.1% of close choices.
    """

    @functools.wraps(function)
    def precise(*args: P.args, **options: P.kwargs) -> R:
        with jax.default_matmul_precision("highest"):
            return function(*args, **options)

    return in_float32(jax.jit(precise, static_argnums=0))


def round_up(count: int) -> int:
    """The next of 48, 64, 96, 128, ... that holds `count`. 48 holds any round's alternatives."""
    power = 1 << (max(count, 48) - 1).bit_length()
    return power * 3 // 4 if power * 3 // 4 >= count else power


def in_chunks(function: Callable[..., Any], *arrays: Any, least: int, most: int) -> Any:
    """Applies a function of independent rows to padded chunks, and joins the results in NumPy."""
    count = len(arrays[0])
    size = least
    while size < count:
        size *= 4
    size = min(size, most)
    chunks = []
    for start in range(0, count, size):
        rows = np.arange(start, start + size).clip(max=count - 1)
        chunks.append(function(*(array[rows] for array in arrays)))
        if not on_accelerator():  # where a queue of these would hold up the other threads' calls
            jax.block_until_ready(chunks[-1])
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *chunks)
