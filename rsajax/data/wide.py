"""Tables that may have thousands of numeric columns, which are never held as text."""

import csv
import dataclasses
import os
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from rsajax.data import table
from rsajax.data.table import Table, plain
from rsajax.errors import UserError
from rsajax.referents import columns
from rsajax.referents.columns import Column, Holds
from rsajax.referents.kind import GAPS

WIDE = 100  # columns, from which a text file's numbers are parsed as it is read
MAX_NUMBERS = 250_000_000

_FRAME = "The referents' DataFrame"


def read(source: str | os.PathLike[str] | pd.DataFrame) -> tuple[Table, dict[str, Column]]:
    """The columns that are text, and by name those that are numbers or vectors already."""
    if not isinstance(source, str | os.PathLike):
        return _from_frame(source, _FRAME)
    path = Path(source).expanduser()
    try:
        if path.suffix.lower() == ".npz":
            return _from_frame(_arrays(path), str(path))
        if path.suffix.lower() == ".parquet":
            return _from_frame(pd.read_parquet(path), str(path))
        if separator := _wide_separator(path):
            return _from_frame(_parsed(path, separator), str(path))
    except UserError:
        raise
    except (OSError, ValueError, EOFError, ImportError, zipfile.BadZipFile) as error:
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"Cannot read {path} ({cause}); mend it, or save it as CSV.") from None
    return table.from_file(path, lambda name: name == "id", expected="id, and each attribute"), {}


def is_unnamed(name: str) -> bool:
    """Whether this is the column of row numbers that pandas and R save."""
    return bool(re.fullmatch(r"(unnamed\d+)?", name))


def _arrays(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
    if len({each.shape[:1] for each in arrays.values()}) != 1 or not all(
        each.ndim in (1, 2) for each in arrays.values()
    ):
        raise UserError(f"{path} needs an array id [M], and others [M] or [M, D]; save it again.")
    return pd.DataFrame(
        {name: each if each.ndim == 1 else list(each) for name, each in arrays.items()}
    )


def _wide_separator(path: Path) -> str | None:
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = file.readline(2**20)
    separator = max(",;\t|", key=header.count)
    names = [plain(name) for name in next(csv.reader([header], delimiter=separator), [])]
    return separator if sum(map(bool, names)) >= WIDE else None


def _parsed(path: Path, separator: str) -> pd.DataFrame:
    """Indexed by the rows of a spreadsheet."""
    options = {"sep": separator, "encoding": "utf-8-sig", "skipinitialspace": True}
    top = pd.read_csv(path, nrows=5, header=None, dtype=str, na_filter=False, **options)
    names, marks = top.iloc[0], columns.decimal_marks(top.iloc[1:].to_numpy(str).flat)
    is_id = [plain(name) == "id" for name in names]
    chunks, count = [], 0
    with pd.read_csv(
        path,
        header=0,
        names=range(len(names)),
        converters=dict.fromkeys(np.flatnonzero(is_id).tolist(), str),
        keep_default_na=False,
        na_values=[*GAPS, *map(str.upper, GAPS), "NaN"],
        decimal="," if marks == {","} else ".",
        skip_blank_lines=False,
        low_memory=False,
        chunksize=max(2_000_000 // len(names), 1),
        **options,
    ) as reader:
        for chunk in reader:
            if not isinstance(chunk.index, pd.RangeIndex):
                raise UserError(f"{path} has more cells in a row than in its header; name each.")
            _check_size(str(path), count := count + chunk.size)
            chunks.append(chunk.astype(dict.fromkeys(chunk.select_dtypes(float), np.float32)))
    frame = pd.concat(chunks).set_axis(names, axis=1)
    return frame.set_axis(frame.index + 2)


def _from_frame(frame: pd.DataFrame, source: str) -> tuple[Table, dict[str, Column]]:
    _check_size(source, frame.shape[0] * frame.shape[1])
    if not isinstance(frame, pd.DataFrame):  # it is of Polars
        frame = pd.DataFrame({name: frame[name].to_numpy().tolist() for name in frame.columns})
    names, rows = [plain(name) for name in frame.columns], frame.index.to_numpy()
    if "id" not in names and plain(frame.index.name) == "id":
        frame, names = frame.assign(id=frame.index), [*names, "id"]
    if "id" not in names or not len(frame):
        raise UserError(f"{source} needs a column named id, and a row for each referent; add them.")
    text: dict[str, pd.Series] = {}
    numeric: dict[str, Column] = {}
    for name, (_, series) in zip(names, frame.reset_index(drop=True).items(), strict=True):
        if is_unnamed(name):
            continue
        if name in text or name in numeric:
            raise UserError(f"{source} has two columns named {name}; rename or delete one.")
        if name == "id":
            text[name] = series
        elif series.dtype.kind in "iuf":
            with np.errstate(over="ignore"):
                numeric[name] = Column(Holds.NUMBERS, series.to_numpy(np.float32, na_value=np.nan))
        elif width := _vector_width(name, series):
            numeric[name] = _vectors(series, width, name, source, rows)
        else:
            text[name] = series
    # A row that has only numbers must not pass for a blank one.
    filled = np.any([~column.gaps for column in numeric.values()], 0) & np.ones(len(frame), bool)
    found = table.from_frame(pd.DataFrame({**text, "": np.where(filled, "x", "")}), source)
    if len(found) < len(frame):
        numeric = {name: column[found.rows] for name, column in numeric.items()}
    return dataclasses.replace(found, rows=rows[found.rows], headings=tuple(frame.columns)), numeric


def _vector_width(name: str, series: pd.Series) -> int:
    """The length of a column's lists of numbers, or 0 if it holds none, or colors."""
    lists = (cell for cell in series if isinstance(cell, list | tuple | np.ndarray) and len(cell))
    first = next(lists, ())
    is_color = len(first) in (3, 4) and re.search("colou?r|rgb", name)
    return 0 if is_color or any(isinstance(each, str) for each in first) else len(first)


def _vectors(series: pd.Series, width: int, name: str, source: str, rows: np.ndarray) -> Column:
    values = np.full((len(series), width), np.nan, np.float32)
    for row, cell in enumerate(series):
        try:
            if not columns.is_gap(cell):
                values[row] = columns.vector(cell, width)
        except UserError as error:
            raise UserError(f"{source}, row {rows[row]}: in column {name}, {error}") from None
    return Column(Holds.VECTORS, values)


def _check_size(source: str, count: int) -> None:
    if count > MAX_NUMBERS:
        raise UserError(f"{source} is past the limit of {MAX_NUMBERS:,} cells; use a part of it.")
