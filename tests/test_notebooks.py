import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def test_they_are_numbered_in_order():
    assert [int(path.name[0]) for path in NOTEBOOKS] == list(range(1, max(5, len(NOTEBOOKS)) + 1))


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_is_stored_as_refresh_leaves_it_and_uses_public_names(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    for count, cell in enumerate(code_cells(notebook), 1):
        assert cell.execution_count == count
        assert not cell.metadata  # where Jupyter keeps timings
        assert not re.search(r"(\.|import )_\w", cell.source)
    assert not [output for output in outputs(notebook) if output.get("name") == "stderr"]
    assert pictures(notebook) >= 2
    assert path.stat().st_size < 300_000


def timed(path):
    mark = pytest.mark.long if "rsajax.train(" in path.read_text() else pytest.mark.slow
    return pytest.param(path, marks=mark, id=path.stem)


@pytest.mark.parametrize("path", [timed(path) for path in NOTEBOOKS])
def test_it_runs_and_draws(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # so that figures are shown inline
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(path, as_version=4)
    stored = pictures(notebook)
    NotebookClient(notebook, timeout=600).execute(cwd=tmp_path)
    assert pictures(notebook) == stored
    texts = [
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for output in outputs(notebook)
    ]
    assert not [text for text in texts if "Warning:" in text]
