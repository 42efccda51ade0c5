"""What a speaker wants, as a sum of weighted parts."""

from rsajax.analysis.tables.labels import Value
from rsajax.analysis.tables.layout import FINITE, Rule


def listed(about: Value) -> tuple[Value, ...]:
    """One name or function, or several, as a tuple."""
    return tuple(about) if isinstance(about, list | tuple) else (about,)


class Utility:
    """Parts, joined with `+`."""

    def __init__(self, *parts: Informative | Expected) -> None:
        self.parts = parts

    def __add__(self, other: Utility) -> Utility:
        return Utility(*self.parts, *other.parts) if isinstance(other, Utility) else NotImplemented


class Informative(Utility):
    """weight · log L(about | utterance): the listener should believe what is so.

    Args:
        about: The state, an attribute, a latent, a function of the state, or a list of those.
        given: Latents whose values the listener is taken to know.
        weight: A number, a name, or a function of latents and parameters. At 0 the part drops
            out, and with it the ban on false utterances.
    """

    def __init__(self, about: Value = "state", *, given: Value = (), weight: Value = 1.0) -> None:
        super().__init__(self)
        self.about, self.given, self.weight = listed(about), listed(given), _weight(weight)


class Expected(Utility):
    """weight · E[value | utterance]: the listener should come to a belief that is worth much.

    Args:
        value: A function of the state, as the listener takes it to be, or a table by state. A
            function may also name `actual`, the true state, for the payoff of the listener's pick.
        weight: A number, a name, or a function of latents and parameters.
    """

    def __init__(self, value: Value = "state", *, weight: Value = 1.0) -> None:
        super().__init__(self)
        self.value = Rule("an expected value", value, FINITE, ("state",), extra=("actual",))
        self.weight = _weight(weight)


def _weight(weight: Value) -> Rule:
    return Rule("a utility's weight", weight, FINITE)
