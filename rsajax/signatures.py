"""The parameters of other people's functions."""

import annotationlib
import inspect
from collections.abc import Callable, Mapping
from typing import Any


def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Annotations stay text, since they may name what only a type checker imports.

    >>> def meaning(word: Undefined, scale: float = 1): ...
    >>> [each.annotation for each in parameters(meaning).values()]
    ['Undefined', 'float']
    """
    return inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters
