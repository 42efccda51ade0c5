"""Blocks as GitHub's Markdown."""

import re

from rsajax.analysis.report.blocks import Block, Cell, Code, Figure, Prose, Report, Swatches, Table

# What is markup anywhere, what would become a link, and what opens a block at a line's start.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|\B:(?=\w)|(?<=www)\.|^[-+=](?![\d.])")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def page(report: Report) -> str:
    parts = [f"# {_text(report.title)}", *filter(None, map(_block, report.preface))]
    for section in report.sections:
        if blocks := list(filter(None, map(_block, section.blocks))):
            parts += [f"## {_text(section.title)}", *blocks]
    return "\n\n".join(parts) + "\n"


def table(table: Table) -> str:
    rule = ["---:" if numeric else "---" for numeric in table.numeric]
    heading, *rows = ([_text(cell) for cell in row] for row in (table.columns, *table.rows))
    lines = (f"| {' | '.join(row)} |" for row in (heading, rule, *rows))
    return "\n".join([_text(table.caption), "", *lines])


def _block(block: Block) -> str:
    match block:
        case Prose(text):
            return _text(text)
        case Code(text):
            fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
            return f"{fence}\n{text}\n{fence}"
        case Table():
            return table(block)
        case Figure(name, caption):
            return f"![{_text(caption.partition('. ')[0])}](figures/{name}.png)\n\n{_text(caption)}"
        case Swatches():
            return ""


def _text(cell: Cell) -> str:
    line = " ".join(str(cell or "").split())
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))
