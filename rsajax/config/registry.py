"""Parts by role and name. Configs and workdirs hold the names, and never the code."""

import contextlib
import dataclasses
import functools
import json
import pkgutil
import re
from collections.abc import Callable, Mapping
from typing import Any

from rsajax import signatures
from rsajax.config.setting import Setting, Value, setting
from rsajax.errors import UserError

ROLES = ("semantics", "encoder", "head", "referents", "corpus", "model")
# The parameters that a listener fills in, which are thus no settings of the part's own.
FILLED = {
    "encoder": ("width", "vocabulary", "vocabulary_size", "assets"),
    "head": ("width", "parts", "feature_size", "are_colors"),
}
HINT = ", or import the module that registers it (a command takes --plugins=MODULE)"

type Source = Callable[..., Any] | str


@dataclasses.dataclass(frozen=True, eq=False)
class Part:
    role: str
    name: str
    source: Source
    settings: Mapping[str, Setting]
    needs: Mapping[str, Value]  # other defaults for the settings of the parts beside it

    @functools.cached_property
    def code(self) -> Callable[..., Any]:
        return pkgutil.resolve_name(self.source) if isinstance(self.source, str) else self.source

    @property
    def is_built_in(self) -> bool:
        module = getattr(self.source, "__module__", str(self.source))
        return module.startswith("rsajax.")

    def values(self, given: Mapping[str, object], *, prefix: str = "") -> dict[str, Value]:
        """All the part's settings: those given, checked, and the defaults of the rest."""
        for name in sorted(given.keys() - self.settings.keys()):
            known = ", ".join(prefix + each for each in self.settings) or "none"
            raise UserError(
                f"The {self.role} {self.name!r} has no setting {prefix}{name}; it has {known}."
            )
        return {
            name: each.check(prefix + name, _read(given.get(name, each.default), each.kind))
            for name, each in self.settings.items()
        }

    def arguments(self, **available: object) -> dict[str, Any]:
        """Those of the available values that the part's code asks for by name."""
        wanted = signatures.parameters(self.code)
        return {name: value for name, value in available.items() if name in wanted}


_parts: dict[str, dict[str, Part]] = {role: {} for role in ROLES}


def register[T: Source](
    role: str, name: str, /, *, needs: Mapping[str, Value] | None = None, **settings: Setting
) -> Callable[[T], T]:
    """A decorator that files a function or a class under a name, for configs and flags to use.

    The part's settings are its parameters whose defaults are numbers, words or booleans.
    `settings` may describe them further. A part may also be given as "module:name", which is
    imported when it is first used; all its settings must then be described. `needs` gives other
    defaults to the settings of the listener's other parts, where they have those settings.

    >>> @register("semantics", "doubled")
    ... def doubled(scores, present, *, power=2.0): ...
    >>> lookup("semantics", "doubled").values({"power": 3})
    {'power': 3.0}
    """
    if role not in ROLES:
        raise UserError(f"There is no role {role!r}; choose from {', '.join(ROLES)}.")
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w-]*", name)):
        raise UserError(f"A part cannot be named {name!r}; use letters, digits, _ and -.")

    def add(source: T) -> T:
        if not (callable(source) or isinstance(source, str)):
            raise UserError(f"Register the {role} {name!r} as a function or a class that makes it.")
        # A user's own part may be replaced, as when a notebook's cell is run again.
        if name in _parts[role] and _parts[role][name].is_built_in:
            raise UserError(f"The {role} {name!r} comes with rsajax; choose another name.")
        own = {} if isinstance(source, str) else _defaults(source)
        own = {key: each for key, each in own.items() if key not in FILLED.get(role, ())}
        _parts[role][name] = Part(role, name, source, own | settings, dict(needs or {}))
        return source

    return add


def lookup(role: str, name: object) -> Part:
    if not isinstance(name, str) or name not in _parts[role]:
        raise UserError(
            f"No {role} named {name!r} is registered; choose from {', '.join(_parts[role])}{HINT}."
        )
    return _parts[role][name]


def parts(role: str) -> Mapping[str, Part]:
    return _parts[role]


def settings(*roles: str, prefix: str = "") -> dict[str, Setting]:
    """The settings of all the parts in these roles. Each one's help says whose it is."""
    owners: dict[str, list[Part]] = {}
    for part in (part for role in roles for part in _parts[role].values()):
        for name in part.settings:
            owners.setdefault(name, []).append(part)
    found = {}
    for name, sharing in owners.items():
        first, *others = (part.settings[name] for part in sharing)
        if any(other != first for other in others):  # the part that is chosen will check the value
            agree = all(other.kind is first.kind for other in others)
            first = Setting(first.kind if agree else str, first.help)
        whose = ", ".join(part.name for part in sharing)
        found[prefix + name] = dataclasses.replace(first, help=f"({whose}) {first.help}")
    return found


def _read(value: object, kind: type) -> object:
    """A setting comes as text where parts that share its name give it different types."""
    if isinstance(value, str) and kind is not str:
        with contextlib.suppress(ValueError):
            return json.loads(value.lower())
    return value


def _defaults(code: Callable[..., Any]) -> dict[str, Setting]:
    found = {}
    for name, parameter in signatures.parameters(code).items():
        if isinstance(default := parameter.default, Value):
            is_real = parameter.annotation in (float, "float")
            found[name] = setting(float(default) if is_real else default, f"{default} by default.")
    return found
