import pytest

from rsajax.agents.remembering.keys import Keys
from rsajax.data import corpora
from rsajax.data.tokens import Vocabulary


@pytest.fixture(scope="package")
def nicknames():
    return corpora.load("nicknames")


@pytest.fixture(scope="package")
def keys(nicknames):
    return Keys(Vocabulary.build(nicknames.train.utterances))
