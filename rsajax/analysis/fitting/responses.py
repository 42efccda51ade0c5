"""How a model's probabilities become a response: a choice, a slider's position, or bets."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array
from jax.scipy import special, stats

from rsajax.analysis.free import Free
from rsajax.analysis.tables.labels import Value, unknown
from rsajax.errors import UserError
from rsajax.rsa.sums import ORDINARY, Numbers, namespace


class Offered(NamedTuple):
    """What the model says of some trials."""

    log_options: Numbers  # [R, O] log probabilities of all the options
    picked: Numbers  # [R, C] int: the options that a response is about; -1 if not on offer
    amounts: Numbers  # [R, O]: the options themselves, where they are numbers

    @property
    def log_picked(self) -> Numbers:
        xp = namespace(self.log_options, self.picked)
        return xp.where(
            self.picked < 0, -np.inf, xp.take_along_axis(self.log_options, self.picked, -1)
        )


class Choice:
    """One option is picked, with the model's probability."""

    params: Mapping[str, Value] = {}

    def read(self, trials: pd.DataFrame) -> np.ndarray:
        return np.ones((len(trials), 1))

    def log_likelihood(self, offered: Offered, values: Array, params: Value) -> Array:
        return offered.log_picked[:, 0]


@dataclasses.dataclass(frozen=True)
class Slider:
    """A rating: the model's prediction plus normal noise, piled up at the slider's two ends.

    A task that names an option predicts its probability, stretched from `low` to `high`. One that
    names none predicts the mean of a numeric variable.

    Attributes:
        column: The ratings.
        noise: Their standard deviation, in the same units. By default a parameter, "noise".
    """

    column: str
    low: float = 0.0
    high: float = 1.0
    noise: float | Free | None = None

    @property
    def params(self) -> Mapping[str, Value]:
        span = self.high - self.low
        return {"noise": Free(0, 2 * span, start=span / 4) if self.noise is None else self.noise}

    def read(self, trials: pd.DataFrame) -> np.ndarray:
        ratings = numbers_in(trials, self.column)
        for row in np.flatnonzero(~((ratings >= self.low) & (ratings <= self.high)))[:1]:
            raise UserError(
                f"Row {trials.index[row]} has {ratings[row]} for {self.column}, which is not from "
                f"{self.low} to {self.high}: give Slider its ends, and drop rows with no rating."
            )
        return ratings[:, None]

    def expect(self, offered: Offered) -> Numbers:
        xp = namespace(offered.log_options)
        if offered.picked.shape[1]:
            return self.low + (self.high - self.low) * xp.exp(offered.log_picked)
        return (xp.exp(offered.log_options) * offered.amounts).sum(-1, keepdims=True)

    def log_likelihood(self, offered: Offered, values: Array, params: Value) -> Array:
        rating, noise = values[:, 0], params["noise"]
        miss = (rating - self.expect(offered)[:, 0]) / noise
        beyond = special.log_ndtr(jnp.where(rating <= self.low, miss, -miss))
        inside = (rating > self.low) & (rating < self.high)
        return jnp.where(inside, stats.norm.logpdf(miss) - jnp.log(noise), beyond)

    def draw(self, offered: Offered, params: Value, random: np.random.Generator) -> Mapping:
        ratings = random.normal(self.expect(offered)[:, 0], params["noise"])
        return {self.column: ratings.clip(self.low, self.high)}


@dataclasses.dataclass(frozen=True)
class Bets:
    """A stake shared among options: Dirichlet-multinomial, so that bets of nothing are allowed.

    Attributes:
        columns: For each option, the column of its bets. An empty cell is 0.
        total: The chips that each trial's bets are scaled to.
        concentration: How closely bets follow the model. By default a parameter of that name.
    """

    columns: Mapping[Value, str]
    total: int = 100
    concentration: float | Free | None = None

    @property
    def params(self) -> Mapping[str, Value]:
        free = Free(0, 100 * self.total, start=5)
        return {"concentration": free if self.concentration is None else self.concentration}

    def read(self, trials: pd.DataFrame) -> np.ndarray:
        bets = np.column_stack([numbers_in(trials, name) for name in self.columns.values()])
        bets = np.where(np.isnan(bets), 0, bets)
        totals = bets.sum(1, keepdims=True)
        for row in np.flatnonzero((bets < 0).any(1) | (totals[:, 0] == 0))[:1]:
            raise UserError(f"Row {trials.index[row]} has a negative bet, or none: drop that row.")
        return self.total * bets / totals

    def expect(self, offered: Offered) -> Numbers:
        shares = ORDINARY.normalize(offered.log_picked, -1)
        return self.total * namespace(shares).exp(shares)

    def log_likelihood(self, offered: Offered, values: Array, params: Value) -> Array:
        strength, gamma = params["concentration"], special.gammaln
        each = jnp.maximum(strength * self.expect(offered) / self.total, 1e-15)
        terms = gamma(values + each) - gamma(each) - gamma(values + 1)
        terms = jnp.where(values > 0, jnp.where(offered.log_picked == -np.inf, -np.inf, terms), 0)
        return (
            terms.sum(-1) + gamma(self.total + 1.0) + gamma(strength) - gamma(strength + self.total)
        )

    def draw(self, offered: Offered, params: Value, random: np.random.Generator) -> Mapping:
        each = params["concentration"] * self.expect(offered) / self.total
        bets = np.array([random.multinomial(self.total, random.dirichlet(row)) for row in each])
        return dict(zip(self.columns.values(), bets.T, strict=True))


def numbers_in(trials: pd.DataFrame, name: str) -> np.ndarray:
    from_text = pd.to_numeric(column(trials, name), errors="coerce")
    for row in np.flatnonzero(from_text.isna() & trials[name].notna())[:1]:
        raise UserError(
            f"Row {trials.index[row]} has {trials[name].iloc[row]!r} for {name}: give a number."
        )
    return from_text.to_numpy(float, na_value=np.nan)


def column(trials: pd.DataFrame, name: str) -> pd.Series:
    if name not in trials.columns:
        raise unknown("column", name, trials.columns)
    return trials[name]
