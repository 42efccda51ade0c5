"""Fits of models to people's responses: games to tables of trials, and functions to counts."""

from rsajax.analysis.fitting.bayes import numpyro_model, posterior
from rsajax.analysis.fitting.counts import Fit, Intervals, bootstrap, fit, held_out_log_likelihood
from rsajax.analysis.fitting.likelihood import log_likelihood, with_guessing
from rsajax.analysis.fitting.responses import Bets, Slider
from rsajax.analysis.fitting.simulation import simulate
from rsajax.analysis.fitting.tasks import Interpretation, Production
from rsajax.analysis.fitting.trials import TrialFit, compare, fit_trials

__all__ = [
    "Bets",
    "Fit",
    "Interpretation",
    "Intervals",
    "Production",
    "Slider",
    "TrialFit",
    "bootstrap",
    "compare",
    "fit",
    "fit_trials",
    "held_out_log_likelihood",
    "log_likelihood",
    "numpyro_model",
    "posterior",
    "simulate",
    "with_guessing",
]
