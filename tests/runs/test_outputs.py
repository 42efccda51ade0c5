import os

import pandas as pd
import pytest

from rsajax.data import export
from rsajax.errors import UserError
from rsajax.runs import outputs
from rsajax.storage import files

AGENTS = {"l0": {"accuracy": [0.9], "perplexity": [1.3], "calibration_error": [0.02]}}
ROUNDS = pd.DataFrame(
    {"game": ["g"], "condition": "", "utterance": "blue,\nI think", "choice": ""}
    | {"target": "#0000ff", "distractor1": "#ff0000"}
    | {"l0_pick": "#0000ff", "l0_target": 0.9, "l0_distractor1": 0.1}
)
CORPUS = ROUNDS[["utterance", "target", "distractor1"]]
OUTPUTS = {"figures": files.to_json(AGENTS), "predictions": export.to_csv(ROUNDS)}
OTHERS = {
    "a corpus": export.to_csv(CORPUS),
    "predictions with notes": export.to_csv(ROUNDS.assign(notes="hedged")),
    "predictions with people's picks": export.to_csv(ROUNDS.assign(human_pick="#ff0000")),
    "predictions with more rounds": export.to_csv(pd.concat([ROUNDS, CORPUS])),
    "results": files.to_json({"dev": AGENTS, "test": AGENTS}),
    "figures with notes": files.to_json(AGENTS | {"notes": "the pilot"}),
    "a list": b"[1]",
    "no entries": b"{}",
    "a picture": b"\x89PNG\r\n\x1a\n\x00",
    "an empty file": b"",
}


@pytest.mark.parametrize("kind", OUTPUTS)
def test_an_output_replaces_only_its_own_kind(storage, kind, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    path = f"{storage}/[new]/out"
    for _ in range(2):
        outputs.check(path, kind)
        outputs.write(path, OUTPUTS[kind])
    assert files.read_bytes(files.absolute(path)) == OUTPUTS[kind]
    assert os.listdir() == []
    for content in (other for name, other in (OUTPUTS | OTHERS).items() if name != kind):
        outputs.write(path, content)
        with pytest.raises(UserError, match=f"exists, and is not just the {kind}"):
            outputs.check(path, kind)


@pytest.mark.parametrize("name", ["results.json", "models/a/results.json", "predictions/dev.npz"])
def test_what_a_run_has_yet_to_write_is_refused(storage, name):
    outputs.check(f"{storage}/{name}", "figures")
    outputs.write(f"{storage}/experiment.json", b'{"format": 1}')
    outputs.check(f"{storage}/dev.json", "figures")
    with pytest.raises(UserError, match="in use"):
        outputs.check(f"{storage}/{name}", "figures")


def test_the_commands_own_input_is_refused_by_any_name(tmp_path):
    outputs.write(tmp_path / "rounds.csv", OUTPUTS["predictions"])
    (tmp_path / "link.csv").symlink_to("rounds.csv")
    with pytest.raises(UserError, match="in use"):
        outputs.check(tmp_path / "link.csv", "predictions", in_use=[None, tmp_path / "rounds.csv"])


def test_a_folder_or_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(UserError, match="folder or a device"):
            outputs.check(path, "figures")
