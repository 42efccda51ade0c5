"""Opening a corpus by name, by path or from a DataFrame."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from rsajax.config.setting import Value
from rsajax.data import splits
from rsajax.data.rounds import SPLITS, Corpus, Reading, Rounds
from rsajax.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"
NAMES = ("monroe", "demo")


def load(source: Source) -> Corpus:
    """A corpus for training: "monroe", "demo", or a file or DataFrame in either format.

    >>> corpus = load("demo")
    >>> len(corpus.train), len(corpus.dev), len(corpus.test)
    (4000, 1000, 1000)
    """
    reading = splits.complete(_open(source), _label(source))
    train, dev, test = (reading.rounds[reading.split == split] for split in SPLITS)
    name = Path(source).stem if isinstance(source, str | os.PathLike) else "dataframe"
    return Corpus(name, train, dev, test, reading.notes, reading.simulated, _origin(source))


def read(source: Source, *, split: str | None = None) -> Rounds:
    """Rounds for evaluation, in the source's order: all of them, or the split that is asked for.

    Notes, such as the count of rows left out, are logged as warnings.
    """
    if split not in (None, *SPLITS):
        raise UserError(f"{split!r} is not a split; choose train, dev or test.")
    reading = _open(source)
    if split and not (reading.split == split).any():
        if not {"", "train"} & set(reading.split):
            raise UserError(
                f"{_label(source)} has no {split} rounds; ask for another split or none."
            )
        reading = splits.complete(reading, _label(source))
    for note in reading.notes:
        logging.getLogger("rsajax").warning("%s", note)
    return reading.rounds[reading.split == split] if split else reading.rounds


def _open(source: Source) -> Reading:
    # Imports wait until here, so that a wrong path is refused at once and the demo needs no pandas.
    name = source if isinstance(source, str) and source in NAMES else None
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if name == "demo":
        from rsajax.data import demo

        return demo.simulate()
    if path and not name and not os.path.exists(path):
        raise UserError(f"There is no file {source}; give monroe, demo or the path of a CSV file.")

    import pandas as pd

    from rsajax.data import monroe, simple, table

    if name == "monroe":
        return monroe.load()
    if path:
        cells = table.from_file(path, lambda name: simple.is_column(name) or monroe.is_column(name))
    elif isinstance(source, pd.DataFrame):
        cells = table.from_frame(source)
    else:
        raise UserError(
            f"A {type(source).__name__} is not a corpus; give monroe, demo, a path or a DataFrame."
        )
    is_simple = "utterance" in cells.names and "target" in cells.names
    if is_simple or sum(map(monroe.is_column, cells.names)) < 5:
        return simple.read(cells)
    return monroe.read(cells)


def _origin(source: Source) -> dict[str, Value] | None:
    if not isinstance(source, str | os.PathLike):
        return None
    path = os.path.abspath(os.path.expanduser(source))
    return {"source": str(source) if source in NAMES else path}


def _label(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "The DataFrame"
