"""A model's free parameter: its bounds, where a search starts, and its prior."""

import dataclasses
import math
from typing import Any

from rsajax.errors import UserError
from rsajax.rsa.sums import Numbers, namespace


@dataclasses.dataclass(frozen=True)
class Free:
    """A number to be fitted.

    Attributes:
        low: The least it may be.
        high: The most it may be.
        start: Its value until it is fitted. By default the middle of two bounds, 1 inside a single
            bound, or 0.
        prior: A NumPyro distribution, for a posterior. By default uniform between two bounds.
        by_participant: Gives each participant a value of their own, drawn around a shared one.

    >>> Free(0, 1).initial, Free(0).initial, Free().initial
    (0.5, 1.0, 0.0)
    """

    low: float = -math.inf
    high: float = math.inf
    _: dataclasses.KW_ONLY
    start: float | None = None
    prior: Any = None
    by_participant: bool = False

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise UserError(f"Free({self.low}, {self.high}) is empty: give the lower bound first.")
        if not self.low <= self.initial <= self.high:
            raise UserError(f"The start {self.start} is out of bounds: move it, or widen them.")

    @property
    def initial(self) -> float:
        if self.start is not None:
            return float(self.start)
        guesses = (self.low + self.high) / 2, self.low + 1, self.high - 1, 0
        return float(next(filter(math.isfinite, guesses)))

    def moved(self, value: Numbers, distance: Numbers) -> Numbers:
        """Moves a value on the scale that has no bounds: log odds between two, a log past one."""
        low, high, factor = self.low, self.high, namespace(value, distance).exp(distance)
        if math.isfinite(high - low):
            above = (value - low) * factor
            return low + (high - low) * above / (above + high - value)
        if math.isfinite(bound := min(low, high, key=abs)):
            return bound + (value - bound) * factor
        return value + distance
