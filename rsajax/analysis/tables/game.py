"""A game with named variables, whose answers are labeled tables."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Literal, Self

import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array
from jax.typing import ArrayLike

from rsajax.analysis.free import Free
from rsajax.analysis.tables.history import History
from rsajax.analysis.tables.labels import Value, fingerprint, spread, unknown
from rsajax.analysis.tables.layout import Layout
from rsajax.analysis.tables.options import Options, at_start, rationalities
from rsajax.analysis.tables.pool import is_traced
from rsajax.analysis.tables.reasoning import Agents, Reasoning
from rsajax.analysis.tables.utility import listed
from rsajax.errors import UserError
from rsajax.rsa.recursion import checked_depth
from rsajax.rsa.sums import Numbers, log
from rsajax.rsa.word_by_word import incremental

type Role = Literal["listener", "speaker"]
_OF_WORDS = {"lexicon", "utterances", "states", "prior", "params", "context"}
_MOST_CONTEXTS = 64  # whose tables a game remembers


class Game:
    """A reference game, or any model of a speaker and a listener, in the modeler's own names.

    Wherever a function is allowed, it gets what its arguments name: `utterance`, `state`, an
    attribute, a latent, a parameter or a part of the context. docs/games.md has the examples.

    Args:
        lexicon: How true each utterance is of each state. A function; a DataFrame with a row for
            each utterance; a dict from utterance to its true states, or to truth values; an array.
        utterances: A list, or a function of the context. A DataFrame or a dict brings its own.
        states: Likewise; or a dict of weights; a DataFrame or a list of dicts, of attributes; or a
            dict from each attribute to its values, given as a latent's are, for every combination.
        prior: A weight for each state: by name, in order, or a function. Uniform if omitted.
        cost: Each utterance's cost, likewise. Those not named cost 0.
        latents: For each name, a list of values, a dict of weights, or a function that gives one.
        params: For each name, a `Free`, a fixed value, or a dict of those.
        context: The names of what differs from trial to trial.
        alpha: Rationality: a number, a name, a function, or a list with one for each level. By
            default the parameter called alpha, or 1.
        question: What the speaker wants to convey of the state: a function, or attributes.
        utility: A sum of `Informative` and `Expected` parts, or a list with one for each level.
        knows: All that the speaker knows of the state besides the latents: names or a function.
        unsure: Such a speaker "expects" the mean utility, or "samples" a state from her belief.
        chooses: Latents that the speaker picks along with the utterance.
        scale_cost: True multiplies the cost by alpha, as probLang does.
        utterance_prior: A weight for each utterance, which may depend on the state.
        literal_prior: Whether the literal listener has the prior; or a prior of its own.
        prior_at: The listeners that have the prior: "all", "last", or a list of depths.
        starts_with: "speaker" has the first listener invert the literal speaker.
        rate_distortion: True has each speaker favor what the one before often says.
        infers_latents: False has a pragmatic listener average over the latents by their prior.

    >>> game = Game({"red": ["crimson", "rose"], "pink": ["rose"]})
    >>> game.listener().round(2).to_dict("index")
    {'red': {'crimson': 0.75, 'rose': 0.25}, 'pink': {'crimson': 0.0, 'rose': 1.0}}
    """

    def __init__(self, lexicon: Value, **options: Value) -> None:
        known = [field.name for field in dataclasses.fields(Options)]
        for name in options.keys() - known:
            raise unknown("option", name, known)
        self._options = Options(lexicon, **options)
        self._variables = self._options.variables()
        self.params: Mapping[str, Value] = dict(self._options.params)
        self.context: Mapping[str, Value] = {}
        self._prepared: dict[object, tuple[Layout, Agents]] = {}
        if not self._variables.context:
            self._reasoning(1).check()

    def at(self, **values: Value) -> Self:
        """This game in a given context, or with given values of its parameters."""
        for name in values.keys() - {*self.params, *self._variables.context}:
            raise unknown("name", name, [*self.params, *self._variables.context])
        game = copy.copy(self)
        game.params = {
            name: merged(old, values.get(name, old)) for name, old in self.params.items()
        }
        game.context = {**self.context, **{k: v for k, v in values.items() if k not in self.params}}
        return game

    def replace(self, **options: Value) -> Game:
        """A variant of this game, with some options changed."""
        kept = vars(self._options) | {"params": self.params}
        game = Game(**kept | options)
        return game.at(**{k: v for k, v in self.context.items() if k in game.open_context})

    def after(
        self, rounds: Value, *, about: Value, partner: Role = "speaker", decay: Value = 1.0
    ) -> Game:
        """This game, for one who has learned from earlier rounds with the same partner.

        Args:
            rounds: (utterance, state) pairs, oldest first; or a function or a name of the context.
            about: The latents that last from round to round, such as a lexicon.
            partner: What the partner did in them: the "speaker" of depth 1, or its "listener".
            decay: How much a round counts beside the next: a number, or a parameter's name.
        """
        history = History(rounds, listed(about), partner, decay)
        return self.replace(histories=(*self._options.histories, history))

    def belief(self, about: Value = "state") -> pd.Series:
        """P(about), before anything is said in this round."""
        table = np.exp(self._reasoning(0).belief(listed(about)).ravel())
        return pd.Series(table, self._columns(about), name="probability")

    def word_by_word(
        self, *, alpha: float | None = None, word_cost: Value = None
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`rsa.incremental`'s speaker, by whole utterances, and its listener, by prefixes."""
        plain, layout = Options(None), self._here()[0]
        alpha = at_start(self.params).get("alpha", 1.0) if alpha is None else alpha
        for name, value in vars(self._options).items():
            if name not in _OF_WORDS and np.any(value != getattr(plain, name)):
                raise UserError(
                    f"word_by_word uses the lexicon and the prior alone: leave out {name}."
                )
        said = layout.first.domains["utterance"].values
        agents = incremental(
            self.log_meaning, said, alpha=alpha, word_cost=word_cost, log_prior=self.log_prior
        )
        prefixes = pd.Index([" ".join(map(str, each)) for each in agents.prefixes], name="prefix")
        listener = pd.DataFrame(np.exp(agents.listener), prefixes, self._columns("state"))
        return self.label(agents.speaker), listener

    def listener(self, *, about: Value = "state", **query: Value) -> pd.DataFrame:
        """P(about | utterance), so rows sum to one.

        Args:
            about: The state, an attribute, a latent, a function of those, or a list of several.
            given: A dict of values of variables, on which to condition.
            depth: Speaker-listener pairs. 0 is the literal listener.
            alpha: In place of the game's own.
            literal_prior: True or False, likewise.
        """
        return self._frame(self._answer("listener", about, **query), about)

    def speaker(self, *, about: Value = "state", **query: Value) -> pd.DataFrame:
        """P(utterance | about), so columns sum to one. The options are `listener`'s."""
        return self._frame(self._answer("speaker", about, **query), about)

    def log_listener(self, *, about: Value = "state", **query: Value) -> Array:
        """`listener` as an array of logs, for `jit` and `grad`."""
        return jnp.asarray(self._answer("listener", about, **query))

    def log_speaker(self, *, about: Value = "state", **query: Value) -> Array:
        """`speaker` as an array of logs, for `jit` and `grad`."""
        return jnp.asarray(self._answer("speaker", about, **query))

    def label(self, log_table: ArrayLike) -> pd.DataFrame:
        """Turns any `[U, S]` table of logs into probabilities under this game's names."""
        scene = self._here()[0].first
        table = spread(
            log_table, [scene.domains["utterance"], scene.domains["state"]], missing=np.nan
        )
        return self._frame(table, "state")

    def counts(self, responses: Value, *, about: Value = "state") -> np.ndarray:
        """Lines up response counts with this game's tables, for `rsajax.analysis.fitting`.

        Args:
            responses: A DataFrame with utterances as rows, such as a `pandas.crosstab`, or a dict
                from utterance to a dict from state to count. What is left out or empty counts 0.
            about: What the columns are.
        """
        if isinstance(responses, pd.Series):
            responses = responses.unstack()
        layout = self._here()[0]
        domains = layout.first.domains["utterance"], layout.grouping(listed(about)).domains[0]
        strict = copy.copy(domains[0])
        strict.varies = False
        table = spread(responses, [strict, domains[1]], missing=0.0)
        table = np.where(np.isnan(table), 0.0, table)
        for row, column in np.argwhere((table < 0) | np.isinf(table))[:1]:
            raise UserError(
                f"The entry for {strict.labels[row]!r}, {domains[1].labels[column]!r} is "
                f"{table[row, column]}: it must be a count of 0 or more."
            )
        return table

    @property
    def lexicon(self) -> pd.DataFrame:
        """The truth values, with a block of rows for each value of the latents that they use."""
        truth, scene = self._truth(), self._here()[0].first
        used = [name for name, size in zip(scene.axes[:-2], truth.shape, strict=False) if size > 1]
        rows = [scene.domains[name].index() for name in (*used, "utterance")]
        index = pd.MultiIndex.from_product(rows) if used else rows[0]
        return pd.DataFrame(
            truth.reshape(len(index), -1), index, scene.domains["state"].index(scene.levels)
        )

    @property
    def log_meaning(self) -> Array:
        """`[*latents, U, S]`, for the functions of `rsajax.rsa`."""
        return jnp.asarray(log(self._truth()))

    @property
    def log_prior(self) -> Array:
        """`[*latents, S]`, normalized."""
        return jnp.asarray(self._reasoning(0).state_prior[0, ..., 0, :])

    @property
    def cost(self) -> Numbers:
        """`[*latents, U]`; or `[*latents, U, S]`, if it depends on the state."""
        layout, agents = self._here()
        zeros = layout.present("utterance")
        table = zeros if agents.cost is None else zeros + self._reasoning(0).table(agents.cost)
        return table[0, ..., 0] if table.shape[-1] == 1 else table[0]

    @property
    def open_context(self) -> list[str]:
        """The parts of the context that have no value yet."""
        return [name for name in self._variables.context if name not in self.context]

    def prepare(self, contexts: Sequence[Mapping[str, Value]]) -> tuple[Layout, Agents]:
        """What `rsajax.analysis.fitting` needs, to solve this game in many contexts at once."""
        layout = Layout(self._variables, [{**self.context, **each} for each in contexts])
        return layout, self._options.agents(layout)

    def _here(self) -> tuple[Layout, Agents]:
        if missing := self.open_context:
            raise UserError(f"This game needs a context: use game.at({missing[0]}=...).")
        key = tuple(fingerprint(self.context[name]) for name in self._variables.context)
        if key not in self._prepared:
            for oldest in list(self._prepared)[:-_MOST_CONTEXTS]:
                del self._prepared[oldest]
            self._prepared[key] = self.prepare([{}])
        return self._prepared[key]

    def _truth(self) -> Numbers:
        layout, agents = self._here()
        zeros = layout.present("utterance") + layout.present("state")
        return (zeros + self._reasoning(0).table(agents.lexicon))[0]

    def _reasoning(self, depth: int, **changes: Value) -> Reasoning:
        layout, agents = self._here()
        return Reasoning(
            layout, dataclasses.replace(agents, **changes), at_start(self.params), depth
        )

    def _answer(
        self,
        role: Role,
        about: Value,
        *,
        given: Mapping[str, Value] | None = None,
        depth: int = 1,
        alpha: Value = None,
        literal_prior: bool | None = None,
        **wrong: Value,
    ) -> Numbers:
        for name in wrong:
            raise UserError(
                f"A {role} takes about, given, depth, alpha and literal_prior, not {name}: use "
                "given={...} for a variable, game.at for a parameter, game.replace for an option."
            )
        layout, depth, given = self._here()[0], checked_depth(depth), given or {}
        changes: dict[str, Value] = (
            {} if literal_prior is None else {"literal_prior": literal_prior}
        )
        if alpha is not None:
            changes["alphas"] = rationalities(alpha, layout)
            if not is_traced(alpha) and np.ndim(alpha) and len(alpha) != depth:
                raise UserError(
                    f"alpha lists {len(alpha)} levels but depth is {depth}: give one alpha for "
                    "each level, or one number for all."
                )
        place = layout.place(given, 0)
        answer = getattr(self._reasoning(depth, **changes), role)(listed(about), list(given))
        answer = answer[0, :, place]
        if given and not is_traced(answer) and np.all(answer == -np.inf):
            raise UserError(
                f"The model gives probability 0 to {given}: condition on what can be so."
            )
        return answer

    def _frame(self, log_table: Numbers, about: Value) -> pd.DataFrame:
        if is_traced(log_table):
            raise UserError("A DataFrame cannot be traced: use log_listener or log_speaker here.")
        utterances = self._here()[0].first.domains["utterance"].index()
        return pd.DataFrame(np.exp(np.asarray(log_table, float)), utterances, self._columns(about))

    def _columns(self, about: Value) -> pd.Index:
        layout, about = self._here()[0], listed(about)
        levels = [each if isinstance(each, str) else "answer" for each in about]
        answers = layout.grouping(about).domains[0]
        return answers.index(layout.first.levels if about == ("state",) else levels)


def merged(old: Value, new: Value) -> Value:
    """Parameters with new values. A dict of them keeps those that the new one leaves out."""
    if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
        return float(new) if isinstance(old, Free | float) and isinstance(new, int) else new
    for name in new.keys() - old.keys():
        raise unknown("parameter", name, old)
    return {name: merged(value, new.get(name, value)) for name, value in old.items()}
