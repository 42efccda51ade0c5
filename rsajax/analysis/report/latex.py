"""Tables as LaTeX, for a document that loads booktabs."""

from rsajax.analysis.report.blocks import Cell, Number, Table

_ESCAPES = str.maketrans(
    {character: rf"\{character}" for character in "#$%&_{}"}
    # A bracket or a star that opens a row would be read as an option of the line break before it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "Σ": r"$\Sigma$",
        "α": r"$\alpha$",
    }
)
_LONGEST_UNWRAPPED = 48


def table(table: Table) -> str:
    heading, *rows = (" & ".join(map(_text, row)) + r" \\" for row in (table.columns, *table.rows))
    lines = [
        r"% Needs \usepackage{booktabs}.",
        r"\begin{table*}",
        r"\centering\small",
        rf"\begin{{tabular}}{{{''.join(_alignment(table, i) for i in range(len(table.columns)))}}}",
        r"\toprule",
        heading,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        rf"\caption{{{_text(table.caption)}}}",
        rf"\label{{tab:{table.name}}}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def _alignment(table: Table, column: int) -> str:
    if table.numeric[column]:
        return "r"
    long = any(len(str(row[column])) > _LONGEST_UNWRAPPED for row in table.rows)
    return r"p{0.28\linewidth}" if long else "l"


def _text(cell: Cell) -> str:
    line = " ".join(str(cell or "").split()).translate(_ESCAPES)
    return line.replace("-", "$-$") if isinstance(cell, Number) else line
