"""A task as a NumPyro model, and its posterior. NumPyro is imported only when one is asked for."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
lazy import numpyro
lazy from numpyro import distributions as dist
lazy from numpyro import infer

from rsajax.analysis.fitting.design import Design
from rsajax.analysis.fitting.population import SPREAD
from rsajax.analysis.fitting.study import Study, Tasks, Trials
from rsajax.analysis.free import Free
from rsajax.errors import UserError, require_extra
from rsajax.rsa.sums import Numbers


def numpyro_model(
    task: Tasks, trials: Trials, *, participant: str | None = None
) -> Callable[[], None]:
    """A NumPyro model of the trials, for any of its samplers; the arguments are `fit_trials`'s.

    Each free parameter is a site of its name, with its prior. A spread is half normal, of scale 1.
    """
    return _model(Study(task, trials, participant))


def posterior(
    task: Tasks,
    trials: Trials,
    *,
    participant: str | None = None,
    samples: int = 1000,
    warmup: int = 500,
    chains: int = 2,
    seed: int = 0,
) -> infer.MCMC:
    """Runs NUTS on `numpyro_model`. `arviz.from_numpyro` reads the result."""
    study = Study(task, trials, participant)
    model = _model(study)
    space = study.population.space
    start = infer.init_to_value(
        values=dict(zip(space.names, space.inside(space.start), strict=True))
    )
    sampler = infer.MCMC(
        infer.NUTS(model, init_strategy=start, dense_mass=[tuple(space.names)]),
        num_warmup=warmup,
        num_samples=samples,
        num_chains=chains,
        chain_method="vectorized",
        progress_bar=False,
    )
    sampler.run(jax.random.key(seed))
    return sampler


def _model(study: Study) -> Callable[[], None]:
    require_extra("bayes", "Posteriors", "numpyro")
    population = study.population
    priors = {name: _prior(name, free) for name, free in population.free.items()}
    if not priors:
        raise UserError("The model has no free parameter: declare one in params, with Free.")
    study.check_start()

    def by_trial(design: Design, unit_of: np.ndarray, point: Numbers, effects: Numbers) -> Numbers:
        def by_row(each: Numbers) -> Numbers:
            return design.solver.log_likelihoods(population.params(point, each), design.rows)

        terms = jax.vmap(by_row)(effects)[unit_of if population.varying else 0, design.row_of]
        return jnp.where(design.counts > 0, terms, 0) * design.counts

    tasks = zip(study.designs.items(), study.unit_of, strict=True)
    sites = [
        (
            name or "trials",
            design.row_of.astype(np.float32),
            jax.jit(functools.partial(by_trial, design, unit_of)),
        )
        for (name, design), unit_of in tasks
    ]

    def model() -> None:
        point = jnp.stack([numpyro.sample(name, prior) for name, prior in priors.items()])
        effects = jnp.zeros((1, 0))
        if population.varying:
            normal = dist.Normal().expand([len(study.sizes), len(population.varying)]).to_event()
            effects = numpyro.sample("effects", normal)
            values = population.values(point, effects.T)
            for name in population.varying:
                numpyro.deterministic(f"{name}_by_participant", values[name])
        # An observed site with a term for each trial is what ArviZ's cross-validation needs.
        for name, seen, terms in sites:
            numpyro.sample(name, dist.Delta(seen, log_density=terms(point, effects)), obs=seen)

    return model


def _prior(name: str, free: Free) -> Any:
    if free is SPREAD:
        return dist.HalfNormal(1.0)
    if free.prior is None:
        if not math.isfinite(free.high - free.low):
            raise UserError(f"{name} has no prior: give its Free two bounds, or prior=.")
        return dist.Uniform(free.low, free.high)
    support = free.prior.support
    low = getattr(support, "lower_bound", -math.inf)
    high = getattr(support, "upper_bound", math.inf)
    if free.low <= low and high <= free.high:
        return free.prior
    if not isinstance(free.prior, dist.LeftTruncatedDistribution.supported_types):
        raise UserError(f"The prior of {name} reaches past its bounds: widen them, or narrow it.")
    low, high = (bound if math.isfinite(bound) else None for bound in (free.low, free.high))
    return dist.TruncatedDistribution(free.prior, low=low, high=high)
