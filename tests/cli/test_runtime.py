import os
import subprocess
import sys

import pytest

from rsajax import machine

pytestmark = pytest.mark.slow

SET_UP = """
import jax, rsajax
rsajax.set_up_jax(seeds=2)
print(jax.device_count(), jax.jit(jax.numpy.cos)(0.0))
rsajax.set_up_jax(seeds=2)  # as when a notebook's cell is run again
"""
TOO_LATE = """
import jax, rsajax
jax.devices()
rsajax.set_up_jax()
"""


def python(program, cache):
    environment = {name: value for name, value in os.environ.items() if name[:4] != "JAX_"}
    environment |= {"RSAJAX_CACHE_DIR": str(cache), "JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-c", program]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_python_gets_a_device_a_core_and_keeps_its_programs(tmp_path):
    done = python(SET_UP, tmp_path)
    assert (done.returncode, done.stdout) == (0, f"{min(2, machine.cores())} 1.0\n"), done.stderr
    assert any(tmp_path.glob("compiled-*/jit_cos*"))


def test_the_users_own_xla_flags_come_last_and_once(tmp_path):
    own = "--xla_cpu_enable_fast_min_max=false"
    program = f"""
import os, rsajax, rsajax.cli.runtime
os.environ["XLA_FLAGS"] = "{own}"
rsajax.set_up_jax(seeds=1000)
rsajax.set_up_jax(seeds=1000)
print(os.environ["XLA_FLAGS"])
"""
    flags = python(program, tmp_path).stdout.split()
    assert flags[-1] == own
    assert len(set(flags)) == len(flags) > 1


def test_setting_up_too_late_says_what_to_do(tmp_path):
    assert "call rsajax.set_up_jax() first" in python(TOO_LATE, tmp_path).stderr
