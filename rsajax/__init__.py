"""Rational Speech Acts models of color reference games, on JAX and Flax."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rsajax.cli.runtime import set_up_jax
    from rsajax.runs.main_job import train
    from rsajax.runs.run import load

__all__ = ["load", "set_up_jax", "train"]

# Imported on first use, so that the pure math and `--help` need neither Flax nor Orbax.
_HOMES = {
    "load": "rsajax.runs.run",
    "set_up_jax": "rsajax.cli.runtime",
    "train": "rsajax.runs.main_job",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'rsajax' has no attribute {name!r}")
