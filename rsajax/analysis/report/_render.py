"""A report as the contents of its files."""

import base64
import math

import jinja2
import pandas as pd

from rsajax.analysis.report import _latex, _markdown
from rsajax.analysis.report._blocks import Cell, Figure, Number, Report, Swatches, Table
from rsajax.data import export


def render(report: Report) -> dict[str, bytes]:
    """Each file's content, by its path. report.html stands alone; report.md needs figures/."""
    files = {"report.html": _html(report).encode(), "report.md": _markdown.page(report).encode()}
    for block in (*report.preface, *(b for section in report.sections for b in section.blocks)):
        if isinstance(block, Table | Swatches):
            table = block if isinstance(block, Table) else block.table
            files[f"tables/{block.name}.md"] = f"{_markdown.table(table)}\n".encode()
            files[f"tables/{block.name}.tex"] = f"{_latex.table(table)}\n".encode()
            files[f"tables/{block.name}.csv"] = _csv(table)
        elif isinstance(block, Figure):
            files[f"figures/{block.name}.png"] = block.png
            files[f"figures/{block.name}.pdf"] = block.save("pdf")
    return files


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
