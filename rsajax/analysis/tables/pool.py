"""A user's function of free parameters, called once for each distinct set of other arguments."""

import collections
import functools
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from rsajax.analysis.tables.labels import Value, as_numbers, fingerprint
from rsajax.errors import UserError
from rsajax.rsa.sums import Numbers

# Calls that differ only in their numbers are traced as one, when there are this many.
_MANY = 12

# From a call's arguments and the parameters to a number, or to an array of `size` of them.
type Function = Callable[[tuple[Value, ...], Mapping[str, Value]], Value]


class Pool:
    """Gathers the calls that some tables need, and gives all their results as one vector.

    A trace and its compilation take time for each call, so calls are shared wherever they can be.
    """

    def __init__(self, start: Mapping[str, Value], what: str) -> None:
        self._start, self._what = start, what
        self._places: dict[Hashable, int] = {}
        self._calls: list[tuple[Function, tuple[Value, ...], int]] = []
        self._size = 0

    def add(self, function: Function, size: int, *arguments: Value) -> int:
        """Returns where in the vector this call's results begin."""
        key = (function, *map(fingerprint, arguments))
        if key not in self._places:
            self._places[key] = self._size
            self._calls.append((function, arguments, size))
            self._size += size
        return self._places[key]

    def __call__(self, params: Mapping[str, Value]) -> Numbers:
        if not is_traced(params):
            with jax.ensure_compile_time_eval():
                return self._in_turn(self._calls, jax.tree.map(_plain, params))
        try:
            return self._together(params) if self._can_batch else self._in_turn(self._calls, params)
        except jax.errors.JAXTypeError as error:
            raise UserError(
                f"{self._what} uses a free parameter in a way that has no gradient "
                f"({type(error).__name__}): use jax.numpy's exp, where and the like in place of "
                "math's, NumPy's or `if`, and a sigmoid in place of a sharp threshold."
            ) from error

    def _in_turn(self, calls: Sequence[tuple], params: Mapping[str, Value]) -> Numbers:
        results = [function(arguments, params) for function, arguments, _ in calls]
        if all(
            size == 1 and not np.ndim(result)
            for (*_, size), result in zip(calls, results, strict=True)
        ):
            return as_numbers(results)
        parts = [as_numbers(result).ravel() for result in results]
        return (jnp if is_traced(parts) else np).concatenate(parts)

    @functools.cached_property
    def _groups(self) -> list[list[int]]:
        groups = collections.defaultdict(list)
        for place, (function, arguments, _) in enumerate(self._calls):
            leaves, structure = jax.tree.flatten(arguments)
            kinds = (type(leaf) if _is_number(leaf) else fingerprint(leaf) for leaf in leaves)
            groups[function, structure, *kinds].append(place)
        many = [group for group in groups.values() if len(group) >= _MANY]
        return [
            *many,
            [place for group in groups.values() if len(group) < _MANY for place in group],
        ]

    @functools.cached_property
    def _can_batch(self) -> bool:
        """Whether calls give the same together as in turn, which `str(state)`, say, does not."""
        if len(self._groups) == 1:
            return False
        with jax.core.eval_context():
            together, in_turn = jax.jit(self._together)(self._start), self(self._start)
            return not is_traced([together, in_turn]) and np.allclose(together, in_turn, 1e-3, 1e-6)

    def _together(self, params: Mapping[str, Value]) -> Numbers:
        *many, rest = ([self._calls[place] for place in group] for group in self._groups)
        parts = [self._batched(calls, params) for calls in many] + [self._in_turn(rest, params)]
        order = np.concatenate([np.array(group, int) for group in self._groups])
        owners = np.repeat(order, [self._calls[place][2] for place in order])
        return jnp.concatenate(parts)[np.argsort(owners, kind="stable")]

    def _batched(self, calls: Sequence[tuple], params: Mapping[str, Value]) -> Numbers:
        function, first, _ = calls[0]
        leaves, structure = jax.tree.flatten(first)
        columns = zip(*(jax.tree.leaves(arguments) for _, arguments, _ in calls), strict=True)
        varying = {
            place: np.array(column)
            for place, column in enumerate(columns)
            if _is_number(column[0]) and len(set(column)) > 1
        }

        def call(numbers: Mapping[int, Numbers]) -> jax.Array:
            filled = [numbers.get(place, leaf) for place, leaf in enumerate(leaves)]
            return jnp.asarray(function(jax.tree.unflatten(structure, filled), params), float)

        try:
            return jax.vmap(call)(varying).ravel()
        except Exception:  # It branches on a number, or looks one up. A real error comes again.
            return self._in_turn(calls, params)


def is_traced(tree: Value) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(tree))


def _plain(value: Value) -> Value:
    return np.asarray(value, float)[()] if isinstance(value, jax.Array) else value


def _is_number(leaf: Value) -> bool:
    return isinstance(leaf, numbers.Real) and not isinstance(leaf, bool)
