import pytest

from rsajax.data import download
from rsajax.errors import UserError

BODY = b"rounds\n" * 1000


def fetch(urls, path):
    download.fetch(urls, path, is_intact=lambda draft: draft.read_bytes() == BODY)


def test_the_first_intact_copy_is_kept(server, tmp_path):
    server.files = {"a.cut": BODY, "corrupt": BODY[::-1], "good": BODY}
    path = tmp_path / "new" / "corpus.csv"
    fetch([server.url(name) for name in ("gone", "a.cut", "corrupt", "good", "spare")], path)
    assert path.read_bytes() == BODY
    assert list(path.parent.iterdir()) == [path]
    assert "spare" not in server.requests


@pytest.mark.parametrize(
    ("name", "cause"), [("gone", "answered 404"), ("a.cut", "cut off"), ("corrupt", "corrupt")]
)
def test_a_bad_download_leaves_nothing(server, tmp_path, name, cause):
    server.files = {"a.cut": BODY, "corrupt": BODY[::-1]}
    with pytest.raises(UserError, match=cause):
        fetch([server.url(name)], tmp_path / "corpus.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("hangs", [False, True])
def test_no_network_says_where_the_file_goes(port, tmp_path, monkeypatch, hangs):
    if hangs:
        port.socket.listen()
        monkeypatch.setattr(download, "TIMEOUT", (0.1, 0.1))
    with pytest.raises(UserError, match=r"no answer.*--data=demo") as error:
        fetch([port.url], tmp_path / "corpus.csv")
    assert str(tmp_path / "corpus.csv") in str(error.value)
    assert "\n" not in str(error.value)


def test_a_folder_that_cannot_be_written(server, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match=r"cannot be written.*RSAJAX_DATA_DIR"):
        fetch([server.url("good")], tmp_path / "file" / "corpus.csv")
    assert server.requests == []
