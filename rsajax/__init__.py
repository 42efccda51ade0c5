"""Rational Speech Acts models of reference games, on JAX and Flax."""

import importlib
from types import ModuleType

# Lazy, so that the pure math and `--help` need no Flax.
lazy from rsajax.cli.runtime import set_up_jax
lazy from rsajax.config.registry import register
lazy from rsajax.runs.run import load
lazy from rsajax.runs.training import train

__all__ = ["load", "register", "set_up_jax", "train"]

_NAMESPACES = ("agents", "colors", "config", "metrics", "referents", "rsa", "scoring", "truth")


def __getattr__(name: str) -> ModuleType:
    if name in _NAMESPACES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module 'rsajax' has no attribute {name!r}")
