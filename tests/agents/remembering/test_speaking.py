from rsajax.agents.remembering import speaking
from rsajax.data.tokens import Vocabulary

VOCABULARY = Vocabulary.build([])


def test_a_very_long_name_has_few_stretches_and_none_too_short():
    options = speaking.stretches(" ".join(map(str, range(900))), VOCABULARY, 2 / 3)
    assert 10 < len(options) < 50
    assert min(len(text.split()) for text in options) >= 600


def test_names_without_spaces_or_words_have_stretches_too():
    assert speaking.stretches("深蓝色", VOCABULARY, 2 / 3) == ["深蓝色", "深蓝", "蓝色"]
    assert speaking.stretches(":-)", VOCABULARY, 2 / 3) == [":-)"]


def test_a_first_description_is_measured_in_words(nicknames):
    assert speaking.first_length(nicknames.train) == 8
