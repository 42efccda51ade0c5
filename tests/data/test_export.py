from pathlib import Path

import pandas as pd
import pytest

from rsajax.data import export
from rsajax.errors import UserError


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path, dtype):
    formulas = ["=1+1", "+1", "-ish", "@sum(1)", " =1", "\t1", "\r=1", "＝1"]
    harmless = ["蓝色", 'a;=1,"b"\nc']
    frame = pd.DataFrame({"=said": pd.Series(formulas + harmless, dtype=dtype), "score": -0.5})
    before = frame.copy()
    export.write_csv(frame, path := tmp_path / "new" / "out.csv")
    written = pd.read_csv(path)
    assert written["'=said"].tolist() == [f"'{text}" for text in formulas] + harmless
    assert (written["score"] == -0.5).all()
    assert frame.equals(before)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    with pytest.raises(UnicodeEncodeError):
        export.write_csv(pd.DataFrame({"said": ["fine", Path("\ud800")]}, dtype=object), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(UserError, match="Cannot write"):
        export.write_csv(pd.DataFrame({"said": ["fine"]}), path / "under.csv")
