"""The likelihood of one or more tasks' trials, by participant."""

from collections.abc import Callable, Mapping

import jax
import numpy as np
import pandas as pd
from scipy import sparse, special

from rsajax.analysis.fitting import search
from rsajax.analysis.fitting.design import Design, Rows, require_filled
from rsajax.analysis.fitting.population import Population
from rsajax.analysis.fitting.tasks import Task
from rsajax.analysis.tables.labels import fingerprint
from rsajax.errors import UserError
from rsajax.rsa.sums import Numbers

type Tasks = Task | Mapping[str, Task]
type Trials = pd.DataFrame | Mapping[str, pd.DataFrame]


class Study:
    """Tasks, their trials, and the units that are independent: participants, or else trials.

    Attributes:
        designs: By the task's name, which is None if there is only one.
        people: The participants' names, if the trials have any.
        unit_of: For each design, each trial's unit.
        sizes: `[units]`, how many times each counts.
    """

    def __init__(
        self, tasks: Tasks, trials: Trials, participant: str | None, *, answered: bool = True
    ) -> None:
        named: Mapping = {None: tasks} if isinstance(tasks, Task) else tasks
        tables: Mapping = {None: trials} if isinstance(tasks, Task) else trials
        if not (isinstance(named, Mapping) and isinstance(tables, Mapping)) or {*named} ^ {*tables}:
            raise UserError(
                "Give a Production or an Interpretation and its trials, or two dicts of those with "
                "the same keys."
            )
        self.designs = {
            name: task.design(tables[name], answered=answered) for name, task in named.items()
        }
        self.population = Population([task.params for task in named.values()])
        self.fineness = 1
        designs = list(self.designs.values())
        if participant is None and all("participant" in each.trials for each in designs):
            participant = "participant"

        counts = np.concatenate([each.counts for each in designs])
        self.responses = float(counts.sum())
        if not self.responses:
            raise UserError("Every count is 0: there are no responses to fit.")
        if participant is None:
            if varying := self.population.varying:
                raise UserError(
                    f"{varying[0]} is by participant: name their column, with participant=."
                )
            self.people, units, self.sizes = None, np.arange(len(counts)), counts
            counts = np.ones_like(counts)
        else:
            for each in designs:
                require_filled(each.trials, [participant])
            units, self.people = pd.factorize(
                pd.concat([d.trials[participant] for d in designs]), sort=True
            )
            self.people, self.sizes = self.people.rename(participant), np.ones(len(self.people))
        self.unit_of = np.split(units, np.cumsum([len(each.trials) for each in designs])[:-1])

        # Rows are padded, so that another table of about this size needs no compiling.
        self._rows = [_padded(each.rows) for each in designs]
        starts = np.cumsum([0, *(len(rows.context) for rows in self._rows)])
        columns = np.concatenate(
            [each.row_of + start for each, start in zip(designs, starts, strict=False)]
        )
        self._tally = sparse.csr_array((counts, (units, columns)), (len(self.sizes), starts[-1]))
        self._tally.eliminate_zeros()
        self._compiled = [self._compile(each) for each in designs]

    def check_start(self) -> None:
        start = self.population.space.inside(self.population.space.start)
        typical = np.zeros(len(self.population.varying))
        nodes = self.population.nodes(self.fineness)[0]
        for design, terms, rows in zip(
            self.designs.values(), self._compiled, self._rows, strict=True
        ):
            # Untraced, so that every table's values are checked.
            design.solver.offer(self.population.params(start, typical), design.rows)
            design.require_possible(np.asarray(terms(start, nodes, rows))[..., 0].max(0))

    def likelihood(self, times: np.ndarray) -> search.Search:
        """With each unit counted so many `times`."""
        nodes, log_chances = self.population.nodes(self.fineness)
        if not self.population.varying:
            return search.Search(
                lambda point: self._terms(point, nodes)[0],
                times @ self._tally,
                self.population.space,
            )

        def by_participant(point: np.ndarray) -> np.ndarray:
            terms = self._by_node(point, nodes, log_chances)
            total = special.logsumexp(terms[..., 0], axis=1)
            with np.errstate(invalid="ignore"):
                belief = np.exp(terms[..., 0] - total[:, None])[..., None]
                return np.column_stack(
                    [total, np.where(belief > 0, belief * terms[..., 1:], 0).sum(1)]
                )

        return search.Search(by_participant, times, self.population.space)

    def effects(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nodes `[Q, varying]`, and each participant's posterior over them, `[units, Q]`."""
        nodes, log_chances = self.population.nodes(self.fineness)
        return nodes, special.softmax(self._by_node(point, nodes, log_chances)[..., 0], axis=1)

    def _by_node(self, point: np.ndarray, nodes: np.ndarray, log_chances: np.ndarray) -> np.ndarray:
        terms = self._terms(point, nodes).swapaxes(0, 1)  # [R, Q, 1 + K]
        totals = (self._tally @ terms.reshape(len(terms), -1)).reshape(-1, *terms.shape[1:])
        totals[..., 0] += log_chances
        return totals

    def _terms(self, point: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        pairs = zip(self._compiled, self._rows, strict=True)
        return np.concatenate(
            [np.asarray(terms(point, nodes, rows)) for terms, rows in pairs], axis=1
        )

    def _compile(self, design: Design) -> Callable[..., Numbers]:
        population, solver = self.population, design.solver

        def log_likelihoods(point: Numbers, effects: Numbers, rows: Rows) -> Numbers:
            return solver.log_likelihoods(population.params(point, effects), rows)

        terms = jax.vmap(search.with_slopes(log_likelihoods), (None, 0, None))
        return solver.compiled.setdefault(fingerprint(population.free), jax.jit(terms))


def _padded(rows: Rows) -> Rows:
    size = len(rows.context)
    step = max(2 ** (size.bit_length() - 3), 64)
    return jax.device_put(Rows(*(each[np.arange(-(-size // step) * step) % size] for each in rows)))
