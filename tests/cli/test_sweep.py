import pandas as pd
import pytest


@pytest.mark.slow
def test_a_sweep_ranks_its_settings_and_marks_the_diverged(call):
    output = call(
        "sweep",
        *("--data=demo", "--listener_epochs=2", "--listener_width=16", "--workdir=sweep"),
        *("--optimizers=adamw", "--learning_rates=1000,0.01,0", "--dropouts=0,0.5"),
        "--model=base",
    )
    ranked = pd.read_csv(call.folder / "sweep" / "sweep.csv")
    assert ranked["learning_rate"].tolist() == [0.01, 0.01, 0, 0, 1000, 1000]
    assert ranked["diverged"].tolist() == [False] * 4 + [True] * 2
    assert ranked["dev_accuracy"][0] > 55
    assert "2 of 6 settings diverged" in output
    assert (call.folder / "sweep" / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert "holds no dyad" in call.error("evaluate", "--workdir=sweep")


def test_a_bad_grid_is_refused(call):
    assert "takes numbers" in call.error("sweep", "--dropouts=none")
    assert "choose from adam" in call.error("sweep", "--optimizers=sgd")


def test_a_corpus_that_the_listener_cannot_learn_from_claims_no_workdir(call):
    (call.folder / "games.csv").write_text("utterance,target,distractor1\n" + "red,red,blue\n" * 50)
    assert "choice" in call.error("sweep", "--data=games.csv", "--listener_labels=choice")
    assert not (call.folder / "runs").exists()
