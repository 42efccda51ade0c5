"""Tables that may have thousands of numeric columns, which are never held as text."""

import csv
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
from rsajax.referents.names import as_name

WIDE = 100  # columns, from which a text file's numbers are parsed as it is read
MAX_NUMBERS = 250_000_000

_FRAME = "The referents' DataFrame"


def read(source: str | os.PathLike[str] | pd.DataFrame) -> tuple[Table, dict[str, Column]]:
    """The columns that are text, and by name those that are numbers or vectors already."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, _FRAME)
    path = Path(source).expanduser()
    try:
        if path.suffix.lower() == ".npz":
            return _from_frame(_arrays(path), str(path))
        if path.suffix.lower() == ".parquet":
            frame = pd.read_parquet(path)
            return _from_frame(frame, str(path), rows=np.arange(len(frame)) + 1)
        if separator := _wide_separator(path):
            return _from_frame(_parsed(path, separator), str(path))
    except UserError:
        raise
    except (OSError, ValueError, EOFError, ImportError, zipfile.BadZipFile) as error:
        cause = " ".join(str(error).split())[:200]
        raise UserError(f"Cannot read {path} ({cause}); mend it, or save it as CSV.") from None
    return table.from_file(path, lambda name: name == "id"), {}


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
    names = pd.read_csv(path, nrows=1, header=None, dtype=str, na_filter=False, **options).iloc[0]
    is_id = [plain(name) == "id" for name in names]
    chunks, count = [], 0
    with pd.read_csv(
        path,
        header=0,
        names=range(len(names)),
        converters=dict.fromkeys(np.flatnonzero(is_id).tolist(), str),
        keep_default_na=False,
        na_values=[""],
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


def _from_frame(
    frame: pd.DataFrame, source: str, rows: np.ndarray | None = None
) -> tuple[Table, dict[str, Column]]:
    names = [plain(name) for name in frame.columns]
    if "id" not in names and plain(frame.index.name) == "id":
        frame, names = frame.assign(id=frame.index), [*names, "id"]
    _check_size(source, frame.size)
    rows = frame.index.to_numpy() if rows is None else rows
    text: dict[str, np.ndarray] = {}
    numeric: dict[str, Column] = {}
    for name, (_, series) in zip(names, frame.items(), strict=True):
        if is_unnamed(name):
            continue
        if name in text or name in numeric:
            raise UserError(f"{source} has two columns named {name}; rename or delete one.")
        if series.dtype.kind in "iuf" and name != "id":
            with np.errstate(over="ignore"):
                numeric[name] = Column(Holds.NUMBERS, series.to_numpy(np.float32, na_value=np.nan))
        elif any(isinstance(cell, list | tuple | np.ndarray) for cell in series):
            numeric[name] = _of_lists(name, series.tolist(), source, rows)
        else:
            cells = series.astype(object).where(series.notna(), "")
            text[name] = np.array(
                [as_name(cell) if isinstance(cell, float) else str(cell) for cell in cells], object
            )
    if "id" not in text or not len(frame):
        raise UserError(f"{source} needs a column named id, and a row for each referent; add them.")
    found = Table(source, tuple(text), np.stack(list(text.values()), 1), rows)
    is_blank = (found.cells == "").all(1)
    if is_blank.any():
        is_blank &= np.all([column.gaps for column in numeric.values()], 0)
        numeric = {name: column[~is_blank] for name, column in numeric.items()}
    return found[~is_blank], numeric


def _of_lists(name: str, cells: list, source: str, rows: np.ndarray) -> Column:
    """A column whose cells are vectors, or RGB if its name says so."""
    first = next(cell for cell in cells if isinstance(cell, list | tuple | np.ndarray))
    is_color = len(first) == 3 and re.search("colou?r|rgb", name)
    values = np.full((len(cells), len(first)), np.nan, np.float32)
    for row, cell in enumerate(cells):
        try:
            if is_color or not columns.is_gap(cell):
                values[row] = columns.color(cell) if is_color else columns.vector(cell, len(first))
        except UserError as error:
            raise UserError(f"{source}, row {rows[row]}: in column {name}, {error}") from None
    return Column(Holds.COLORS if is_color else Holds.VECTORS, values)


def _check_size(source: str, count: int) -> None:
    if count > MAX_NUMBERS:
        raise UserError(f"{source} is past the limit of {MAX_NUMBERS:,} cells; use a part of it.")
