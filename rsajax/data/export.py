"""Tables for people to open in a spreadsheet."""

import csv
import os
import re
from pathlib import Path

import pandas as pd

from rsajax.errors import UserError, printable
from rsajax.storage import atomic

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_LINE = re.compile(r"[^\t\r\n]+")


def to_csv(frame: pd.DataFrame) -> bytes:
    """The columns, without the index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, and a terminal's
    escapes are spelled out. All text is quoted, and a byte-order mark tells Excel that it is UTF-8.
    """
    text = frame.rename(columns=_as_text)
    for place, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            text.isetitem(place, frame.iloc[:, place].astype(object).map(_as_text))
    return text.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC).encode("utf-8-sig")


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Writes `to_csv` of the frame, whole or not at all."""
    try:
        with atomic.replacing(Path(path).expanduser()) as draft:
            draft.write_bytes(to_csv(frame))
    except OSError as error:
        raise UserError(f"Cannot write {path} ({error.strerror}); choose another path.") from None


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = cell if cell.isprintable() else _LINE.sub(lambda line: printable(line[0]), cell)
    return f"'{text}" if _FORMULA.match(text) else text
