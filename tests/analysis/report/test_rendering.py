import csv
import html.parser
import io
import os
import shutil
import subprocess

import matplotlib.figure
import pytest
from markdown_it import MarkdownIt

from rsajax.analysis import report
from rsajax.analysis.report import Number, Table

TEXTS = [
    "<script>document.title = 'run'</script>",
    "=1+1",
    r"50% \_",
    "a | b *c* `d` [e](f) &amp; $g$ ~~h~~ #i {j} ^k",
    '"><img src=x>',
    "- item",
    "1. item",
    "# heading",
]


class Page(html.parser.HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts, self.links = set(), [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text.strip())


@pytest.fixture(scope="module")
def files():
    drawing = matplotlib.figure.Figure(figsize=(1, 1))
    rounds = [report.Round(["#ff0000", "#0000ff"], {"Speaker": text}) for text in TEXTS]
    blocks = [
        *map(report.Prose, TEXTS),
        Table("said", TEXTS[2], ["Text", TEXTS[1]], [[text, Number(-1.5, 0.25)] for text in TEXTS]),
        report.Swatches("rounds", "Some rounds.", rounds),
        report.Figure("plot", TEXTS[4], drawing),
    ]
    rendered = report.render(report.Report("Title", [report.Section("Section", blocks)]))
    return {name: content.decode("utf-8-sig", "replace") for name, content in rendered.items()}


def test_html_keeps_text_as_text_and_needs_no_other_file(files):
    page = Page(files["report.html"])
    assert "script" not in page.tags
    assert all(page.texts.count(text) >= 3 for text in TEXTS)
    assert all(link.startswith(("#", "data:image/png")) for link in page.links)


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed.")
def test_a_browser_shows_the_text_and_runs_none_of_it(files, tmp_path):
    (tmp_path / "report.html").write_text(files["report.html"], encoding="utf-8")
    command = [
        *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
        *("--dump-dom", (tmp_path / "report.html").as_uri()),
    ]
    page = Page(subprocess.run(command, capture_output=True, text=True, timeout=120).stdout)
    assert "script" not in page.tags
    assert page.texts.count("Title") == 2
    assert set(TEXTS) <= set(page.texts)


def test_markdown_keeps_text_as_text(files):
    page = Page(MarkdownIt().enable(["table", "strikethrough"]).render(files["report.md"]))
    assert page.tags == {"h1", "h2", "p", "table", "thead", "tbody", "tr", "th", "td", "img"}
    assert all(page.texts.count(text) >= 2 for text in TEXTS)
    assert page.links == ["figures/plot.png"]
    assert "ff0000" not in files["report.md"]


def test_csv_has_no_formula_and_keeps_numbers(files):
    heading, *rows = csv.reader(io.StringIO(files["tables/said.csv"]), quoting=csv.QUOTE_NONNUMERIC)
    assert heading == ["Text", "'=1+1", "'=1+1 (standard error)"]
    assert rows[:3] == [[text, -1.5, 0.25] for text in (TEXTS[0], "'=1+1", TEXTS[2])]
    assert '"\'=1+1"' in files["tables/rounds.csv"]


def test_latex_has_no_live_character(files):
    latex = files["tables/said.tex"]
    assert r"\textless{}script\textgreater{}" in latex
    assert r"=1+1 & $-$1.50 $\pm$ 0.25 \\" in latex
    assert r"\caption{50\% \textbackslash{}\_}" in latex
    assert r"\&amp; \$g\$ \textasciitilde{}" in latex
    assert r"\#i \{j\} \textasciicircum{}k" in latex


def test_a_column_with_nothing_in_it_is_left_out():
    zero = Number(0, 0)
    table = Table("t", "", ["Model", "Paper", "Ours"], [["a", None, None], ["b", None, zero]])
    assert (table.columns, table.rows) == (["Model", "Ours"], [["a", None], ["b", zero]])
