"""Rational Speech Acts models of reference games, on JAX and Flax."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rsajax.cli.runtime import set_up_jax
    from rsajax.config.registry import register
    from rsajax.runs.run import load
    from rsajax.runs.training import train

__all__ = ["load", "register", "set_up_jax", "train"]

# Imported on first use, so that the pure math and `--help` need no Flax.
_HOMES = {
    "load": "rsajax.runs.run",
    "register": "rsajax.config.registry",
    "set_up_jax": "rsajax.cli.runtime",
    "train": "rsajax.runs.training",
}
_NAMESPACES = ("agents", "colors", "config", "metrics", "referents", "rsa", "scoring", "truth")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    if name in _NAMESPACES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module 'rsajax' has no attribute {name!r}")
