"""Fits of models to people's responses."""

from rsajax.analysis.fitting.counts import Fit, Intervals, bootstrap, fit, held_out_log_likelihood
from rsajax.analysis.fitting.likelihood import log_likelihood, with_guessing
from rsajax.analysis.free import Free

__all__ = [
    "Fit",
    "Free",
    "Intervals",
    "bootstrap",
    "fit",
    "held_out_log_likelihood",
    "log_likelihood",
    "with_guessing",
]
