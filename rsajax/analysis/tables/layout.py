"""A game's functions as arrays `[contexts, *latents, utterance, state]`, padded to one shape."""

import dataclasses
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import jax
import numpy as np

from rsajax.analysis.tables.arguments import Call, bind
from rsajax.analysis.tables.labels import Domain, Value, as_numbers, label_of, spread, unknown
from rsajax.analysis.tables.pool import Function, Pool, is_traced
from rsajax.analysis.tables.scene import Scene, Variables, as_weights
from rsajax.errors import UserError
from rsajax.rsa.sums import Numbers


class Range(NamedTuple):
    """What a table may hold."""

    allows: Callable[[np.ndarray], np.ndarray]
    words: str


TRUTH = Range(lambda x: (x >= 0) & (x <= 1), "a truth value from 0 to 1")
WEIGHT = Range(lambda x: (x >= 0) & (x < np.inf), "0 or more")
COST = Range(lambda x: x > -np.inf, "a number")
FINITE = Range(np.isfinite, "a finite number")
RATIONALITY = Range(lambda x: x >= 0, "a number of 0 or more")


@dataclasses.dataclass(frozen=True, eq=False)
class Rule:
    """A number, a name, a table or a function, with what it is for.

    A function is called for each cell of the variables that it names, and returns a table over
    those of `own` that it does not. `source` may also give a `Call` for each scene.
    """

    what: str
    source: Value
    range: Range
    own: tuple[str, ...] = ()
    missing: float = 0.0  # what a dict leaves out
    by_scene: bool = False
    extra: tuple[str, ...] = ()  # names that only this function may ask for


@dataclasses.dataclass(frozen=True)
class Grouping:
    """Which answer each cell gives to a question."""

    cells: np.ndarray  # int, [contexts, *latents, 1, state] or less
    domains: list[Domain]  # the answers in each context

    @property
    def count(self) -> int:
        return max(map(len, self.domains))


