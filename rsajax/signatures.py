"""The parameters of other people's functions."""

import annotationlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """An annotation may name what only a type checker imports.

    >>> def meaning(word: Undefined, scale: float = 1): ...
    >>> parameters(meaning)["scale"].annotation
    <class 'float'>
    """
    return inspect.signature(function, annotation_format=annotationlib.Format.FORWARDREF).parameters
