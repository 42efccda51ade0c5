import jax
import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

from rsajax.analysis import fitting
from rsajax.analysis.tables import Free, Game
from rsajax.errors import UserError

# The target has a word of its own, and one that it shares with all the others.
CROWD = Game(
    lambda utterance, state: utterance == "thing" or state == 0,
    utterances=["it", "thing"],
    states=lambda size: range(size),
    context="size",
    params={"alpha": Free(0, 10, start=1), "c": Free(-5, 5)},
    cost=lambda c: {"it": c},
)
SAYING = fitting.Production(CROWD, meant="target", said="word")
TRUE = {"alpha": 1.5, "c": 1.0}


def design(people=20, repeats=5):
    rows = [(person, size, 0) for person in range(people) for size in (2, 3, 8) * repeats]
    return pd.DataFrame(rows, columns=["participant", "size", "target"])


def says_it(size, alpha, c):
    return 1 / (1 + size**-alpha * np.exp(c))


@pytest.fixture(scope="module")
def trials():
    return fitting.simulate(SAYING, design(), TRUE)


def test_a_fit_maximizes_the_likelihood_of_each_trial_in_its_own_context(trials):
    def log_likelihood(alpha, c):
        return stats.bernoulli.logpmf(trials.word == "it", says_it(trials["size"], alpha, c)).sum()

    fit = fitting.fit_trials(SAYING, trials)
    assert fit.converged
    assert fit.log_likelihood == pytest.approx(log_likelihood(**fit.params), abs=1e-3)
    for step in 0.01 * np.array([[1, 1], [-1, -1], [1, -1], [-1, 1]]):
        assert log_likelihood(*(fit.estimates + step)) < log_likelihood(*fit.estimates)
    assert (fit.aic, fit.bic) == pytest.approx(
        np.array([4, 2 * np.log(300)]) - 2 * fit.log_likelihood
    )

    its = fit.predictions.query("option == 'it'")
    assert_allclose(its.predicted, says_it(np.array([2, 3, 8]), **fit.params))
    assert_allclose(its.observed, (trials.word == "it").groupby(trials["size"]).mean())
    ax = fit.plot(by="option", ax=matplotlib.figure.Figure().subplots())
    assert_allclose(ax.collections[0].get_offsets(), its[["predicted", "observed"]])


def test_counts_stand_for_their_trials(trials):
    counts = trials.value_counts(["size", "target", "word"]).reset_index()
    task = fitting.Production(CROWD, meant="target", said="word", count="count")
    fit = fitting.fit_trials(task, counts.assign(count=counts["count"] / 2))
    whole = fitting.fit_trials(SAYING, trials)
    assert_allclose(fit.estimates, whole.estimates, atol=2e-3)
    assert fit.log_likelihood == pytest.approx(whole.log_likelihood / 2)


def test_copying_each_participants_trials_does_not_narrow_the_intervals(trials):
    def width(table):
        intervals = fitting.fit_trials(SAYING, table).intervals(resamples=100)
        return (intervals.high - intervals.low)["alpha"]

    copied = pd.concat([trials] * 9)
    assert width(copied) == pytest.approx(width(trials), rel=0.01)
    assert width(copied.drop(columns="participant")) < width(trials) / 2


def test_held_out_scores_are_of_whole_participants(trials):
    few = trials.query("participant < 3")
    expected = 0
    for person, own in few.groupby("participant"):
        params = fitting.fit_trials(SAYING, few[few.participant != person]).params
        expected += stats.bernoulli.logpmf(own.word == "it", says_it(own["size"], **params)).sum()
    assert fitting.fit_trials(SAYING, few).held_out(folds=3) == pytest.approx(expected, abs=0.02)


def test_the_true_model_wins_a_comparison(trials):
    flat = fitting.Production(CROWD.at(alpha=0, c=0), meant="target", said="word")
    table = fitting.compare({"flat": flat, "true": SAYING}, trials)
    assert table.parameters.to_dict() == {"true": 2, "flat": 0}
    assert list(table.index) == ["true", "flat"]
    assert table.held_out["flat"] == pytest.approx(300 * np.log(0.5))
    assert table.held_out["true"] < table.log_likelihood["true"]


def test_a_lapse_is_spread_over_the_options_of_each_trial_alone():
    task = fitting.Interpretation(CROWD.at(**TRUE), heard="word", chosen="target", lapse=Free(0, 1))
    picks = fitting.simulate(task, design(100).assign(word="it"), {"lapse": 0.3})
    right = task.predict(picks, {"lapse": 0.3}).query("option == 0")
    assert_allclose(right.predicted, 0.7 + 0.3 / np.array([2, 3, 8]))
    assert fitting.fit_trials(task, picks).params["lapse"] == pytest.approx(0.3, abs=0.04)


def test_participants_effects_are_integrated_out_and_pooled():
    game = CROWD.at(alpha=1.5, c=Free(by_participant=True))
    task = fitting.Production(game, meant="target", said="word")
    table = fitting.simulate(task, design(60), {"c": 1.0, "c_spread": 1.2})
    fit = fitting.fit_trials(task, table)
    assert_allclose(fit.estimates, [1.0, 1.2], atol=0.35)

    grid, total, means = np.linspace(-8, 10, 1001), 0, []
    for _, own in table.groupby("participant"):
        chance = says_it(own[["size"]].to_numpy(), 1.5, grid)
        joint = np.where(own[["word"]] == "it", chance, 1 - chance).prod(0) * stats.norm.pdf(
            grid, *fit.estimates
        )
        total += np.log(integrate.trapezoid(joint, grid))
        means.append(joint @ grid / joint.sum())
    assert fit.log_likelihood == pytest.approx(total, abs=0.01)
    assert_allclose(fit.participants.c, means, atol=0.01)


