"""Listeners, speakers and alternatives, and pragmatic reasoning over any of them.

All but `neural` is written against `protocols` alone.
"""

from rsajax.agents.alternatives import beams, fixed, samples
from rsajax.agents.listeners import ensemble, inverted, literal
from rsajax.agents.protocols import Alphabet, Alternatives, Decoder, Listener, Reasoner, Speaker
from rsajax.agents.reasoning import pragmatic
from rsajax.agents.utterances import Utterances

__all__ = [
    "Alphabet",
    "Alternatives",
    "Decoder",
    "Listener",
    "Reasoner",
    "Speaker",
    "Utterances",
    "beams",
    "ensemble",
    "fixed",
    "inverted",
    "literal",
    "pragmatic",
    "samples",
]
