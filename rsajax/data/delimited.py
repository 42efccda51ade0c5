"""The cells of a CSV file or its kin, from its header down."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from rsajax.errors import UserError

HEADER_WITHIN = 100  # lines

_SEPARATORS = ",;\t| "
_MAX_HEADER = 50_000  # bytes
_SPARE_COLUMNS = 8  # room for the trailing separators that some programs write
_QUOTE_CELLS = 'put double quotes around any cell that holds the separator, and write " in it as ""'


def read(
    path: Path,
    data: bytes,
    score: Callable[[Sequence[str]], int],
    check_size: Callable[[int, int], None],
) -> tuple[np.ndarray, int]:
    """Object [1 + N, C], and the header's row number; no cells if no early row scores as one."""
    data = _checked(path, data)
    starts = [0, *itertools.accumulate(map(len, itertools.islice(io.BytesIO(data), HEADER_WITHIN)))]
    candidates = [
        (skipped, separator, _first_row(data[start : start + _MAX_HEADER], separator))
        for skipped, start in enumerate(starts[:-1])
        for separator in _SEPARATORS
    ]
    # Prose has spaces too, so they separate only where R wrote them, between quoted names.
    skipped, separator, names = max(
        (each for each in candidates if each[1] != " " or data.startswith(b'"', starts[each[0]])),
        key=lambda each: score(each[2]),
    )
    if not score(names):
        return np.empty((0, 0), object), 0
    # A spreadsheet may save a million empty rows under the last real one.
    data = data[starts[skipped] :].rstrip(f"{separator}\n".encode())
    num_lines = data.count(b"\n") + 1
    records = _count_rows(path, data, separator, skipped) if b'"' in data else num_lines
    check_size(records - 1, len(names))
    cells = _parse(path, data, separator, len(names) + _SPARE_COLUMNS, skipped)
    if data.startswith(b'"') and _has_row_names(cells[1:], len(names)):
        cells = np.concatenate([cells[:1, :-1], cells[1:, 1:]])
    if (overflow := (cells[:, len(names) :] != "").any(1)).any():
        row = overflow.argmax() + skipped + 1
        raise UserError(f"{path}, row {row}: more cells than the header has; {_QUOTE_CELLS}.")
    return cells[:, : len(names)], skipped + 1


def _checked(path: Path, data: bytes) -> bytes:
    """The file as UTF-8, with no byte-order mark and a line feed ending every line."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        data.decode()
        flaw, cause = data.find(b"\0"), "a NUL byte"  # pandas would silently end the cell there
    except UnicodeDecodeError as error:
        flaw, cause = error.start, "not UTF-8 text"
    if flaw >= 0:
        row = data.count(b"\n", 0, flaw) + 1
        raise UserError(f'{path}, row {row}: {cause}; save the file as "CSV UTF-8".')
    return data.removeprefix("\ufeff".encode()) + b"\n"


def _first_row(data: bytes, separator: str) -> list[str]:
    lines = (line.decode(errors="ignore") for line in io.BytesIO(data))
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _count_rows(path: Path, data: bytes, separator: str, skipped: int) -> int:
    """Refuses a stray quote, with which pandas would silently run rows together."""
    lines = map(bytes.decode, io.BytesIO(data))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    count = 0
    while True:
        start = reader.line_num
        try:
            next(reader)
        except StopIteration:
            return count
        except csv.Error as error:
            if "expected after" not in str(error):  # a long cell, or a flaw that pandas will name
                return count + sum(1 for _ in lines)
            if reader.line_num > start + 1:
                raise UserError(
                    f"{path}, row {count + skipped + 1}: a quote opens here and takes in the next "
                    f"row; {_QUOTE_CELLS}."
                ) from None
        count += 1


def _parse(path: Path, data: bytes, separator: str, width: int, skipped: int) -> np.ndarray:
    try:
        return pd.read_csv(
            io.BytesIO(data),
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).to_numpy()
    except pd.errors.ParserError as error:
        # pandas counts lines from 1 when a row is too long, and rows from 0 when a quote is open.
        place = re.search(r"(line|row) (\d+)", str(error))
        row = f", row {int(place[2]) + skipped + (place[1] == 'row')}" if place else ""
        raise UserError(
            f"{path}{row}: a quote is never closed, or there are too many cells; {_QUOTE_CELLS}."
        ) from None


def _has_row_names(cells: np.ndarray, width: int) -> bool:
    """R's write.table starts each row with a name of its own, and gives that column no heading."""
    filled = cells[(cells != "").any(1)]
    names = filled[:, 0].tolist()
    longer = filled[:, width] != ""
    numbered = longer.any() and all(name.isdecimal() for name in names)
    return len(set(names)) == len(names) and bool(numbered or longer.all())
