"""absl flags made from `Setting`s, with a help page for people."""

import shutil
import sys
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from absl import flags

from rsajax.config import MODELS, SETTINGS, Setting
from rsajax.errors import UserError

Groups = Mapping[str, Mapping[str, Setting]]  # a heading to its flags

MODEL = Setting(str, "The preset; base_clamped by default.", tuple(MODELS))
DATA = Setting(str, "monroe (the default), demo (simulated; needs no download) or a CSV file.")
WORKDIR = Setting(str, "The folder for the run; by default under runs/, named for its settings.")
FINISHED_RUN = {
    "workdir": Setting(str, "The folder of a finished run."),
    "model": Setting(str, "Which of the folder's models, if it holds several."),
}


def model_settings() -> Groups:
    """The flags that adjust a preset."""

    def starting(*prefixes: str) -> dict[str, Setting]:
        return {name: s for name, s in SETTINGS.items() if name.startswith(prefixes)}

    networks = starting("listener_", "speaker_")
    return {
        "Settings (the model sets their defaults)": {
            name: setting for name, setting in SETTINGS.items() if name not in networks
        },
        "The listener": starting("listener_"),
        "The speaker": starting("speaker_"),
    }


def parse(arguments: Sequence[str], about: str | None, groups: Groups) -> dict[str, Any]:
    """The flags that were given, checked. With --help, prints the page and exits."""
    if {"-h", "--help"} & set(arguments):
        print(_help_page(about or "", groups))
        sys.exit(0)
    settings = {name: setting for group in groups.values() for name, setting in group.items()}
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
        _, *strays = values(["rsajax", *arguments])
    except flags.Error as error:
        problem = str(error).rstrip(".")
        name = problem.removeprefix("flag --").partition("=")[0]
        remedy = f"write {_usage(name, settings[name])}" if name in settings else "see --help"
        raise UserError(f"{problem}; {remedy}.") from None
    present = (name for name in settings if values[name].present)
    given = {name: settings[name].check(f"--{name}", values[name].value) for name in present}
    if strays:
        raise UserError(f"{strays[0]!r} is not a flag; write flags as --name=value (see --help).")
    return given


def required(given: Mapping[str, Any], name: str, what: str) -> Any:
    if name not in given:
        raise UserError(f"--{name} is missing; give {what}.")
    return given[name]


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
