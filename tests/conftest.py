import os
import subprocess
import sys
from pathlib import Path

import jax
import pytest

import rsajax
from rsajax.cli import runtime
from rsajax.data import corpora

# The tests' programs are tiny, so optimizing them costs more time than it saves.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")

ROOT = Path(__file__).parents[1]
BRIEF = {"seeds": 2, "listener_epochs": 6, "speaker_epochs": 3, "beam_size": 5}
SLOWEST_FILES = "test_docs", "test_reproduce", "test_quick", "test_train", "test_notebooks"


def pytest_collection_modifyitems(items):
    """Starts with the slowest files, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.stem not in SLOWEST_FILES)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps out of the user's cache, while tests and their commands share compiled programs."""
    base = tmp_path_factory.getbasetemp()
    cache = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RSAJAX_CACHE_DIR", str(cache))
        patch.setenv("MPLBACKEND", "agg")
        jax.config.update("jax_compilation_cache_dir", str(runtime.compilation_cache()))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
        yield


@pytest.fixture(scope="session")
def demo():
    return corpora.load("demo")


@pytest.fixture(scope="session")
def demo_run(tmp_path_factory):
    """A finished run of two dyads on the demo games. Tests must leave it as it is."""
    workdir = tmp_path_factory.mktemp("demo") / "run"
    return rsajax.train("base_clamped", data="demo", workdir=workdir, **BRIEF)


class Launcher:
    """Runs the scripts of launch/ in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, command, *flags, through=(), **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        arguments = [*through, sys.executable, ROOT / "launch" / f"{command}.py", *map(str, flags)]
        return subprocess.Popen(arguments, cwd=self.folder, text=True, **pipes, **options)

    def __call__(self, command, *flags, typed="", **options):
        """The standard output and error of a command that must succeed."""
        process = self.start(command, *flags, **options)
        output, log = process.communicate(typed)
        assert process.returncode == 0, log
        return output + log

    def error(self, command, *flags, **options):
        """The last line of a command that must fail with no traceback."""
        process = self.start(command, *flags, **options)
        _, log = process.communicate("")
        assert process.returncode == 1, log
        assert "Traceback" not in log
        assert log.splitlines()[-1].startswith("Error: ")
        return log.splitlines()[-1]


@pytest.fixture
def launch(tmp_path):
    return Launcher(tmp_path)


@pytest.fixture(scope="session")
def launcher():
    """For fixtures that outlive one test: makes a `launch` in a given folder."""
    return Launcher
