"""Runs the manual: every Python block, and every command, shrunk by flags."""

import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest

import rsajax
from rsajax.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def shrinking(name, *flags):
    """The flags that make a command brief."""
    if name == "train":
        own, networks = ["--beam_size=2"], ["listener", "speaker"]
    elif name == "sweep":
        own = ["--optimizers=adam", "--learning_rates=0.01", "--dropouts=0", "--halvings=0"]
        networks = ["speaker" if "--network=speaker" in flags else "listener"]
    else:
        return []
    tiny = [f"--{each}_{x}" for each in networks for x in ("epochs=1", "width=16", "share=0.1")]
    return ["--data=demo", "--seeds=1", "--notest", "--workdir=shrunk", *own, *tiny]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands():
    pattern = rf"(?:rsajax |python launch/)({'|'.join(main.COMMANDS)})(?:\.py)?(.*)"
    found = (re.findall(pattern, block) for page in PAGES for block in blocks(page, "sh"))
    split = ((name, *shlex.split(rest, comments=True)) for each in found for name, rest in each)
    return list(dict.fromkeys(split))


@pytest.fixture
def checkout(call, demo_run, own_parts, monkeypatch):
    """A scratch folder with the files that the manual assumes."""
    shutil.copytree(ROOT / "configs", call.folder / "configs")
    shutil.copytree(demo_run.folder, call.folder / "runs" / "base_clamped")
    (call.folder / "FILE").write_text("blue 0.1 0.2\ngreen 0.3 0.4\n")
    monkeypatch.chdir(call.folder)
    monkeypatch.syspath_prepend(call.folder)  # a page may write a module and import it
    return call


def timed(page):
    mark = pytest.mark.long if page.name == "newman_gong.md" else pytest.mark.slow
    return pytest.param(page, marks=mark, id=page.name)


@pytest.mark.parametrize("page", [timed(page) for page in PAGES if blocks(page, "python")])
def test_python_examples_run(page, checkout, monkeypatch):
    monkeypatch.setattr(rsajax, "set_up_jax", lambda **options: None)  # it is too late for that
    namespace = {"__name__": "__main__"}
    for number, block in enumerate(blocks(page, "python")):
        # From a file, so that a traceback shows its lines and a registered part has a source.
        path = checkout.folder / f".block_{number}.py"
        path.write_text(block)
        exec(compile(block, path, "exec"), namespace)
        importlib.invalidate_caches()


# The reports take minutes even when shrunk, so they have tests of their own.
@pytest.mark.long
@pytest.mark.parametrize("command", [c for c in commands() if c[0] != "reproduce"], ids=" ".join)
def test_commands_run(command, checkout):
    assert checkout(*command, *shrinking(*command))


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.flags")), ids=lambda path: path.name)
def test_flagfiles_hold_only_flags_of_their_command(path, call):
    name = re.search(r"rsajax (\w+) --flagfile=configs/" + path.name, path.read_text())[1]
    # Flags are checked first, so getting as far as the stray word means that they all passed.
    assert "'stray' is not a flag" in call.error(name, f"--flagfile={path}", "stray")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_within_the_project_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md", *ROOT.glob("notebooks/*.ipynb")]:
        links = re.findall(r"\]\((?!https?:)([\w./]*)(?:#([\w-]+))?\)", page.read_text())
        for name, anchor in links:
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"
