"""A report as the contents of its files."""

import base64
import math
import re

import jinja2
import pandas as pd
from etils import epath

from rsajax.analysis.report import latex, markdown
from rsajax.analysis.report.blocks import Cell, Figure, Number, Report, Swatches, Table
from rsajax.data import export
from rsajax.storage import files

_MARK = b'<meta name="generator" content="rsajax">'


def render(report: Report) -> dict[str, bytes]:
    """Each file's content, by its path. report.html stands alone; report.md needs figures/."""
    made = {"report.html": _html(report).encode(), "report.md": markdown.page(report).encode()}
    for block in (*report.preface, *(b for section in report.sections for b in section.blocks)):
        if isinstance(block, Table | Swatches):
            table = block if isinstance(block, Table) else block.table
            made[f"tables/{block.name}.md"] = f"{markdown.table(table)}\n".encode()
            made[f"tables/{block.name}.tex"] = f"{latex.table(table)}\n".encode()
            made[f"tables/{block.name}.csv"] = _csv(table)
        elif isinstance(block, Figure):
            made[f"figures/{block.name}.png"] = block.png
            made[f"figures/{block.name}.pdf"] = block.save("pdf")
    return made


def is_in(folder: epath.Path) -> bool:
    """Whether the folder's report.html is one that `render` made."""
    page = folder / "report.html"
    return files.is_file(page) and _MARK in files.read_bytes(page)


def _html(report: Report) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "" if value is None else value,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.tests["hex"] = re.compile("#[0-9a-f]{6}").fullmatch
    return environment.get_template("page.html.jinja").render(report=report)


def _csv(table: Table) -> bytes:
    """Numbers stay numbers, so each standard error takes a column of its own."""
    columns = []
    for name, *cells in zip(table.columns, *table.rows, strict=True):
        columns.append(pd.Series([_plain(cell, "value") for cell in cells], name=name))
        if any(isinstance(cell, Number) and not math.isnan(cell.error) for cell in cells):
            errors = [_plain(c, "error") if isinstance(c, Number) else None for c in cells]
            columns.append(pd.Series(errors, name=f"{name} (standard error)"))
    return export.to_csv(pd.concat(columns, axis=1))


def _plain(cell: Cell, part: str) -> str | float | None:
    return round(getattr(cell, part), cell.digits + 2) if isinstance(cell, Number) else cell
