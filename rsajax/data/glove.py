"""Word vectors in the text format of GloVe (Pennington, Socher and Manning 2014)."""

import functools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rsajax.data.endings import WHOLE_WORDS
from rsajax.data.tokenizer import ENDINGS
from rsajax.errors import UserError

MAX_BYTES = 10_000_000_000
MAX_LINE = 100_000  # characters

_REMEDY = "name an unzipped GloVe text file, with a word and its numbers on each line"


def vectors(path: str | os.PathLike[str], words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The words' vectors, float32 [len(words), D], and which were found; the others are zero.

    A word that is not in the file as it stands takes the first entry that differs only in case.
    Among tokens with endings, a stem such as the "blu" of "bluish" takes its whole word's entry.
    Only the lines of these words are parsed, with the first and the last.
    """
    path = Path(path).expanduser()
    if not set(words).isdisjoint(ENDINGS):
        words = [WHOLE_WORDS.get(word, word) for word in words]
    wanted = {word.lower() for word in words}
    exact: dict[str, np.ndarray] = {}
    caseless: dict[str, np.ndarray] = {}
    size = 0
    for row, word, rest in _entries(path):
        if not size:
            if row == 1 and word.isdecimal() and rest.strip().isdecimal():
                continue  # the counts that head word2vec's and fastText's files
            size = len(rest.split())
            _vector(path, row, rest, size)
        if word.lower() in wanted and (vector := _vector(path, row, rest, size)) is not None:
            exact.setdefault(word, vector)
            caseless.setdefault(word.lower(), vector)
    if not size:
        raise UserError(f"{path} holds no vectors; {_REMEDY}.")
    _vector(path, row, rest, size)  # a file that was cut off ends in a short line

    found = np.array([word.lower() in caseless for word in words], bool)
    table = np.zeros((len(words), size), np.float32)
    for index in np.flatnonzero(found).tolist():
        table[index] = exact.get(words[index], caseless[words[index].lower()])
    return table, found


def _entries(path: Path) -> Iterator[tuple[int, str, str]]:
    """The number, first word and remainder of each line that is not blank."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is past the limit of {MAX_BYTES:,} bytes; use a part of it.")
        # word2vec cuts long words in the middle of a character. Such a word matches none.
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for row, line in enumerate(iter(functools.partial(file.readline, MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise UserError(f"{path}, row {row}: over {MAX_LINE:,} characters; {_REMEDY}.")
                if "\0" in line and row <= 2:
                    raise UserError(f"{path} is not UTF-8 text; {_REMEDY}.")
                # Only these part the fields: fastText has words made of other kinds of space.
                word, _, rest = line.strip(" \t\n").replace("\t", " ").partition(" ")
                if word:
                    yield row, word, rest
    except OSError as error:
        raise UserError(f"Cannot read {path} ({error.strerror}); {_REMEDY}.") from None


def _vector(path: Path, row: int, text: str, size: int) -> np.ndarray | None:
    """A line's numbers, or None if its word goes on past a space, as some of GloVe 840B's do."""
    fields = text.split()
    try:
        vector = np.array(fields[-size:], np.float32)
    except ValueError:
        vector = np.empty(0, np.float32)
    if size and len(vector) == size and np.isfinite(vector).all():
        if len(fields) == size:
            return vector
        if not fields[0].strip("+-").replace(".", "", 1).isdecimal():
            return None
    expected = f"{size} numbers" if row > 1 and size else "numbers"
    raise UserError(
        f"{path}, row {row}: not a word and {expected}, so the file is cut off or in another "
        f"format; {_REMEDY}."
    )
