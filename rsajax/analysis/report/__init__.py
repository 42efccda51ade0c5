"""A report of any experiment: built from blocks, and rendered to HTML, Markdown, LaTeX and CSV.

Every string in a block is plain text, which each format escapes in its own way.

>>> table = Table("accuracy", "In percent.", ["Model", "L0"], [["Base", Number(87.654, 0.05)]])
>>> files = render(Report("A trial", [Section("Results", [Prose("It works."), table])]))
>>> sorted(files)
['report.html', 'report.md', 'tables/accuracy.csv', 'tables/accuracy.md', 'tables/accuracy.tex']
>>> print(files["tables/accuracy.md"].decode().splitlines()[-1])
| Base | 87.65 ± 0.05 |
"""

from rsajax.analysis.report.blocks import (
    Block,
    Cell,
    Code,
    Figure,
    Number,
    Prose,
    Report,
    Round,
    Section,
    Swatches,
    Table,
)
from rsajax.analysis.report.rendering import is_in, render

__all__ = [
    "Block",
    "Cell",
    "Code",
    "Figure",
    "Number",
    "Prose",
    "Report",
    "Round",
    "Section",
    "Swatches",
    "Table",
    "is_in",
    "render",
]
