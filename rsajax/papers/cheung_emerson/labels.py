"""The report's names for models and agents."""

from rsajax.papers.cheung_emerson.contrasts import BEAM_RANGES

STRATEGIES = {"s-s": "S-S", "l-s": "L-S", "l-l": "L-L", "drop": "S-S ND"}
_NAMES = {
    "base": "Base",
    "base_clamped": "Base Clamped",
    "pure_indep": "Pure Indep",
    "pure_max": "Pure Max",
    "applied_indep": "Applied Indep",
    "applied_max": "Applied Max",
    "applied_identity": "Applied Indep from identity",
    "applied_small": "Applied Indep from a small Σ",
    "base_rsa": "Base through RSA",
    "applied_correlated": "Applied Correlated",
    "untuned": "Untuned",
    "gain": "L2 - L0",
    **{agent: agent.capitalize() for agent in ("l0", "l1", "l2", "la", "lb", "le")},
    **{name: f"Beams of {low} to {high}" for name, (low, high) in BEAM_RANGES.items()},
}


def label(name: str) -> str:
    """
    >>> label("applied_max.drop")
    'Applied Max, S-S ND'
    """
    model, _, strategy = name.partition(".")
    named = _NAMES.get(model, model)
    return f"{named}, {STRATEGIES[strategy]}" if strategy else named
