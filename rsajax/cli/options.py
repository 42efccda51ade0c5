"""absl flags made from `Setting`s, with a help page for people."""

import importlib
import importlib.util
import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from absl import flags

from rsajax.cli import runtime
from rsajax.config import SETTINGS, Setting, registry
from rsajax.errors import UserError

type Groups = Mapping[str, Mapping[str, Setting]]  # a heading to its flags
type Given = dict[str, Any]

PLUGINS = Setting(list, "Modules or .py files to import first, so that they register their parts.")
WORKDIR = Setting(str, "The folder for the run; by default under runs/, named for its settings.")
FINISHED_RUN = {
    "workdir": Setting(str, "The folder of a finished run."),
    "model": Setting(str, "Which of the folder's models, if it holds several."),
}


def model() -> dict[str, Setting]:
    named = ", ".join(registry.parts("model"))
    return {"model": Setting(str, f"The preset; base_clamped by default. One of: {named}.")}


def data(purpose: str = "Colors in Context (monroe) by default") -> dict[str, Setting]:
    """The flags that `corpora.load` takes."""
    corpora, kinds = (", ".join(registry.parts(role)) for role in ("corpus", "referents"))
    return {
        "data": Setting(str, f"A table of rounds, or one of {corpora}; {purpose}."),
        "referents": Setting(str, f"What its cells hold: {kinds}; or a table of attributes."),
        **registry.settings("corpus", prefix="data_"),
        **registry.settings("referents", prefix="referents_"),
    }


def of_data(given: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments for `corpora.load`."""
    return {name: given[name] for name in given if name in data() and name != "data"}


def require_data(given: Mapping[str, Any]) -> None:
    """For a command on a finished run, whose own data these flags cannot change."""
    for name in () if "data" in given else of_data(given):
        raise UserError(f"--{name} is about --data; give that too, or leave it out.")


def model_settings() -> Groups:
    """The flags that adjust a preset."""
    settings = dict(SETTINGS.items())

    def starting(*prefixes: str) -> dict[str, Setting]:
        return {name: s for name, s in settings.items() if name.startswith(prefixes)}

    networks = starting("listener_", "speaker_")
    return {
        "Settings (the model sets their defaults)": {
            name: setting for name, setting in settings.items() if name not in networks
        },
        "The listener": starting("listener_"),
        "The speaker": starting("speaker_"),
    }


def parse(
    arguments: Sequence[str], about: str | None, groups: Callable[[], Groups], *, points: int = 1
) -> Given:
    """The flags that were given, checked. With --help, prints the page and exits.

    `groups` is called once any plugins are imported, since their parts bring flags of their own.
    JAX must be set up before that, for `points` times as many networks as seeds.
    """
    early = {"plugins": PLUGINS, "seeds": SETTINGS["seeds"], **runtime.FLAGS}
    if plugins := (first := _read(arguments, early, known_only=True)).get("plugins"):
        runtime.configure(first, members=points * first.get("seeds", 10))
        for name in plugins:
            _import(name)
    every = {**groups(), "Your own parts": {"plugins": PLUGINS}}
    if {"-h", "--help"} & set(arguments):
        print(_help_page(about or "", every))
        sys.exit(0)
    given = _read(
        arguments, {name: each for group in every.values() for name, each in group.items()}
    )
    given.pop("plugins", None)
    return given


def _import(plugin: str) -> None:
    """As `python -m` does, it finds a module in the current folder."""
    folder, name = os.path.split(plugin.removesuffix(".py"))
    sys.path.append(os.path.abspath(os.path.expanduser(folder)))
    try:
        found = name and importlib.util.find_spec(name)
    except ImportError, ValueError:
        found = None
    if not found:
        raise UserError(f"There is no module {plugin!r}; give --plugins a module or a .py file.")
    if plugin.endswith(".py") and not os.path.samefile(
        os.path.dirname(found.origin or ""), sys.path[-1]
    ):
        raise UserError(f"{plugin} has the name of an installed module; rename it.")
    importlib.import_module(name)


def _read(
    arguments: Sequence[str], settings: Mapping[str, Setting], *, known_only: bool = False
) -> Given:
    values = flags.FlagValues()
    define: dict[type, Any] = {
        bool: flags.DEFINE_boolean,
        int: flags.DEFINE_integer,
        float: flags.DEFINE_float,
        list: flags.DEFINE_list,
        str: flags.DEFINE_string,
    }
    for name, setting in settings.items():
        define[setting.kind](name, None, setting.help, flag_values=values)
    try:
        _, *strays = values(["rsajax", *arguments], known_only=known_only)
    except flags.Error as error:
        problem = str(error).rstrip(".")
        name = problem.removeprefix("flag --").partition("=")[0]
        remedy = f"write {_usage(name, settings[name])}" if name in settings else "see --help"
        raise UserError(f"{problem}; {remedy}.") from None
    present = (name for name in settings if values[name].present)
    given = {name: settings[name].check(f"--{name}", values[name].value) for name in present}
    if strays and not known_only:
        raise UserError(f"{strays[0]!r} is not a flag; write flags as --name=value (see --help).")
    return given


def _usage(name: str, setting: Setting) -> str:
    placeholder = {int: "N", float: "NUMBER", list: "A,B,...", str: "TEXT"}
    return f"--[no]{name}" if setting.kind is bool else f"--{name}={placeholder[setting.kind]}"


def _help_page(about: str, groups: Groups) -> str:
    width, indent = max(72, min(100, shutil.get_terminal_size().columns)), 34
    lines = [about.strip()]
    for heading, settings in groups.items():
        lines += ["", f"{heading}:"]
        for name, setting in settings.items():
            choices = f" One of: {', '.join(setting.choices)}." if setting.choices else ""
            usage = f"  {_usage(name, setting)} ".ljust(indent)
            wrap = textwrap.TextWrapper(width, usage, " " * indent, break_on_hyphens=False)
            lines.append(wrap.fill(setting.help + choices))
    return "\n".join([*lines, "", "--flagfile=FILE reads flags from a file, one a line."])