class Layout:
    """Tabulates rules in some contexts. Whatever names no parameter is tabulated once."""

    def __init__(self, variables: Variables, contexts: Sequence[Mapping[str, Value]]) -> None:
        self._start, self.latents = variables.params, list(variables.latents)
        self.scenes = [Scene(variables, context) for context in contexts]
        self.first = self.scenes[0]
        self._tables: dict[Rule, Callable[[Mapping[str, Value]], Numbers]] = {}
        self._groupings: dict[tuple, Grouping] = {}
        self._present: dict[str, np.ndarray] = {}
        self._bound = functools.cache(self._bind)
        self.latent_priors = {
            name: Rule(
                f"the prior of {name}",
                functools.partial(_latent_prior, name),
                WEIGHT,
                (name,),
                by_scene=True,
            )
            for name in self.latents
        }
        self.state_weights = [
            Rule("the prior", lambda scene, i=i: scene.weights[i], WEIGHT, by_scene=True)
            for i in range(len(self.first.weights))
        ]

    def present(self, name: str) -> np.ndarray:
        """0 for each value of a variable, and -inf for its padding."""
        if name not in self._present:
            zeros = [np.zeros(scene.column(name).shape) for scene in self.scenes]
            self._present[name] = self._stack(zeros, -np.inf)
        return self._present[name]

    def table(self, rule: Rule, params: Mapping[str, Value]) -> Numbers:
        """A rule's numbers, with 0 for padding."""
        if rule not in self._tables:
            with jax.ensure_compile_time_eval():
                self._tables[rule] = self._tabulate(rule)
        return self._tables[rule](params)

    def names(self, rule: Rule) -> tuple[str, ...]:
        return self._call(rule, self.first).names

    def grouping(self, about: Sequence[Value]) -> Grouping:
        """Groups cells by the values of some variables, or of functions of them."""
        if (key := tuple(about)) not in self._groupings:
            calls = [self.question(each) for each in about]
            name = about[0] if len(about) == 1 and isinstance(about[0], str) else "answer"
            cells, domains = zip(
                *(_group(calls, name, scene) for scene in self.scenes), strict=True
            )
            self._groupings[key] = Grouping(self._stack(cells, 0), list(domains))
        return self._groupings[key]

    def place(self, given: Mapping[str, Value], context: int, where: str = "") -> int:
        """Which group, of `grouping(list(given))`, has these values."""
        groups = [self.grouping([name]).domains[context] for name in given]
        labels = [d.labels[d.place(x, where)] for d, x in zip(groups, given.values(), strict=True)]
        together = self.grouping(list(given)).domains[context]
        return together.place(labels[0] if len(labels) == 1 else labels, where)

    def question(self, about: Value) -> Call:
        known = [
            name for name in self.first.names if name != "utterance" and name not in self._start
        ]
        if isinstance(about, str) and about not in known:
            raise unknown("variable", about, known)
        if not (callable(about) or isinstance(about, str)):
            raise UserError(f"{about!r} is no variable: give a name, or a function of the state.")
        return bind(about, known, ["state"], "a question, which takes no parameters")

    def _call(self, rule: Rule, scene: Scene) -> Call:
        if rule.by_scene:
            return rule.source(scene)
        return self._bound(rule)

    def _bind(self, rule: Rule) -> Call:
        return bind(rule.source, [*self.first.names, *rule.extra], rule.own, rule.what)

    def _tabulate(self, rule: Rule) -> Callable[[Mapping[str, Value]], Numbers]:
        wanted = [name for name in self.names(rule) if name in self._start]
        pool = Pool({name: self._start[name] for name in wanted}, rule.what.capitalize())
        functions: dict[tuple, Function] = {}
        tables = []
        for scene in self.scenes:
            call = self._call(rule, scene)
            named = {scene.axis(name) for name in call.names}
            rest = [scene.domains[name] for name in rule.own if scene.axis(name) not in named]
            if not wanted and not rest:
                tables.append(as_numbers(_each_cell(*call, scene)))
                continue
            # Scenes that agree in these share their calls.
            own_function = call.function if rule in self.state_weights else None
            key = own_function, *(tuple(each.labels) for each in rest)
            function = functions.setdefault(key, _reading(call, wanted, rest, rule))
            inner = np.broadcast_shapes(*(scene.column(each.name).shape for each in rest))
            given = [name for name in call.names if name not in wanted]
            firsts = _each_cell(
                functools.partial(pool.add, function, math.prod(inner)), given, scene
            )
            tables.append(firsts.astype(int) + np.arange(math.prod(inner)).reshape(inner))
        if not functions:
            fixed = self._checked(rule, self._stack(tables, 0.0))
            return lambda _: fixed
        places = self._stack(tables, -1)

        def evaluate(params: Mapping[str, Value]) -> Numbers:
            values = pool({name: params[name] for name in wanted})
            xp = jax.numpy if is_traced(values) else np
            return self._checked(rule, xp.append(values, 0.0)[places])

        if wanted:
            return evaluate
        fixed = evaluate({})
        return lambda _: fixed

    def _checked(self, rule: Rule, table: Numbers) -> Numbers:
        if is_traced(table) or (allowed := rule.range.allows(table)).all():
            return table
        context, *cell = first = np.argwhere(~allowed)[0]
        scene, value = self.scenes[context], table[tuple(first)]
        places = zip(scene.axes, cell, table.shape[1:], strict=True)
        labels = [
            scene.domains[name].labels[i] for name, i, n in places if n > 1 or name in rule.own
        ]
        where = ", ".join(map(repr, [*labels, *scene.context.values()]))
        raise UserError(
            f"In {rule.what}, the entry{where and f' for {where}'} is "
            f"{'missing' if np.isnan(value) else value}: it must be {rule.range.words}."
        )

    def _stack(self, tables: Sequence[Numbers], padding: float) -> Numbers:
        if len(tables) == 1:
            return tables[0][None]
        shape = np.max([table.shape for table in tables], axis=0)
        stacked = np.full((len(tables), *shape), padding)
        for row, table in zip(stacked, tables, strict=True):
            row[tuple(map(slice, table.shape))] = table
        return stacked


def _group(calls: Sequence[Call], name: str, scene: Scene) -> tuple[np.ndarray, Domain]:
    answers = [_each_cell(*call, scene) for call in calls]
    together = _apply(lambda *each: label_of(each[0] if len(each) == 1 else each), answers, scene)
    places: dict[object, int] = {}
    cells = [places.setdefault(label, len(places)) for label in together.flat]
    return np.reshape(cells, together.shape), Domain(name, places)


def _latent_prior(name: str, scene: Scene) -> Call:
    function, names = scene.priors[name]
    return Call(lambda *given: as_weights(function(*given)), names)


def _each_cell(function: Callable[..., Value], names: Sequence[str], scene: Scene) -> np.ndarray:
    return _apply(function, [scene.column(name) for name in names], scene)


def _apply(function: Callable[..., Value], columns: list[np.ndarray], scene: Scene) -> np.ndarray:
    if not columns:
        return _apply(lambda _: function(), [np.zeros([1] * len(scene.axes))], scene)
    return np.frompyfunc(function, len(columns), 1)(*columns)


def _reading(call: Call, wanted: Sequence[str], rest: Sequence[Domain], rule: Rule) -> Function:
    """The function, taking its parameters apart, and giving an array over the domains left."""

    def read(arguments: tuple[Value, ...], params: Mapping[str, Value]) -> Value:
        others = iter(arguments)
        result = call.function(*(params[n] if n in wanted else next(others) for n in call.names))
        if not rest:
            return result
        is_lexicon = rule.what == "the lexicon" and rest[-1].name == "state"
        return spread(result, rest, missing=rule.missing, lists_name=is_lexicon)

    return read
