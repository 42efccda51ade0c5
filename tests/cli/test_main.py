import os
import subprocess
import sys

import pytest

from rsajax.cli import main

pytestmark = pytest.mark.slow


def into_a_closed_pipe(*arguments, unbuffered=""):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        done = subprocess.run(
            [sys.executable, "-c", "from rsajax.cli.main import main; main()", *arguments],
            stdout=pipe,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
            text=True,
        )
    return done.returncode, done.stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", [[], *([name] for name in main.COMMANDS)])
def test_a_reader_that_has_left_is_met_with_silence(command, unbuffered):
    assert into_a_closed_pipe(*command, "--help", unbuffered=unbuffered) == (141, "")


def test_an_error_is_still_told():
    status, log = into_a_closed_pipe("trian")
    assert status == 1
    assert log.startswith("Error: There is no command 'trian'")
