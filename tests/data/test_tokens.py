import json
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rsajax.data.tokens import END, MAX_TOKENS, PAD, SPECIALS, START, UNKNOWN, Vocabulary, tokenize
from rsajax.errors import UserError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The DARKEST blue-ish one!!", "the dark +est blue - ish one ! !"),
        ("her best fish", "her best fish"),
        ("silverish", "silv +er +ish"),
        ("it’s red ~ no, pink", "it's red ~ no , pink"),
        (unicodedata.normalize("NFD", "Bleu foncé"), "bleu foncé"),
        ("Тёмно-синий", "тёмно - синий"),
        ("गहरा नीला", "गहरा नीला"),
        ("\u200fأزرق غامق", "أزرق غامق"),
        ("진한 파란색", "진한 파란색"),
        ("深蓝色，不是blue", "深 蓝 色 , 不 是 blue"),
        ("濃いｸﾞﾚｰ", "濃 い グ レ ー"),
        ("สีฟ้า", "สี ฟ้ า"),
        ("ＲＥＤ\u00a0👍🏽❤️", "red 👍🏽 ❤️"),
        (" \n", ""),
    ],
)
def test_tokenize(text, expected):
    assert tokenize(text) == expected.split()


def test_long_utterances_are_refused_and_never_cut():
    assert len(tokenize("blue " * MAX_TOKENS)) == MAX_TOKENS
    for text in ("blue " * (MAX_TOKENS + 1), "蓝" * (MAX_TOKENS + 1), "er" * 5000, "a" * 10**6):
        with pytest.raises(UserError, match="limit of 1,000 tokens"):
            tokenize(text)


def test_words_seen_once_are_unknown():
    vocabulary = Vocabulary.build(["red", "blue", "blue", "darker blue", "dark red", "<unk> <unk>"])
    assert vocabulary.words == (*SPECIALS, "blue", "dark", "red")
    assert vocabulary.encode("Blue teal") == (START, 4, UNKNOWN, END)
    assert vocabulary.unknown_words("Teal, dark silver teal") == ["teal", ",", "silver"]
    assert Vocabulary(json.loads(json.dumps(vocabulary.words))) == vocabulary
    with pytest.raises(UserError, match="starts with"):
        Vocabulary(("blue",))


def test_a_tiny_corpus_keeps_every_word():
    assert Vocabulary.build(["red", "blue", "dark blue"]).words[4:] == ("blue", "dark", "red")


@pytest.mark.parametrize(
    "text",
    ["the darker, greenish one!", "blue-green (not teal)", "深蓝色。", "red ~ it's 50% pink"],
)
def test_decode_reads_naturally(text):
    vocabulary = Vocabulary.build([text, text])
    ids = np.array(vocabulary.encode(text))
    assert vocabulary.decode(ids) == text
    assert vocabulary.decode([*ids, 4]) == vocabulary.decode([*ids[:-1], PAD, 4]) == text


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.text(), st.data())
def test_any_ids_survive_decoding(text, data):
    vocabulary = Vocabulary.build(2 * [text, "a darker bluish lightest it's + < > ( . 蓝 สี er"])
    ids = data.draw(st.lists(st.integers(UNKNOWN, len(vocabulary) - 1), max_size=8))
    assert vocabulary.encode(vocabulary.decode(ids)) == (START, *ids, END)