def test_sliders_and_bets_share_a_parameter_and_have_their_stated_densities():
    game = CROWD.at(c=1.0)
    tasks = {
        "rated": fitting.Production(
            game, meant="target", said="word", response=fitting.Slider("rating", 0, 100)
        ),
        "bet": fitting.Production(
            game, meant="target", response=fitting.Bets({"it": "a", "thing": "b"})
        ),
    }
    tables = {
        "rated": fitting.simulate(
            tasks["rated"], design().assign(word="it"), {"alpha": 1.5, "noise": 15}
        ),
        "bet": fitting.simulate(tasks["bet"], design(), {"alpha": 1.5, "concentration": 8}),
    }
    fit = fitting.fit_trials(tasks, tables)
    assert fit.params == pytest.approx(
        {"alpha": 1.5, "c": 1, "noise": 15, "concentration": 8}, rel=0.15
    )

    chance, strength = (
        says_it(design()["size"], fit.params["alpha"], 1),
        fit.params["concentration"],
    )
    noise, rating = stats.norm(100 * chance, fit.params["noise"]), tables["rated"].rating
    assert (rating == 100).any()
    rated = np.where(rating == 100, noise.logsf(100), noise.logpdf(rating)).sum()
    bet = stats.betabinom.logpmf(
        tables["bet"].a, 100, strength * chance, strength * (1 - chance)
    ).sum()
    assert fit.log_likelihood == pytest.approx(rated + bet, abs=0.05)


def test_a_slider_with_no_option_rates_a_mean_given_a_latent():
    game = Game(
        lambda u, s, least: s >= least,
        utterances=["many"],
        states=range(5),
        latents={"least": [0, 3]},
    )
    slider = fitting.Slider("guess", 0, 4)
    task = fitting.Interpretation(game, heard="word", given={"least": "told"}, response=slider)
    table = pd.DataFrame({"word": "many", "told": [0, 3, 3], "guess": [1, 3, 4]})
    assert_allclose(task.predict(table)[["predicted", "observed"]], [[2, 1], [3.5, 3.5]])


def test_every_trial_may_have_a_context_of_its_own():
    game = Game(
        lambda utterance, state, theta: utterance == "it" or jax.nn.sigmoid(8 * (state - theta)),
        utterances=["big", "it"],
        states=lambda sizes: sizes,
        context="sizes",
        params={"theta": Free(0, 1, start=0.3)},
        alpha=3,
    )
    random = np.random.default_rng(0)
    table = pd.DataFrame({"sizes": [random.random(2 + i % 3).tolist() for i in range(150)]})
    task = fitting.Interpretation(game, heard="word", chosen="picked")
    table = fitting.simulate(task, table.assign(word="big"), {"theta": 0.6})
    fit = fitting.fit_trials(task, table)
    each = [
        game.at(sizes=row.sizes, **fit.params).listener().loc["big", row.picked]
        for row in table.itertuples()
    ]
    assert fit.log_likelihood == pytest.approx(np.log(each).sum(), abs=1e-3)


def test_a_ceiling_is_not_converged(trials):
    with pytest.warns(UserWarning, match="no single finite maximum in alpha"):
        fit = fitting.fit_trials(
            fitting.Production(CROWD.at(alpha=Free(0), c=0), meant="target", said="word"),
            trials.assign(word="it"),
        )
    assert not fit.converged


def test_the_numpyro_model_is_the_likelihood_and_the_priors(trials):
    numpyro = pytest.importorskip("numpyro")
    game = CROWD.at(alpha=Free(0, prior=numpyro.distributions.Normal(0, 3)))
    model = fitting.numpyro_model(fitting.Production(game, meant="target", said="word"), trials)
    density, _ = numpyro.infer.util.log_density(model, (), {}, TRUE)
    expected = stats.bernoulli.logpmf(trials.word == "it", says_it(trials["size"], **TRUE)).sum()
    assert_allclose(density, expected + stats.halfnorm.logpdf(1.5, scale=3) - np.log(10), rtol=1e-5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda t: t.rename(columns={"size": "sizes"}),
            "Unknown column 'size': did you mean 'sizes'",
        ),
        (
            lambda t: t.assign(word=t.word.replace("thing", "think")),
            "in row .*did you mean 'thing'",
        ),
        (lambda t: t.assign(word=t.word.mask(t.index == 7)), "Row 7 has nothing for word"),
        (lambda t: t.assign(target=1), "probability 0 to the response in row .*lapse"),
        (lambda t: t.assign(participant=t.participant % 2), "2 participants are too few"),
        (lambda t: t[:0], "a row for each"),
    ],
)
def test_bad_trials_are_named(trials, change, message):
    with pytest.raises(UserError, match=message):
        fitting.fit_trials(SAYING, change(trials)).intervals()


def test_an_empty_cell_of_the_context_is_none():
    game = Game(
        lambda u, s: True,
        utterances=["x"],
        states=lambda third: ["a", "b", *filter(None, [third])],
        context="third",
    )
    table = pd.DataFrame({"third": ["c", None, None], "word": "x", "picked": "a"})
    predictions = fitting.Interpretation(game, heard="word", chosen="picked").predict(table)
    assert_allclose(predictions.predicted, [1 / 3] * 3 + [1 / 2] * 2)
