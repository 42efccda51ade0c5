"""A game's variables in one context: the values of each, and the axis that they lie along."""

import collections
import dataclasses
import itertools
import numbers
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rsajax.analysis.tables.arguments import Call, bind
from rsajax.analysis.tables.labels import Domain, Value, label_of
from rsajax.errors import UserError


@dataclasses.dataclass(frozen=True)
class Variables:
    """A game's variables, as the user wrote them."""

    utterances: Value
    states: Value
    latents: Mapping[str, Value]
    params: Mapping[str, Value]  # each at its start
    context: Sequence[str]


class Scene:
    """Every table of a scene has the axes `[*latents, utterance, state]`, of length 1 if unused.

    Attributes:
        domains: The values of the utterance, the state and each latent.
        attributes: Each attribute's value in each state.
        weights: The functions and tables that came with the states, whose product is their prior.
    """

    def __init__(self, variables: Variables, context: Mapping[str, Value]) -> None:
        self.context, self._params = context, variables.params
        self.axes = [*variables.latents, "utterance", "state"]
        self.attributes: dict[str, list[Value]] = {}
        self.weights: list[Call] = []
        self.levels: Sequence[str] = ()  # of the states' labels

        utterances, states = (
            self._in_context(source, what)
            for source, what in ((variables.utterances, "utterances"), (variables.states, "states"))
        )
        self.domains = {
            "utterance": Domain("utterance", utterances, varies=callable(variables.utterances))
        }
        is_product = isinstance(states, Mapping) and not _is_weights(states)
        factors = dict(states) if is_product else {}
        if not is_product:
            self._list_states(states)

        self.names = [*self.axes, *factors, *self.attributes, *variables.params, *context]
        for name, count in collections.Counter([*self.names, "actual"]).items():
            if count > 1 or not (isinstance(name, str) and name.isidentifier()):
                raise UserError(f"{name!r} is taken, or is no Python name: rename that variable.")
        self._discover(factors, variables.latents)
        self.domains["state"].varies = callable(variables.states)

    def axis(self, name: str) -> int | None:
        """The axis of a variable, counted from the end. Other names have none."""
        name = "state" if name in self.attributes else name
        # A utility that names the actual state is a table of those by the listener's.
        name = "utterance" if name == "actual" else name
        return self.axes.index(name) - len(self.axes) if name in self.axes else None

    def values(self, name: str) -> list[Value]:
        if name in self.context:
            return [self.context[name]]
        if name in self.attributes:
            return self.attributes[name]
        return self.domains["state" if name == "actual" else name].values

    def column(self, name: str) -> np.ndarray:
        """A name's values as an array of objects, along its own axis."""
        values, shape = self.values(name), [1] * len(self.axes)
        shape[self.axis(name) or 0] = len(values)
        return np.fromiter(values, object, len(values)).reshape(shape)

    def _in_context(self, source: Value, what: str) -> Value:
        if not callable(source):
            return source
        function, names = bind(source, self.context, (), f"{what}=, which takes the context")
        return function(*(self.context[name] for name in names))

    def _list_states(self, states: Value) -> None:
        if isinstance(states, pd.DataFrame):
            self.attributes, states = states.to_dict("list"), states.index
        self.domains["state"] = domain = Domain("state", states)
        if isinstance(states, Mapping):
            self.weights.append(Call(lambda state: states[state], ("state",)))
        elif all(isinstance(state, Mapping) for state in domain.values):
            keys = list(domain.values[0])
            if any(list(state) != keys for state in domain.values):
                raise UserError(f"Give every state the attributes {keys}, in that order.")
            self.attributes = {key: [state[key] for state in domain.values] for key in keys}
            self.levels = keys

    def _discover(self, factors: Mapping[str, Value], latents: Mapping[str, Value]) -> None:
        """Finds each variable's values: all that it has under any values of those it depends on."""
        sources = {**factors, **latents}
        waiting = {name: bind(source, self.names, (), name) for name, source in sources.items()}
        self.priors = dict(waiting)
        found = {name: [value] for name, value in {**self._params, **self.context}.items()}
        found |= {
            name: self.values(name) for name in {*self.domains, *self.attributes} - {"utterance"}
        }
        while waiting:
            ready = next(
                (name for name, call in waiting.items() if set(call.names) <= set(found)), None
            )
            if ready is None:
                raise UserError(
                    f"The priors of {list(waiting)} depend on themselves, or on the utterance: let "
                    "each depend only on variables that are settled before it."
                )
            function, names = waiting.pop(ready)
            values: dict[object, Value] = {}
            for given in self._combinations(names, found):
                domain = Domain(ready, _keys(function(*given)))
                values |= zip(domain.labels, domain.values, strict=True)
            found[ready] = list(values.values())
            if ready in latents:
                self.domains[ready] = Domain(ready, found[ready], varies=True)
            elif set(factors) <= set(found):
                self._multiply_states({name: found[name] for name in factors})
                found |= {"state": self.domains["state"].values, **self.attributes}

    def _combinations(self, names: Sequence[str], found: Mapping[str, list[Value]]) -> list[tuple]:
        """Every way to fill `names`. A state's attributes go together."""
        tied = [name for name in names if name == "state" or name in self.attributes]
        rest = [name for name in names if name not in tied]
        rows = list(zip(*(found[name] for name in tied), strict=True)) or [()]
        filled = (
            dict(zip([*tied, *rest], [*row, *others], strict=True))
            for row, *others in itertools.product(rows, *(found[name] for name in rest))
        )
        return [tuple(each[name] for name in names) for each in filled]

    def _multiply_states(self, factors: Mapping[str, list[Value]]) -> None:
        state = collections.namedtuple("State", factors)  # type: ignore[misc]
        states = list(itertools.starmap(state, itertools.product(*factors.values())))
        self.domains["state"], self.levels = Domain("state", states), list(factors)
        self.attributes = {name: [getattr(each, name) for each in states] for name in factors}
        self.weights += [_chance_of(name, self.priors[name]) for name in factors]


def as_weights(distribution: Value) -> Mapping[object, Value]:
    """A weight for each label, from a dict or a Series of them, or from a list of even chances."""
    if isinstance(distribution, Mapping | pd.Series):
        return {label_of(value): weight for value, weight in distribution.items()}
    return dict.fromkeys(Domain("value", distribution).labels, 1.0)


def _chance_of(name: str, prior: Call) -> Call:
    def chance(value: Value, *given: Value) -> Value:
        weights = as_weights(prior.function(*given))
        if not _is_weights(weights):
            raise UserError(
                f"The weights of {name} are not numbers: a dict of states holds each attribute's "
                "values. For objects that have attributes, pass a DataFrame with a row for each."
            )
        return weights.get(label_of(value), 0.0) / sum(weights.values())

    return Call(chance, (name, *prior.names))


def _keys(distribution: Value) -> Value:
    return distribution.index if isinstance(distribution, pd.Series) else distribution


def _is_weights(table: Mapping[object, Value]) -> bool:
    return all(isinstance(x, numbers.Real) or getattr(x, "ndim", 1) == 0 for x in table.values())
