import itertools
import json
import math
import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from rsajax.data.tokens import END, MAX_TOKENS, PAD, SPECIALS, START, UNKNOWN, Vocabulary, tokenize
from rsajax.errors import UserError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The DARKEST blue-ish one!!", "the dark +est blue - ish one ! !"),
        ("her best fish", "her best fish"),
        ("silverish", "silver +ish"),
        ("darker greenish redder bluest", "dark +er green +ish redd +er blu +est"),
        ("purplish paler creamier darkerest", "purpl +ish pale +er creami +er dark +er +est"),
        ("brighest daker grenish", "brigh +est dak +er gren +ish"),
        ("the 'purple' one isn't", "the ' purple ' one isn't"),
        ("‘red’ „rot“ «rouge» 「赤」 `tan´", "‘ red ’ „ rot “ « rouge » 「 赤 」 ` tan ´"),
        ("MAVİ \x1b", "mavi"),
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
    for text in (
        "blue " * (MAX_TOKENS + 1),
        "蓝" * (MAX_TOKENS + 1),
        "red" + "ish" * 5000,
        "a" * 10**6,
    ):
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


def test_endings_stay_on_where_they_are_not_endings():
    words = """tiger forest lavender silver other finish copper never corner honest polish fighter
        number flower hunter dunkler blauer kupfer immer fest violetter hiver dernier ouest"""
    assert tokenize(words) == words.split()


def said_back(text):
    vocabulary = Vocabulary.build([text, text])
    return vocabulary.decode(vocabulary.encode(text))


@pytest.mark.parametrize(
    "text",
    [
        "paler, bluer, blueish or bluish",
        "the 'purple' one, not \"red\" or the grass' color",
        "das „dunkle“ oder »helle« blau",
        "the ‘pale’ one…",
        "\u0e2a\u0e35\u0e14\u0e33",  # Thai, with the one key for its vowel am
        "\u0eaa\u0eb5\u0e94\u0eb3\u0edd",  # Lao
        "파란색 \u314b\u314b",
        "深蓝色，不是「绿色」！",
        "կարմիր \u0587 կապո՞ւյտ",
        "སྔོན་པོ།",
        "ᏌᎪᏂᎨ",
        "כחול־ירוק בז׳",
        "آبی\u200cتر",
        "el 1º, col·lor",
    ],
)
def test_text_comes_back_as_it_was_typed(text):
    assert said_back(text) == text


SCRIPTS = """Latin Greek Cyrillic Armenian Georgian Hebrew Arabic Syriac Thaana Nko Devanagari
    Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam Sinhala Thai Lao Tibetan Myanmar Khmer
    Mongolian Ethiopic Canadian_Aboriginal Tifinagh Hangul Hiragana Katakana Bopomofo Han Yi"""
# The forms that only fonts and printers use lie between these ranges.
TYPED = "".join(map(chr, [*range(0xD800), *range(0x1E900, 0x1E960)]))


@pytest.mark.parametrize("script", [*SCRIPTS.split(), "Adlam", "Bengali", "Javanese"])
def test_words_of_any_script_survive_encoding(script):
    letters, marks = (
        regex.findall(rf"(?V1)[\p{{{script}}}&&[{kinds}]]", TYPED)
        for kinds in (r"\p{Ll}\p{Lo}", r"\p{M}")
    )
    random = np.random.default_rng(0)
    syllables = [a + b for a, b in zip(random.permutation(letters), itertools.cycle(["", *marks]))]
    for start in range(0, min(len(syllables), 400), 4):
        word = unicodedata.normalize("NFC", "".join(syllables[start : start + 4]))
        assert said_back(word) == word


def test_a_stored_vocabulary_keeps_its_tokenizer():
    vocabulary = Vocabulary.build(["darker tiger"] * 2)
    content = json.loads(json.dumps(vocabulary.to_json()))
    assert {Vocabulary.from_json(content)} == {vocabulary}
    other = Vocabulary.from_json(content | {"inflections": "tig+er"})
    assert other.tokenize("darker tiger") == ["darker", "tig", "+er"]
    with pytest.raises(UserError, match="upgrade rsajax"):
        Vocabulary.from_json(content | {"edition": 99})


def test_a_bare_list_of_words_reads_as_release_0_3_0_did():
    words = [*SPECIALS, "tig", "+er", "'red'", "\u0e14\u0e4d", "\u0e32", ",", "蓝", "pal", '"']
    vocabulary = Vocabulary.from_json(words)
    text = 'Tiger ’red’ \u0e14\u0e33 蓝，蓝 "paler" forest…'
    assert vocabulary.encode(text) == (1, 4, 5, 6, 7, 8, 10, 9, 10, 12, 11, 5, 12, *[3] * 5, 2)
    assert vocabulary.decode(range(4, 13)) == "tiger 'red'\u0e14\u0e4d\u0e32,蓝pal \""
    assert vocabulary.unknown_words(text) == ["forest", "."]
    assert Vocabulary.from_json(vocabulary.to_json()) == vocabulary


def test_unknown_words_share_the_unknown_token():
    vocabulary = Vocabulary.build(["ab", "b"])
    assert vocabulary.log_share("ab b") == vocabulary.log_share("b <unk>") == 0
    # Of five counts and a spare one, "a" has one, and "b" and a word's end have two each.
    assert vocabulary.log_share("ba") == pytest.approx(math.log(2 * 1 * 2 / 6**3), abs=1e-4)
    assert vocabulary.log_share("ba b ba") == pytest.approx(2 * vocabulary.log_share("ba"))
    words = {"".join(w) for n in range(1, 8) for w in itertools.product("abc", repeat=n)}
    assert 0.1 < sum(math.exp(vocabulary.log_share(word)) for word in words - {"ab", "b"}) < 1
