"""Listeners, speakers and alternatives, and pragmatic reasoning over any of them.

All but `neural` is written against `protocols` alone.
"""

from rsajax.agents.alternatives import beams, fixed, samples
from rsajax.agents.language.causal import causal_lm
from rsajax.agents.language.prompting import ask, prompted
from rsajax.agents.listeners import ensemble, inverted, literal
from rsajax.agents.protocols import Alphabet, Alternatives, Decoder, Listener, Reasoner, Speaker
from rsajax.agents.reasoning import pragmatic
from rsajax.agents.utterances import Utterances
from rsajax.agents.word_by_word import incremental

__all__ = [
    "Alphabet",
    "Alternatives",
    "Decoder",
    "Listener",
    "Reasoner",
    "Speaker",
    "Utterances",
    "ask",
    "beams",
    "causal_lm",
    "ensemble",
    "fixed",
    "incremental",
    "inverted",
    "literal",
    "pragmatic",
    "prompted",
    "samples",
]
