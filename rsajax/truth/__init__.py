"""Probabilistic truth: an utterance is true or false of each state, and which is uncertain.

`log_truth[..., s]` is the log of the marginal probability that the utterance is true of state `s`.
Scores above 0 count as 0. A joint says how those truth values go together, and a listener picks
evenly among the states that come out true (Cheung and Emerson 2024, section 3.2).
"""

from rsajax.truth.choice import choose, listener
from rsajax.truth.coupling import correlated, similarity_coupling
from rsajax.truth.joints import MAX_ENUMERATED_STATES, independent, max_correlated, outcomes

__all__ = [
    "MAX_ENUMERATED_STATES",
    "choose",
    "correlated",
    "independent",
    "listener",
    "max_correlated",
    "outcomes",
    "similarity_coupling",
]
