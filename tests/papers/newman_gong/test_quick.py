import json

import numpy as np
import pandas as pd
import pytest

TABLES = ("table1", "figure4", "harms", "shares", "game", "joint", "verbosity", "training")
TABLES += ("conventions",)
FILES = (
    "report.html",
    "figures/memory.png",
    "figures/repetitions.png",
    *(f"tables/{name}.csv" for name in TABLES),
)


@pytest.mark.long
def test_a_quick_run_makes_the_whole_report(call, tmp_path):
    (tmp_path / "glove.txt").write_text("blue 0.1 0.2 0.3\ngreen 0.3 0.1 0.2\n")
    command = "reproduce", "--paper=newman_gong", "--quick", "--glove=glove.txt", "--workdir=run"
    call(*command)
    folder = tmp_path / "run"
    assert all((folder / name).stat().st_size for name in FILES)
    assert ", paper" not in (folder / "report.md").read_text()

    findings = json.loads((folder / "findings.json").read_text())
    models = findings["models"]
    assert findings["configs"]["speaker_listener"]["speaker"]["glove"] == "glove.txt"
    for name in ("dnc_rgb", "dnc_fourier"):
        assert min(models[name]["listener"]) > 0.7
        assert models[name]["wiped"] == pytest.approx([1 / 3] * 2, abs=0.01)
        assert max(models[name]["shuffled"]) < 0.5
    assert np.mean(models["joint"]["stranger"]) > np.mean(models["base"]["stranger"])
    assert np.mean(models["joint"]["perplexity"]) < 1.2 * np.mean(models["base"]["perplexity"])
    assert findings["game"]["none"]["accuracy"] == pytest.approx(models["base"]["listener"])
    heard = {name: each for name, (each,) in findings["conventions"]["accuracy"]["test"].items()}
    assert min(heard["own"], heard["nearest"], heard["dnc"]) > heard["none"] + 0.2
    assert heard["other"] < heard["none"] + 0.05
    assert "the hypothesis holds" in (folder / "report.md").read_text()

    # A run that was stopped does only what is missing, and finds the same.
    for name in ("findings.json", "measures/game/seed_1.npz"):
        (folder / name).unlink()
    kept = {path: path.stat().st_mtime_ns for path in folder.glob("*/*/**/*") if path.is_file()}
    del kept[folder / "rests_on/measures/game/seed_1.npz.json"]
    call(*command)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    again = json.loads((folder / "findings.json").read_text())
    assert again | {"run": None} == findings | {"run": None}

    # The findings alone make the report, which has published figures only on the real corpus.
    findings["run"] |= {"standard": True, "simulated": False}
    (tmp_path / "findings.json").write_text(json.dumps(findings))
    call("reproduce", "--findings=findings.json")
    table = pd.read_csv(tmp_path / "tables" / "table1.csv", index_col="Model")
    assert table["Joint, paper"].tolist()[:4] == [90, 73.04, 32.31, 33.34]
    ours = 100 * np.mean(models["dnc_rgb"]["listener"])
    assert table["Listener-only"]["DNC, RGB keys"] == pytest.approx(ours, abs=1e-3)
