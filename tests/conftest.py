import contextlib
import fcntl
import importlib
import io
import logging
import os
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import jax
import pytest

import rsajax
from rsajax.cli import runtime
from rsajax.config import registry
from rsajax.data import corpora
from rsajax.errors import UserError
from rsajax.training import devices

# A program is found in the cache only under the flags that made it, so all processes share these.
XLA_FLAGS = [
    "--xla_backend_optimization_level=1",  # 2 compiles half again as long; 0 trains 5x as long
    "--xla_cpu_parallel_codegen_split_count=1",
    "--xla_disable_hlo_passes=cpu-parallel-task-assigner",  # a command would add it
]
os.environ.setdefault("XLA_FLAGS", " ".join(XLA_FLAGS))

ROOT = Path(__file__).parents[1]
BRIEF = {"seeds": 2, "listener_epochs": 6, "speaker_epochs": 3, "beam_size": 5}
SLOWEST_FILES = ["quick", "reproduce", "docs", "notebooks", "train", "memories", "own_corpus"]
SLOWEST_FILES += ["recursion", "choice", "formats", "trust"]


def pytest_addoption(parser):
    explanation = "A Unix time, after which slow and long tests are skipped. Quick ones never are."
    parser.addoption("--deadline", type=float, default=float("inf"), help=explanation)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Quick tests go first. In a tier the slowest files do, so that none is left to the end."""
    for item in items:
        if {"launch", "launcher"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group(f"{tier(item)} {item.path}"))
    rank = {f"test_{name}": place for place, name in enumerate(SLOWEST_FILES)}
    items.sort(key=lambda item: (tier(item), rank.get(item.path.stem, len(rank))))


def pytest_runtest_setup(item):
    if tier(item) and time.time() > item.config.getoption("deadline"):
        pytest.skip("The deadline has passed; run these with pytest -n 2 -m slow, or -m long.")


def tier(item):
    """0 if it is quick, 1 if slow, and 2 if long."""
    return 2 if item.get_closest_marker("long") else 1 if item.get_closest_marker("slow") else 0


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """The same for all the workers."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def private_cache(common_folder):
    """Keeps out of the user's cache, while tests, commands and notebooks share their programs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RSAJAX_CACHE_DIR", str(common_folder / "cache"))
        patch.setenv("MPLBACKEND", "agg")
        patch.setenv("JAX_NUM_CPU_DEVICES", "1")  # each device has programs of its own
        patch.setattr(devices, "_cores", jax.local_device_count)  # seeds take turns, in order
        for name, value in {
            "jax_compilation_cache_dir": str(runtime.compilation_cache()),
            "jax_persistent_cache_min_compile_time_secs": 0,
        }.items():
            jax.config.update(name, value)
            patch.setenv(name.upper(), str(value))
        yield


@pytest.fixture(scope="session")
def demo():
    return corpora.load("demo")


@pytest.fixture(scope="session")
def demo_run(common_folder):
    """A finished run of two dyads on the demo games. Tests must leave it as it is."""
    workdir = common_folder / "demo" / "run"
    with open(common_folder / "demo.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the first worker trains it for all
        if not (workdir / "results.json").exists():
            rsajax.train("base_clamped", data="demo", workdir=workdir, **BRIEF)
    return rsajax.load(workdir)


@pytest.fixture
def own_parts(tmp_path, monkeypatch):
    """Forgets the parts that a test registers, and the modules that it imports from its folder."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    with contextlib.ExitStack() as stack:
        for role in registry.ROLES:
            stack.enter_context(mock.patch.dict(registry.parts(role)))
        yield
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


class Caller:
    """Runs commands in this process, which has done the imports and has the compiled programs."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, command, *flags, typed=""):
        """What a command that must succeed prints and logs."""

        def configure(given, *, members):  # JAX has started, and stays as it is
            for name in runtime.FLAGS:
                given.pop(name, None)

        output, log = io.StringIO(), logging.getLogger("rsajax")
        typed = typed if isinstance(typed, bytes) else typed.encode()
        with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(output):
            patch.chdir(self.folder)
            patch.setattr(runtime, "configure", configure)
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed), encoding="utf-8"))
            patch.setattr(log, "handlers", [logging.StreamHandler(output)])
            try:
                importlib.import_module(f"rsajax.cli.{command}").main([*map(str, flags)])
            except SystemExit as stop:  # as after --help
                if stop.code:
                    raise
        return output.getvalue()

    def error(self, command, *flags):
        """The one line with which a command must be refused."""
        with pytest.raises(UserError) as raised:
            self(command, *flags)
        assert "\n" not in str(raised.value)
        return str(raised.value)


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
def call(tmp_path):
    """As `launch`, for where the process is not the point."""
    return Caller(tmp_path)


@pytest.fixture
def launch(tmp_path):
    return Launcher(tmp_path)


@pytest.fixture(scope="session")
def launcher():
    """For fixtures that outlive one test: makes a `launch` in a given folder."""
    return Launcher
