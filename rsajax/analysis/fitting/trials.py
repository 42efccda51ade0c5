"""Maximum likelihood fits to a table of trials, their uncertainty, and comparisons among them."""

import functools
import math
import warnings
from collections.abc import Mapping

import jax
import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from rsajax.analysis.fitting import resampling
from rsajax.analysis.fitting.search import Peak
from rsajax.analysis.fitting.study import Study, Tasks, Trials
from rsajax.analysis.tables.labels import Value
from rsajax.analysis.tables.pictures import predicted_against_observed, r_squared
from rsajax.errors import UserError

_FEWEST_PARTICIPANTS = 5  # to resample
_MOST_FINENESS = 16


def fit_trials(
    task: Tasks,
    trials: Trials,
    *,
    participant: str | None = None,
    starts: int = 4,
    max_steps: int = 1000,
) -> TrialFit:
    """Finds the free parameters that make the trials likeliest. Their priors play no part.

    Args:
        task: A `Production` or an `Interpretation`; or a dict of them, which share parameters.
        trials: A DataFrame with a row for each trial; or a dict of them, with the same keys.
        participant: The column that says who responded. By default "participant", if there is one.
        starts: How many searches to run: from the parameters' starts, then from points around.
        max_steps: A fit that has not converged by then warns.
    """
    study = Study(task, trials, participant)
    study.check_start()
    population, random = study.population, np.random.default_rng(0)
    first = population.space.inside(population.space.start)
    around = [*zip(population.free.values(), first, strict=True)]
    others = [
        np.array([free.moved(x, random.normal()) for free, x in around]) for _ in range(starts - 1)
    ]
    peak = study.likelihood(study.sizes).climb([first, *others], max_steps)
    while (coarse := _is_coarse(study, peak)) and study.fineness < _MOST_FINENESS:
        study.fineness *= 4
        peak = study.likelihood(study.sizes).climb([peak.point], max_steps)
    trouble = peak.trouble(population.space, max_steps)
    if coarse and not trouble:
        trouble = (
            "Participants' effects are too many and too sharp to integrate over: let fewer "
            "parameters differ by participant, or take a posterior."
        )
    if trouble:
        warnings.warn(trouble, stacklevel=2)
    return TrialFit(study, peak, trouble, max_steps)


