"""Which of a game's names a user's function asks for."""

import difflib
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from rsajax import signatures
from rsajax.analysis.tables.labels import Value, unknown

_POSITIONAL = inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD
_VARIADIC = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD


class Call(NamedTuple):
    """A function that takes the values of `names`, in order."""

    function: Callable[..., Value]
    names: tuple[str, ...]


def bind(source: Value, known: Collection[str], own: Sequence[str], what: str) -> Call:
    """Matches a function's arguments to names. A string stands for its name's value.

    Leading arguments that match nothing, as in `lambda word, thing: ...`, take `own` in order.
    """
    if isinstance(source, str):
        if source not in known:
            raise unknown("name", source, known, f" for {what}")
        return Call(lambda value: value, (source,))
    if not callable(source):
        return Call(lambda: source, ())
    try:
        parameters = list(signatures.parameters(source).values())
    except ValueError:  # Some built-in functions have no signature.
        return Call(source, tuple(own))
    if parameters and parameters[0].kind is inspect.Parameter.VAR_POSITIONAL:
        return Call(source, tuple(own))

    written = [each.name for each in parameters]
    others = [name for name in known if name not in own]
    names, keywords = [], []
    for place, each in enumerate(parameters):
        optional = each.default is not each.empty or each.kind in _VARIADIC
        stands_in = place < len(own) and own[place] not in written and each.kind in _POSITIONAL
        if each.name in known:
            names.append(each.name)
        elif optional:
            continue
        elif stands_in and not difflib.get_close_matches(each.name, others, 1, 0.75):
            names.append(own[place])
        else:
            raise unknown("name", each.name, known, f" among the arguments of {what}")
        if each.kind not in _POSITIONAL or len(names) != place + 1:
            keywords.append(each.name)
    if not keywords:
        return Call(source, tuple(names))
    split = len(names) - len(keywords)

    def by_keyword(*values: Value) -> Value:
        return source(*values[:split], **dict(zip(keywords, values[split:], strict=True)))

    return Call(by_keyword, tuple(names))
