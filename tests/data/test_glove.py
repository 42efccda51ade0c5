import numpy as np
import pytest

from rsajax.data import glove
from rsajax.data.tokens import Vocabulary
from rsajax.errors import UserError

CLEAN = 'blue 0.5 -1 2\n" 1 1 1\nRed 9 9 9\nred 3 2e0 1\nGrün 0 1 0\nnull 4 5 6\n'


def read(tmp_path, content):
    path = tmp_path / "vectors.txt"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return glove.vectors(path, ["red", "teal", '"', "blue", "grün", "null"])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace(" ", "\t").rstrip(),
        "6 3\n" + CLEAN,
        CLEAN.replace("Red 9", "teal blue 9"),
        "深蓝".encode()[:-1] + b" 7 7 7\n" + CLEAN.encode() + b"teal\xe8 7 7 7",
        "\u00a0 7 7 7\nteal\u3000 7 7 7\n" + CLEAN,
    ],
    ids=["clean", "Windows", "tabs", "word2vec", "a word with a space", "cut", "odd spaces"],
)
def test_vectors_come_in_the_order_asked(tmp_path, content):
    vectors, found = read(tmp_path, content)
    assert vectors.tolist() == [[3, 2, 1], [0, 0, 0], [1, 1, 1], [0.5, -1, 2], [0, 1, 0], [4, 5, 6]]
    assert found.tolist() == [True, False, True, True, True, True]
    assert vectors.dtype == np.float32


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no vectors"),
        ("utterance,target\n", "row 1"),
        (CLEAN + "unwanted 1 2", "row 7: not a word and 3 numbers"),
        (CLEAN.replace("2e0", "nan"), "row 4"),
        (CLEAN.replace("2e0", "2,0"), "row 4"),
        (CLEAN.replace("2e0", "2 2"), "row 4"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("x" * 200_000, "over 100,000 characters"),
    ],
    ids=range(8),
)
def test_bad_files_are_refused(tmp_path, content, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(UserError, match="Cannot read"):
        glove.vectors(tmp_path / "absent.txt", ["red"])


def test_no_token_gets_another_words_vector(tmp_path):
    entries = ["for", "forest", "pal", "pale", "blu", "blue", "redd", "red", "tig", "tiger"]
    (path := tmp_path / "vectors.txt").write_text(
        "".join(f"{w} {n}\n" for n, w in enumerate(entries))
    )
    words = Vocabulary.build(["paler forest, bluish redder tiger pal"] * 2).words
    vectors, found = glove.vectors(path, words)
    looked_up = {words[n]: entries[int(vectors[n, 0])] for n in np.flatnonzero(found)}
    same = {word: word for word in ("forest", "pal", "pale", "tiger")}
    assert looked_up == same | {"blu": "blue", "redd": "red"}
    assert glove.vectors(path, ["blu"])[0].tolist() == [[4]]
