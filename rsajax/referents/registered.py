"""Kinds by their registered names, which is how flags ask for them and workdirs hold them."""

import copy
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from rsajax.config import registry
from rsajax.errors import UserError
from rsajax.referents.kind import Kind, class_path

PREFIX = "referents_"  # of a kind's settings, among a run's


def create(name: str, settings: Mapping[str, object] | None = None) -> Kind:
    part = registry.lookup("referents", name)
    kind = part.code(**part.values(settings or {}, prefix=PREFIX))
    if not isinstance(kind, Kind):
        raise UserError(f"The referents {name!r} must be a subclass of rsajax.referents.Kind.")
    return kind


def configured(kind: Kind, settings: Mapping[str, object]) -> Kind:
    """The kind with some of its settings changed."""
    if not settings:
        return kind
    values = _part(kind).values(settings, prefix=PREFIX)
    changes = {name: values[name] for name in settings}
    if dataclasses.is_dataclass(kind):
        return dataclasses.replace(kind, **changes)
    changed = copy.copy(kind)
    vars(changed).update(changes)
    return changed


def describe(kind: Kind) -> dict[str, Any]:
    """JSON that, with `kind.state()`, is all that `restore` needs.

    >>> describe(create("colors"))
    {'kind': 'colors', 'settings': {}}
    """
    part = _part(kind)
    if missing := [name for name in part.settings if not hasattr(kind, name)]:
        raise UserError(
            f"{type(kind).__name__} must keep its setting {missing[0]} as self.{missing[0]}, so "
            "that a run can store it; a dataclass does."
        )
    settings = {name: getattr(kind, name) for name in part.settings}
    return {"kind": part.name, "settings": part.values(settings, prefix=PREFIX)}


def restore(description: Mapping[str, Any], state: Mapping[str, np.ndarray]) -> Kind:
    return create(description["kind"], description["settings"]).restored(state)


def _part(kind: Kind) -> registry.Part:
    for part in reversed(list(registry.parts("referents").values())):
        source: Any = part.source
        if (source if isinstance(source, str) else class_path(source)) == class_path(type(kind)):
            return part
    raise UserError(
        f"{type(kind).__name__} is not registered, so no run could name it; put "
        '@rsajax.register("referents", "NAME") above the class.'
    )
