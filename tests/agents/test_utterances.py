from hypothesis import given, settings
from hypothesis import strategies as st

from rsajax.agents import Utterances

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
ROW = st.lists(st.sampled_from(["blue", "Blue", " blue ", "dark blue", "red", ""]), max_size=6)


@quick
@given(st.lists(st.tuples(ROW, ROW), min_size=1, max_size=5))
def test_beside_joins_each_rounds_rows_and_keeps_a_text_once(pairs):
    left, right = map(Utterances.of_lists, zip(*pairs, strict=True))
    joined = left.beside(right)
    assert joined.tolist() == [a + b for a, b in zip(left.tolist(), right.tolist(), strict=True)]
    assert len(set(joined.texts)) == len(joined.texts)


@quick
@given(st.lists(ROW, min_size=1, max_size=5))
def test_without_repeats_keeps_the_first_of_each_wording_in_its_place(rows):
    def firsts(row):
        wordings = [text and text.lower().strip() for text in row]
        return [text if wordings.index(wordings[i]) == i else None for i, text in enumerate(row)]

    table = Utterances.of_lists(rows)
    assert table.without_repeats().tolist() == [firsts(row) for row in table.tolist()]


def test_alternatives_are_a_set_that_opens_with_the_heard_utterance():
    beams = Utterances.of_lists([["blue", "Blue", "dark blue", "teal", "blue"], ["red"]])
    options = Utterances.of(["TEAL ", "blue"]).beside(beams).without_repeats().tolist()
    assert [list(filter(None, row)) for row in options] == [
        ["TEAL ", "blue", "dark blue"],
        ["blue", "red"],
    ]
