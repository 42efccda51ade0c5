import json
import re

import numpy as np
import pandas as pd
import pytest

import rsajax
from rsajax.analysis import report
from rsajax.papers import cheung_emerson
from rsajax.papers.cheung_emerson import monroe

TABLES = [
    *(f"table{number}" for number in range(1, 6)),
    *(
        "evidence",
        "search",
        "tests",
        "figure3",
        "positive_scores",
        "tuning",
        "monroe_dev",
        "monroe_test",
    ),
    *("variants", "coupling", "training"),
    *(f"rounds_{kind}" for kind in ("mended", "spoiled", "person_right", "model_right")),
]
FILES = {
    "report.html",
    "report.md",
    *(f"tables/{name}.{kind}" for name in TABLES for kind in ("md", "tex", "csv")),
    *(f"figures/figure{number}.{kind}" for number in (2, 3, 4) for kind in ("png", "pdf")),
}


@pytest.mark.long
def test_a_quick_run_makes_the_whole_report(call, tmp_path, monkeypatch, own_parts):
    # The paper's 64 samples a color would be a third of the time, and have a test of their own.
    monkeypatch.setattr(monroe, "SAMPLES", 2)
    monkeypatch.setattr(monroe, "DRAWS", 2)
    rsajax.register("model", "mine")(lambda: rsajax.config.configure("base", test=False, alpha=2))
    assert "report.html" in call("reproduce", "--quick", "--models=mine")
    (folder,) = tmp_path.glob("runs/cheung_emerson-demo-*")
    assert all((folder / name).stat().st_size for name in FILES)
    page = (folder / "report.html").read_text()
    assert "SIMULATED" in page
    assert ", paper" not in page
    assert "gives no verdicts" in page
    assert "Holds" not in page

    findings = json.loads((folder / "findings.json").read_text())
    results = json.loads((folder / "models" / "base" / "results.json").read_text())
    table = pd.read_csv(folder / "tables" / "table1.csv", index_col="Model")
    assert table["L2"]["Base"] == pytest.approx(100 * np.mean(results["test"]["l2"]["accuracy"]))
    assert table["L0"].min() > 45
    assert table["L0"]["mine"] == table["L0"]["Base"]
    # The search chose on dev, and the model that a user opens is the one that it chose.
    dev = findings["search"]["dev"]["applied_indep"]["l2"]
    applied = rsajax.load(folder, model="applied_indep")
    assert np.mean(applied.results["dev"]["l2"]["accuracy"]) == pytest.approx(max(dev))
    chosen = findings["search"]["settings"][np.argmax(dev)]
    assert chosen.items() <= applied.config.listeners[0].to_json().items()
    # Figure 3 and Monroe et al.'s rows come by other routes than the main results.
    at_main_size = findings["beams"]["sizes"].index(findings["beam_size"])
    gains = np.subtract(*(results["dev"][agent]["accuracy"] for agent in ("l2", "l0")))
    assert np.array(findings["beams"]["gains"]["base"])[:, at_main_size] == pytest.approx(gains)
    literal = findings["monroe"]["test"]["base"]["l0"]["accuracy"]
    assert literal == pytest.approx(results["test"]["l0"]["accuracy"])

    # A run that was stopped does only what is missing, and finds the same.
    kept = {path: path.stat().st_mtime_ns for path in folder.glob("[lsm]*/**/*") if path.is_file()}
    for name in ("findings.json", "beam_gains/seed_1.npz"):
        (folder / name).unlink()
    call("reproduce", "--quick", "--models=mine")
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    again = json.loads((folder / "findings.json").read_text())
    assert len(again["run"]["sittings"]) == 2
    assert again | {"run": None} == findings | {"run": None}

    # The findings alone make the report, which has published figures only on the real corpus.
    findings["run"] |= {"standard": True, "simulated": False, "quick": False}
    (tmp_path / "findings.json").write_text(json.dumps(findings))
    call("reproduce", "--findings=findings.json")
    assert "| 87.65 ± 0.05 |" in (tmp_path / "report.md").read_text()
    on_dev = report.render(cheung_emerson.describe(findings | {"split": "dev"}))
    assert on_dev.keys() == FILES | {f"tables/claims.{kind}" for kind in ("md", "tex", "csv")}
    assert b", paper" not in on_dev["report.md"]

    # Table 1 alone, of other referents, speaks of no colors and of none of the paper's figures.
    del findings["beams"], findings["search"]
    findings["run"] |= {"standard": False, "data": "grids"}
    findings |= {"are_colors": False, "are_published_grids": True}
    page = report.render(cheung_emerson.describe(findings))["report.md"].decode()
    assert "are one model" in page
    assert "a gain of 7.6 points" in page
    assert not re.search("(each|k|of) color|, paper|Table 3|replicat", page)


def test_a_paper_with_no_parts_is_made_whole(call):
    assert "leave out --only" in call.error("reproduce", "--paper=newman_gong", "--only=table1")


def test_a_file_that_holds_no_findings_is_refused(call, tmp_path):
    (tmp_path / "results.json").write_text("{}")
    assert "holds no findings" in call.error("reproduce", "--findings=results.json")
