import os
import subprocess
import sys

import pytest

from rsajax.cli import main

pytestmark = pytest.mark.slow


def into_a_closed_pipe(*arguments, setup="pass", both=False):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        done = subprocess.run(
            [
                sys.executable,
                "-c",
                f"{setup}\nfrom rsajax.cli.main import main; main()",
                *arguments,
            ],
            stdout=pipe,
            stderr=pipe if both else subprocess.PIPE,
            text=True,
        )
    return done.returncode, done.stderr


@pytest.mark.parametrize("command", [[], *([name] for name in main.COMMANDS)])
def test_a_reader_that_has_left_is_met_with_silence(command):
    assert into_a_closed_pipe(*command, "--help") == (0, "")


def test_a_command_finishes_its_files_after_its_reader_has_left(tmp_path):
    setup = """
import sys, types, rich.console
def evaluate(flags):
    print("figures" * 99999)
    rich.console.Console(stderr=True).print("progress")
    open(flags[0], "w").close()
sys.modules["rsajax.cli.evaluate"] = types.SimpleNamespace(main=evaluate)
"""
    assert into_a_closed_pipe("evaluate", tmp_path / "out", setup=setup, both=True)[0] == 0
    assert (tmp_path / "out").exists()


def test_an_error_is_still_told():
    status, log = into_a_closed_pipe("trian")
    assert status == 1
    assert log.startswith("Error: There is no command 'trian'")