class TrialFit:
    """The result of `fit_trials`.

    Attributes:
        params: Every parameter's value, as declared; a typical participant's, if they differ.
        estimates: A Series of the free ones, and of the spreads among participants.
        log_likelihood: In nats, with participants' effects integrated out.
        aic: Akaike's criterion. Lower is better.
        bic: Schwarz's, counting each response.
        converged: Whether this is the one finite maximum nearby.
        trouble: Why not, otherwise.
    """

    def __init__(self, study: Study, peak: Peak, trouble: str | None, max_steps: int) -> None:
        self._study, self._peak, self._max_steps = study, peak, max_steps
        population, count = study.population, len(peak.point)
        typical = population.params(peak.point, np.zeros(len(population.varying)))
        self.params = jax.tree.map(lambda x: x.item() if isinstance(x, np.generic) else x, typical)
        self.estimates = pd.Series(peak.point, list(population.free), name="estimate")
        self.log_likelihood = peak.log_likelihood
        self.converged = not trouble
        self.trouble = trouble
        self.aic = 2 * count - 2 * peak.log_likelihood
        self.bic = count * math.log(study.responses) - 2 * peak.log_likelihood

    def __repr__(self) -> str:
        estimates = "".join(f"{name}={value:.4g}, " for name, value in self.estimates.items())
        verdict = f"log_likelihood={self.log_likelihood:.2f}, converged={self.converged}"
        return f"TrialFit({estimates}{verdict})"

    @functools.cached_property
    def predictions(self) -> pd.DataFrame:
        """Predicted beside observed, with a row for each option in each condition."""
        population, designs = self._study.population, self._study.designs
        nodes, log_chances = population.nodes(1)
        params = [population.params(self._peak.point, node) for node in nodes]
        tables = {name: each.summary(params, np.exp(log_chances)) for name, each in designs.items()}
        return tables[None] if None in tables else pd.concat(tables, names=["task", None])

    @property
    def r2(self) -> float:
        """The squared correlation between predicted and observed, over those rows."""
        return r_squared(self.predictions)

    @property
    def participants(self) -> pd.DataFrame:
        """Each participant's posterior mean of each parameter that differs among them."""
        population = self._study.population
        if not population.varying:
            raise UserError("No parameter differs by participant: use Free(by_participant=True).")
        nodes, belief = self._study.effects(self._peak.point)
        values = population.values(self._peak.point, nodes.T)
        return pd.DataFrame(
            {name: belief @ values[name] for name in population.varying}, self._study.people
        )

    def intervals(
        self, *, resamples: int = 1000, level: float = 0.95, seed: int = 0
    ) -> pd.DataFrame:
        """Each estimate with its bootstrap interval, resampling participants if there are any."""
        resampling.check_bootstrap(resamples, level)
        study, random = self._study, np.random.default_rng(seed)
        self._require_participants(_FEWEST_PARTICIPANTS)
        refits = [self._refit(resampling.redraw(study.sizes, random)) for _ in range(resamples)]
        low, high = resampling.percentiles(
            self._peak, refits, study.population.space, level=level, units=study.sizes.sum()
        )
        return self.estimates.to_frame().assign(low=low, high=high)

    def held_out(self, *, folds: int = 5, seed: int = 0) -> float:
        """The log likelihood of each fold of participants or responses, fitted to the rest."""
        study, random = self._study, np.random.default_rng(seed)
        self._require_participants(2)
        dealt = resampling.deal(study.sizes, folds, random)
        if study.people is not None:
            dealt = 1.0 * (
                random.permutation(len(study.sizes)) % folds == np.arange(folds)[:, None]
            )
        refits = [self._refit(np.delete(dealt, fold, 0).sum(0)) for fold in range(folds)]
        if not all(refit.arrived for refit in refits):
            warnings.warn("A fold's fit did not converge: raise max_steps.", stacklevel=2)
        return sum(
            study.likelihood(held).value(refit.point)
            for held, refit in zip(dealt, refits, strict=True)
        )

    def plot(self, *, by: str | None = None, ax: Axes | None = None) -> Axes:
        """Draws observed against predicted, colored `by` a column of `predictions`."""
        return predicted_against_observed(self.predictions.reset_index(), by=by, ax=ax)

    def _refit(self, times: np.ndarray) -> Peak:
        return self._study.likelihood(times).climb([self._peak.point], self._max_steps)

    def _require_participants(self, least: int) -> None:
        if (people := self._study.people) is not None and len(people) < least:
            raise UserError(
                f"{len(people)} participants are too few to resample: to describe just these, fit "
                "the trials without their column."
            )


def compare(
    models: Mapping[str, Tasks],
    trials: Trials,
    *,
    participant: str | None = None,
    folds: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """Fits each model to the same trials and folds. The best held-out score comes first."""
    rows: dict[str, dict[str, Value]] = {}
    for name, task in models.items():
        fit = fit_trials(task, trials, participant=participant)
        rows[name] = {
            "parameters": len(fit.estimates),
            "log_likelihood": fit.log_likelihood,
            "held_out": fit.held_out(folds=folds, seed=seed),
            **{measure: getattr(fit, measure) for measure in ("aic", "bic", "r2", "converged")},
        }
    return pd.DataFrame.from_dict(rows, "index").sort_values("held_out", ascending=False)


def _is_coarse(study: Study, peak: Peak) -> bool:
    """Whether most participants' effects fall on one node."""
    return bool(study.population.varying and np.median(study.effects(peak.point)[1].max(1)) > 0.6)
