import pytest

from rsajax.errors import UserError, require_extra


def test_an_extra_that_is_installed_but_broken_gets_its_cause_and_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "half_installed.py").write_text("raise ImportError('libdraw.so is missing')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(UserError, match=r"libdraw\.so.*pip install 'rsajax\[art\]'"):
        require_extra("art", "Drawings", "half_installed")
