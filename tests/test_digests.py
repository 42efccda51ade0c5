import functools
import linecache

import pytest

from rsajax.config import digests

CLASS = '''
import flax.linen as nn

class Head(nn.Module):
    """Scores."""

    size: int = 4

    @nn.compact
    def __call__(self, x):
        return nn.Dense(self.size)(x) + 1
'''


def made(text, where, folder, monkeypatch):
    """The class, as a module, a notebook's cell or a prompt would define it."""
    name = f"{where}{abs(hash(text))}"
    if where == "file":
        (folder / f"{name}.py").write_text(text)
        monkeypatch.syspath_prepend(folder)
        return __import__(name).Head
    if where == "cell":
        monkeypatch.setitem(linecache.cache, f"<{name}>", (0, None, text.splitlines(True), ""))
    exec(compile(text, f"<{name}>", "exec"), names := {"__name__": "builtins"})
    return names["Head"]


@pytest.mark.parametrize("where", ["file", "cell", "prompt"])
def test_an_edit_changes_a_digest_and_a_comment_does_not(where, tmp_path, monkeypatch):
    texts = CLASS, CLASS.replace("+ 1", "+ 2"), CLASS.replace("+ 1", "+ 1  # a bias")
    first, edited, noted = (digests.digest(made(t, where, tmp_path, monkeypatch)) for t in texts)
    assert digests.differ(first, edited)
    assert first == noted


def test_moving_a_class_into_a_file_is_no_edit(tmp_path, monkeypatch):
    prompt, cell, file = (
        digests.digest(made(CLASS, where, tmp_path, monkeypatch))
        for where in ("prompt", "cell", "file")
    )
    assert cell == file != prompt
    assert not digests.differ(prompt, file)


def test_a_partial_has_its_functions_digest():
    assert digests.digest(functools.partial(made, where="cell")) == digests.digest(made)
