"""Rational Speech Acts on tables of natural logs, under `jit`, `vmap` and `grad`.

Every table is `[..., U, S]`, utterances by states: a listener sums to one over `S` and a speaker
over `U`. `-inf` is false, and a distribution with nothing to choose from is all `-inf`, so padding
with `-inf` changes nothing.
"""

from rsajax.rsa.agents import (
    literal_listener,
    literal_speaker,
    pragmatic_listener,
    pragmatic_speaker,
)
from rsajax.rsa.conventions import update_belief
from rsajax.rsa.logspace import marginalize, normalize, safe_log, weigh
from rsajax.rsa.meanings import exceeds, tabulate
from rsajax.rsa.recursion import FixedPoint, Levels, fixed_point, levels, recurse
from rsajax.rsa.uncertainty import joint_listener, project, uncertain_speaker
from rsajax.rsa.word_by_word import Incremental, incremental

__all__ = [
    "FixedPoint",
    "Incremental",
    "Levels",
    "exceeds",
    "fixed_point",
    "incremental",
    "joint_listener",
    "levels",
    "literal_listener",
    "literal_speaker",
    "marginalize",
    "normalize",
    "pragmatic_listener",
    "pragmatic_speaker",
    "project",
    "recurse",
    "safe_log",
    "tabulate",
    "uncertain_speaker",
    "update_belief",
    "weigh",
]
