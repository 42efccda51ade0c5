"""One setting: what it means, and which values it takes."""

import dataclasses
import numbers
from typing import Any

from rsajax.errors import UserError

Value = bool | int | float | str


@dataclasses.dataclass(frozen=True)
class Setting:
    kind: type
    help: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    default: Value | None = None
    otherwise: str = ""  # what to do if no choice suits

    def check(self, name: str, value: object) -> Any:
        """The value, as a plain instance of the setting's type."""
        if self.choices and value not in self.choices:
            choices = ", ".join(self.choices)
            raise UserError(f"{name} cannot be {value!r}; choose from {choices}{self.otherwise}.")
        if self.kind in (int, float):
            low, high = self.limits or (-float("inf"), float("inf"))
            number = numbers.Integral if self.kind is int else numbers.Real
            if not (isinstance(value, number) and low <= float(value) <= high):
                noun = "a whole number" if self.kind is int else "a number"
                bounds = f" from {low} to {high}" if self.limits else ""
                raise UserError(f"{name} cannot be {value!r}; give {noun}{bounds}.")
        if self.kind is bool and value not in (True, False):
            raise UserError(f"{name} cannot be {value!r}; give True or False.")
        return self.kind(value)


def setting(
    default: Value, help: str = "", *choices: str, within: tuple[float, float] | None = None
) -> Setting:
    """A setting of its default's type.

    >>> setting(1.0, "How sharp the choice is.", within=(0, 10)).check("sharpness", 2)
    2.0
    """
    return Setting(type(default), help, choices, within, default)
